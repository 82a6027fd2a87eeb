import numpy as np
import pytest

from sim.core.errors import InputError
from sim.scenario.load import open_document
from sim.scenario.overrides import with_override
from sim.scenario.sweep import points_of


def points(source, *settings):
    document = open_document(source)
    for text in settings:
        document = with_override(document, text)
    return points_of(document)


def scenario(source, *settings):
    return points(source, *settings)[0].scenario


def test_a_key_is_set_through_shorthands_defaults_and_names():
    given = {"world": "menu", "learners": ["ogd", "ons"]}
    changed = scenario(given, "world.dim=3", "learners.ons.eta=1e-2", "agents.0.count=2")
    assert (changed.world.params.dim, changed.learners[1].params.eta, changed.agents[0].count) == (3, 0.01, 2)
    assert given == {"world": "menu", "learners": ["ogd", "ons"]}


def test_a_new_length_replaces_the_files_and_two_new_ones_both_hold():
    given = {"world": "menu", "until": 50}
    assert (scenario(given, "rounds=7").until, scenario(given, "rounds=7").rounds) == (None, 7)
    both = scenario(given, "rounds=7", "until=9")
    assert (both.rounds, both.until) == (7, 9)


def test_a_new_kind_keeps_the_keys_that_it_also_has():
    given = {
        "world": {"kind": "menu", "dim": 3, "options": 4},
        "agents": [{"arrivals": {"rate": 5}}],
        "learners": [{"kind": "ons", "eta": 0.1, "delay": 2}],
    }
    changed = scenario(given, "world.kind=segments", "agents.0.arrivals.kind=poisson", "learners.0.kind=ogd")
    assert (changed.world.params.dim, changed.agents[0].arrivals.rate, changed.learners[0].delay) == (3, 5, 2)


def test_setting_a_swept_key_stops_its_sweep():
    given = {"world": "menu", "sweep": {"world.dim": [2, 3], "seed": [0, 1]}}
    assert [point.scenario.world.params.dim for point in points(given, "world.dim=7")] == [7, 7]
    assert [point.labels["world.dim"] for point in points(given, "sweep.world.dim=[9]")] == [9, 9]


def test_a_grid_changes_its_last_key_fastest():
    found = points({"world": "menu", "sweep": {"world.dim": np.array([2, 3]), "seed": range(2)}})
    assert [tuple(point.labels.values()) for point in found] == [(2, 0), (2, 1), (3, 0), (3, 1)]


def test_a_sweep_may_supply_a_required_key():
    found = points({"sweep": [{"world": "menu"}, {"world": {"kind": "segments", "dim": 2}}]})
    assert [point.labels["world"] for point in found] == ["menu", "{kind: segments, dim: 2}"]


def test_paths_start_from_the_file_or_in_an_override_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inner").mkdir()
    for folder in (tmp_path, tmp_path / "inner"):
        (folder / "p.csv").touch()
    (tmp_path / "inner/s.yaml").write_text("world: {kind: shop, products: p.csv}")
    assert scenario("inner/s.yaml").world.params.products.parent.name == "inner"
    assert scenario("inner/s.yaml", "world.products=p.csv").world.params.products.parent == tmp_path.resolve()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rounds", "expected KEY=VALUE"),
        ("world.dimm=3", "--set world.dimm=3: .*'dim'"),
        ("agents.3.count=1", "--set agents.3.count=1"),
        ("learners.ons.eta=1", "lists no learners"),
        ("world.dim=[1", "not valid YAML"),
    ],
)
def test_a_bad_override_is_named(text, message):
    with pytest.raises(InputError, match=message):
        scenario({"world": "menu"}, text)
