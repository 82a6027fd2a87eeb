"""What a user's world hears, schedules and records."""

import numpy as np
import pandas as pd
import pytest

import sim
from sim.core import limits
from sim.worlds.timeline import Timeline

DIARY = """
class Mine(sim.World):
    dim = 2
    def start(self):
        self.after(2, lambda: self.record("bell", 1))
    def action_set(self, rng, agent, time):
        self.record("offer", time, agent)
        return sim.Menu([[1, 0], [0, 1]])
    def chosen(self, action, agent):
        self.record("choice", action[0], agent)
        self.after(0.25, lambda: self.record("echo", 0, agent))
"""


def test_it_hears_everything_in_clock_order_and_its_record_is_stored(own, tmp_path):
    agents = [
        {"name": "a", "objective": [2, 1]},
        {"name": "b", "objective": [1, 2], "arrivals": {"every": 2}},
    ]
    scenario = {"world": own(DIARY), "until": 2, "agents": agents, "learners": ["ogd"]}
    results = sim.run(scenario | {"sweep": {"seed": [5, 6]}}, out=tmp_path / "out")
    assert list(results.world) == ["seed", "replication", "time", "quantity", "item", "value"]
    assert results.at(1).world.fillna({"item": "-"}).to_numpy()[:, 2:].tolist() == [
        [1, "offer", "a", 1],
        [1, "choice", "a", 1],
        [1.25, "echo", "a", 0],
        [2, "bell", "-", 1],
        [2, "offer", "a", 2],
        [2, "choice", "a", 1],
        [2, "offer", "b", 2],
        [2, "choice", "b", 0],
    ]
    pd.testing.assert_frame_equal(sim.load(tmp_path / "out").world, results.world)
    (tmp_path / "out" / "summary.parquet").unlink()
    pd.testing.assert_frame_equal(sim.load(tmp_path / "out").world, results.world)


def test_blocks_of_a_stateless_world_stop_at_its_own_calls(simulate, own):
    world = own("""
        class Mine(sim.World):
            dim, stateless, size = 2, True, 1
            def start(self):
                self.after(4, lambda: setattr(self, "size", 2))
            def action_set(self, generator):
                return sim.Menu([[self.size, 0]])
        """)
    blocks = []
    simulate(world=world, rounds=6, watch=lambda *mail: blocks.append(mail[2].chosen[:, 0].tolist()))
    assert blocks == [[1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("after(0.25", "after(-1", "round 1: the world failed: after(delay, function) needs a finite delay"),
        ("action[0]", "action", "round 1: the world failed: the value of 'choice' must be one number"),
        ('"bell", 1', '"bell", 1 / 0', "the world's own call at time 2: ZeroDivisionError"),
    ],
)
def test_a_failure_says_when_and_why(simulate, own, right, wrong, said):
    assert said in simulate(world=own(DIARY.replace(right, wrong)), rounds=3).summary[0]["error"]


def test_a_world_may_use_the_new_names_for_its_own_data(simulate, own):
    world = own("""
        class Mine(sim.World):
            def start(self):
                self.dim, self.chosen, self.record, self.time = 2, [], [], 0
            @staticmethod
            def action_set(generator):
                return sim.Menu(generator.random((3, 2)))
        """)
    assert simulate(world=world, rounds=3).summary[0]["status"] == "done"


def test_a_long_record_is_thinned_evenly_and_keeps_its_last_values(monkeypatch):
    monkeypatch.setattr(limits, "WORLD_ROWS", 100)
    timeline = Timeline()
    timeline.record("rare", 7, None)
    for timeline.now in range(1, 5001):
        timeline.record("clock", timeline.now, None)
    rows = timeline.columns()
    assert 50 < len(rows["time"]) <= 100
    assert (rows["value"][0], rows["value"][-1]) == (7, 5000)
    assert np.diff(rows["time"]).max() <= 100


@pytest.mark.parametrize(("domain", "sign"), [("sim.Ball()", 1), ("sim.Box()", -1)])
def test_hidden_directions_are_found_from_the_sets(simulate, own, domain, sign):
    """Every option has the same sum and the same last coordinate."""
    world = own(f"""
        class Mine(sim.World):
            dim, domain = 5, {domain}
            def action_set(self, rng):
                return sim.Menu({sign} * np.column_stack([rng.dirichlet(np.ones(4), 6), np.ones(6)]))
        """)
    agents = [{"objective": [5, 6, 7, 8, 30]}]
    (row,) = simulate(world=world, rounds=300, agents=agents, learners=["corectron"]).summary
    assert (row["hidden_directions"], row["angle"] < 0.1) == (2, True)


