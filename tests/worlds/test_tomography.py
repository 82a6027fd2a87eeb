import numpy as np
import pytest

import sim
from sim.core.streams import Streams
from sim.sets.routes import Routes
from sim.worlds.base import Visit
from sim.worlds.tomography.world import Tomography


def tomography(**keys):
    return Tomography(Tomography.Params.model_validate(keys), Streams(0))


def rays(world, trips, slowness):
    sets = Routes(world.roads, np.array(trips))
    return -sets.solve(slowness.reshape(1, -1), sets.rounds)


def test_each_link_has_its_true_length_in_each_cell():
    world = tomography(cells=[2, 3], nodes_per_cell=2, cell_size=[1, 2.5])
    nodes = (np.column_stack(np.divmod(np.arange(24), 6)) + 0.5) / 2  # In cells.
    along = (np.arange(1200) + 0.5)[:, None] / 1200
    for (start, end), lengths in zip(nodes[world.roads.ends], world.roads.usage.toarray(), strict=True):
        cells = (start + along * (end - start)).astype(int) @ [3, 1]
        expected = np.bincount(cells, minlength=6) / 1200 * np.linalg.norm((end - start) * [1, 2.5])
        np.testing.assert_allclose(lengths, expected, atol=1e-12)


def test_rays_are_nearly_straight_in_a_uniform_medium():
    world = tomography(cells=[4, 4])
    trips = world.action_sets(Visit(0, 200, Streams())).trips
    straight = np.hypot(*np.diff(np.divmod(trips, 12))[..., 0]) / 3
    stretch = rays(world, trips, np.ones(16)).sum(axis=1) / straight
    assert 1 - 1e-12 <= stretch.min() <= stretch.max() <= 1 / np.cos(np.arctan(0.5) / 2)


def test_a_ray_dives_into_a_fast_layer():
    world = tomography(cells=[2, 8])
    (ray,) = rays(world, [[0, 23]], np.repeat([1, 0.2], 8))
    assert ray[8:].sum() > 3 * ray[:8].sum()


def test_grids_of_2_by_5_and_5_by_2_are_mirror_images():
    slowness = np.random.default_rng(0).uniform(0.5, 1.5, (2, 5))
    wide, tall = tomography(cells=[2, 5]), tomography(cells=[5, 2])
    trips = wide.action_sets(Visit(0, 100, Streams())).trips
    mirrored = trips % 15 * 6 + trips // 15
    assert set(mirrored.ravel()) <= set(tall.border)
    lengths = rays(tall, mirrored, slowness.T).reshape(-1, 5, 2).transpose(0, 2, 1)
    np.testing.assert_allclose(lengths.reshape(-1, 10), rays(wide, trips, slowness), atol=1e-12)


def test_slowness_is_averaged_and_not_velocity(tmp_path):
    velocity = np.random.default_rng(0).uniform(1, 5, (5, 7))
    np.save(tmp_path / "model.npy", velocity)
    fine = np.kron(1 / velocity, np.ones((2, 3)))
    world = tomography(cells=[2, 3], velocity=tmp_path / "model.npy")
    np.testing.assert_allclose(world.objective, fine.reshape(2, 5, 3, 7).mean(axis=(1, 3)).ravel())
    with pytest.raises(sim.InputError, match="too few"):
        tomography(cells=[6, 6], velocity=tmp_path / "model.npy")


def test_patterns():
    layered, chequered, anomaly = (
        tomography(velocity=name).objective.reshape(8, 8) for name in ("layered", "checkerboard", "anomaly")
    )
    assert (layered == layered[:, :1]).all()
    assert (np.diff(layered[::2, 0]) < 0).all()
    assert chequered[0, 0] == chequered[2, 2] != chequered[0, 2]
    assert np.unravel_index(anomaly.argmax(), (8, 8)) == (3, 4)


def test_marmousi_is_learned(data):
    model = {"velocity": data / "velocity" / "marmhard.dat", "shape": [122, 384], "cells": [4, 12]}
    scenario = {"world": {"kind": "tomography", **model}, "rounds": 1000, "learners": ["corectron"]}
    results = sim.run(scenario | {"monitor": {"cone": "none"}})
    shortfall = np.interp([100, 900, 1000], results.curves["round"], results.curves["shortfall"])
    assert shortfall[2] - shortfall[1] < shortfall[0] / 5
    assert (np.diff(results.estimates.groupby("row")["truth"].mean()) < 0).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1,2,1,4,0.5", "line 3, column 'column': expected a whole number from 1 to 3"),
        ("1,1,3,1,2,0.5", "line 3, column 'ray': this ray has other ends"),
        ("1,1,2,1,2,", "line 3, column 'length'"),
        (",1,2,1,2,0.5", "line 3, column 'ray': the cell is empty"),
    ],
)
def test_a_bad_row_of_rays_is_named(row, message, tmp_path):
    (tmp_path / "rays.csv").write_text(f"ray,source,receiver,row,column,length\n1,1,2,1,1,0.5\n{row}\n")
    with pytest.raises(sim.InputError, match=message):
        sim.run({"world": {"kind": "rays", "file": tmp_path / "rays.csv", "cells": [1, 3]}})
