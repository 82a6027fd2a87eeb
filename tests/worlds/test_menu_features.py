"""Menus with named features, and agents that err on each option."""

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import sim
from sim.core.streams import Streams
from sim.sets.base import Oracles
from sim.sets.menus import Menus
from sim.sets.segments import Segments
from sim.worlds.base import WORLDS, Visit

FEATURES = {
    "minutes": {"uniform": [10, 60]},
    "fare": {"normal": [15, 0.5], "plus": {"minutes": -0.2}, "scale": 100},
    "changes": {"integers": [0, 2]},
    "price": {"lognormal": [3, 0.5]},
    "stops": {"poisson": 1.5},
    "wifi": {"flag": 0.3},
    "train": {"constant": [0, 1, 0]},
}


def menu(features):
    kind = WORLDS["menu"]
    return kind(kind.Params(options=3, features=features), Streams())


def test_features_have_their_distributions_in_blocks_of_any_size():
    world = menu(FEATURES)
    options = world.action_sets(Visit(0, 20_000, Streams())).options
    assert options.mean(axis=0) == pytest.approx([35, 800, 1, 3 * np.exp(0.125), 1.5, 0.3, 1 / 3], rel=0.02)
    assert options.std(axis=0) == pytest.approx(world.features.deviations, rel=0.02)
    assert np.corrcoef(options.T)[0, 1] == pytest.approx(-0.985, abs=0.002)
    streams = Streams()
    pieces = [world.action_sets(Visit(0, count, streams)).options for count in (1, 7, 2)]
    assert np.array_equal(np.vstack(pieces), options[:30])


def test_what_never_varies_is_a_blind_spot():
    twins = {"bus": {"constant": [1, 0, 1]}, "same": {"flag": 1}}
    spots = menu(FEATURES | twins).blind_spots()
    assert spots.count == 2
    assert spots.identifiable.tolist() == [True] * 6 + [False] * 3
    assert menu(FEATURES).blind_spots().count == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"features": {"a": {}}}, "exactly one of"),
        ({"features": {"a": {"flag": 0.5, "plus": {"b": 1}}}}, "no feature listed earlier is called 'b'"),
        ({"features": {"a": {"constant": [1, 0]}}}, "each of the 10 options"),
        ({"features": {"a": {"uniform": [2, 1]}}}, "lower value first"),
        ({"features": {"a": {"flag": 0.5}}, "dim": 3}, "not both"),
    ],
)
def test_bad_features(keys, cause):
    with pytest.raises(sim.InputError, match=cause):
        sim.run({"world": {"kind": "menu"} | keys})


def shares(sets, objective, level, count=20_000):
    rng = np.random.default_rng(0)
    return sets.solve_with_errors(np.array([objective]), np.zeros(count, np.int64), level, rng).mean(axis=0)


@pytest.mark.parametrize(
    "sets",
    [Menus(np.eye(3), np.array([0, 3])), sim.TopK(3, 1).sets, Oracles([sim.Menu(np.eye(3))], 3)],
    ids=["menu", "top k", "a user's menu"],
)
def test_errors_on_options_give_the_logits_shares(sets):
    values = np.array([0.2, -0.4, 0.9])
    assert shares(sets, values, 0.5) == pytest.approx(special.softmax(values / 0.5), abs=0.01)


def test_errors_on_a_segments_ends_give_the_logits_shares():
    assert shares(Segments(np.ones((1, 1))), [0.3], 0.5) == pytest.approx(np.tanh(0.3 / 0.5), abs=0.02)


def test_errors_fall_on_each_link_and_not_on_the_weights():
    roads = sim.Roads(nx.MultiDiGraph([(0, 1), (0, 1)]), usage=[[1.0], [1.5]])
    longer = stats.norm.sf(np.log(1.5) / (0.3 * np.sqrt(2)))
    assert shares(sim.Paths(roads, 0, 1).sets, [1.0], 0.3) == pytest.approx(-1 - longer / 2, abs=0.005)


def test_errors_fall_on_each_product():
    second = stats.norm.sf(np.log(2) / (0.5 * np.sqrt(2)))
    assert shares(sim.Basket([1, 1], 1).sets, [2.0, 1.0], 0.5) == pytest.approx(
        [1 - second, second], abs=0.01
    )