def test_hidden_directions_that_were_not_sought_are_empty(simulate, own):
    world = own("""
        class Mine(sim.World):
            dim = 600
            def action_set(self, rng):
                return sim.Menu(rng.random((2, 600)))
        """)
    with pytest.warns(UserWarning, match="not sought, so `angle` is empty"):
        results = sim.run({"world": world, "rounds": 5, "learners": ["ogd"]})
    assert results.summary[["hidden_directions", "angle"]].isna().all(axis=None)
    assert results.curves["angle"].isna().all()


def test_a_large_world_may_declare_its_hidden_directions(simulate, own):
    world = own("""
        class Mine(sim.World):
            dim = 600
            def action_set(self, rng):
                return sim.Menu(rng.normal(size=(6, 2)) @ np.eye(2, 600))
            def blind_spots(self):
                return sim.BlindSpots(600, np.eye(600)[2:])
        """)
    (row,) = simulate(world=world, rounds=200, learners=["ogd"]).summary
    assert (row["hidden_directions"], row["angle"] < 0.2) == (598, True)


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: [[1, 0]], "must be sim.BlindSpots"),
        (lambda: sim.BlindSpots(2, [[1, 0, 0]]), "a row of 2 numbers"),
        (lambda: sim.BlindSpots(2, [[1, 0], [2, 0]]), "must be independent"),
    ],
)
def test_wrong_blind_spots_are_refused_before_the_run(declare, cause):
    class Mine(sim.World):
        dim, blind_spots = 2, staticmethod(declare)

    with pytest.raises(sim.InputError, match=cause):
        sim.Simulation({"world": Mine})


def world_with(**members):
    def action_set(self, rng):
        return sim.Menu(rng.normal(size=(4, 3)))

    return type("Mine", (sim.World,), {"dim": 3, "action_set": action_set} | members)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("names", ["a", "b", "c"]),
        ("names", lambda self: ["a", "b"]),
        ("places", ["home", "work"]),
        ("domain", "box"),
        ("domain", sim.Box),
        ("diameter", -1),
        ("units", [5, 5]),
        ("prior", 0.5),
        ("numeraire", "money"),
    ],
)
def test_a_wrong_attribute_is_named_before_the_run(name, value):
    with pytest.raises(sim.InputError, match=f"Mine: `{name}"):
        sim.Simulation({"world": world_with(**{name: value})})


def test_a_length_and_times_of_its_own_leave_the_clock_alone():
    world = world_with(length=10, times=np.array([5.0, 2.0]))
    results = sim.run({"world": world, "rounds": 20, "learners": ["ogd"]})
    assert results.curves[["round", "time"]].iloc[-1].tolist() == [20, 20]


def test_calls_that_stop_the_clock_fail_the_run(monkeypatch):
    def error(delay):
        world = world_with(start=lambda self: self.after(delay, self.start))
        return sim.run({"world": world, "rounds": 20, "learners": ["ogd"]}).summary["error"][0]

    monkeypatch.setattr(limits, "CALLS_AT_ONCE", 10)
    assert "time stands still at 0" in error(0)
    assert pd.isna(error(0.1))


@pytest.mark.parametrize("world", [world_with(), "menu", "shop"])
def test_a_behaviour_must_keep_to_the_set(world):
    class Halving(sim.Behaviour):
        def act(self, offer, objective, rng):
            return offer.argmax(objective) / 2

    scenario = {"world": world, "rounds": 5, "agents": [{"behaviour": Halving}], "learners": ["ogd"]}
    assert "the behaviour failed: the action is not in the set" in sim.run(scenario).summary["error"][0]


def test_a_constructor_of_its_own_is_explained():
    class Mine(sim.World):
        def __init__(self, dim=3):
            self.dim = dim

    with pytest.raises(sim.InputError, match=r"Mine: set it up in `start\(self\)`"):
        sim.run({"world": Mine})
