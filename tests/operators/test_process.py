"""The operator on the clock, and what the world did as results."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import sim
from sim.core import limits


class Stall(sim.World):
    """Sells one of two goods, and charges a fee for the first."""

    class Changes(sim.World.Changes):
        fee: float

    def start(self):
        self.dim, self.fee, self.takings = 2, 0.0, 0.0

    def action_set(self, rng):
        return sim.Menu(rng.standard_normal((3, 2)) - [self.fee, 0])

    def chosen(self, action):
        self.takings += self.fee

    def change(self, changes):
        self.fee = changes.fee
        return f"fee {self.fee:.3f}"

    def outcomes(self):
        return {"takings": self.takings}


class Fees(sim.Operator):
    every = 10

    def act(self, time):
        first, second = self.belief.draw(1)[0]
        return {"fee": np.arctan2(second, first)}


class Discounts(sim.Operator):
    every = 7

    def act(self, time):
        return {"prices": {f"product {self.belief.draw(1)[0].argmin() + 1}": self.rng.integers(1, 9)}}


class Widest(sim.Operator):
    def pick(self, offers, agent):
        guess = self.beliefs[agent].estimate + 0.1
        return int(np.argmax([guess @ offer.argmax(guess) for offer in offers]))


STALL = {"world": Stall, "rounds": 30, "learners": ["ogd"], "agents": {"objective": [1, 1]}}
SHOP = {"world": {"kind": "shop", "products": 5}, "rounds": 40, "learners": ["ogd", "bayes"]}
SHOP |= {"agents": {"count": 2, "arrivals": "poisson"}, "monitor": {"cone": "none"}}


def test_it_acts_before_the_agent_and_is_labelled():
    sweep = {"operator": [None, Fees, {"kind": Fees, "uses": "truth"}]}
    results = sim.run(STALL | {"sweep": sweep})
    outcomes = results.outcomes
    assert list(outcomes) == ["operator", "replication", "takings", "operated_by", "status"]
    assert outcomes["operated_by"].fillna("").tolist() == ["", "Fees using ogd", "Fees told the truth"]
    assert outcomes["takings"][[0, 2]].tolist() == pytest.approx([0, 30 * np.pi / 4])
    assert results.summary["operated_by"].iloc[-1] == "Fees told the truth"
    told = results.at(2).events
    assert told["time"].tolist() == [0, 10, 20, 30]
    assert set(told["text"]) == {"Fees told the truth: fee 0.785"}


def test_it_reads_what_the_learner_has_seen_so_far():
    simulation = sim.Simulation(STALL | {"operator": Fees})
    simulation.run(until=20)
    first, second = simulation.results().estimates["estimate"]
    simulation.run()
    assert simulation.results().events["text"][2] == f"Fees using ogd: fee {np.arctan2(second, first):.3f}"


@pytest.mark.parametrize("operator", [Discounts, Widest])
def test_stepping_changes_nothing(operator):
    whole, stepped = sim.run(SHOP | {"operator": operator}), sim.Simulation(SHOP | {"operator": operator})
    while stepped.step():
        pass
    for table in ("curves", "events", "outcomes", "world"):
        assert_frame_equal(getattr(whole, table), getattr(stepped.results(), table))
    assert not whole.curves.equals(sim.run(SHOP).curves)


def test_the_folder_keeps_them(tmp_path):
    results = sim.run(STALL | {"operator": Fees, "replications": 2}, out=tmp_path)
    assert len(results.outcomes) == 2
    for _ in ("from the tables", "from the runs"):
        assert_frame_equal(sim.load(tmp_path).outcomes, results.outcomes)
        assert_frame_equal(sim.load(tmp_path).events, results.events)
        (tmp_path / "summary.parquet").unlink(missing_ok=True)


def test_events_are_bounded():
    events = sim.run(STALL | {"events": {"every": 0.01, "set": {"fee": 1}}}).events
    assert len(events) == limits.NEWS
    assert events["time"].iloc[[0, -1]].tolist() == [0.01, 30]
    assert "(1,001 more are left out here)" in events["text"].tolist()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"operator": {"kind": Fees, "uses": "ogs"}}, "no learner 'ogs'. Did you mean 'ogd'"),
        ({"operator": Fees, "learners": ["ogd", "ons"]}, "say which learner"),
        ({"operator": Fees, "learners": [{"kind": "ogd", "name": "truth"}]}, "another `name`"),
        ({"operator": sim.Operator}, "must define act"),
        ({"operator": Fees, "world": "adversary", "agents": {}}, "adapts to the learner"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Simulation(STALL | keys)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"act": lambda self, time: {"fees": 1}}, "the operator at time 0: its changes: fees: unknown key"),
        ({"act": lambda self, time: 3}, "act must return"),
        ({"pick": lambda self, offers, agent: 8}, "round 1: the operator failed: pick must return an index"),
    ],
)
def test_failures_name_the_cause(method, message):
    simulation = sim.Simulation(STALL | {"operator": type("Mine", (sim.Operator,), method)})
    simulation.run()
    assert message in simulation.results().summary["error"][0]
    assert simulation.results().outcomes["status"].tolist() == ["failed"]
