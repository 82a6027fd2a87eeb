"""However a run is moved on, and whoever watches it, it gives one answer."""

import pandas as pd
import pytest

import sim

MARKET = """
class Mine(sim.World):
    def start(self):
        self.dim, self.levels, self.stock = 4, np.zeros(4), np.full(4, 2)
        self.after(2.5, self.restock)
    def action_set(self, rng):
        self.levels = 0.9 * self.levels + 0.2 * rng.normal(size=4)
        return sim.Basket(np.exp(self.levels).round(2), 2.5, self.stock)
    def chosen(self, action):
        self.stock -= action.astype(int)
        self.record("stock", self.stock.sum())
    def restock(self):
        self.stock += 2
        self.after(2.5, self.restock)
"""
AGENTS = [{"arrivals": "poisson", "objective": [4, 3, 2, 1]}, {"objective": [1, 2, 4, 3]}]


def assert_same(left, right, learner=None):
    for name in ("summary", "curves", "estimates", "world"):
        tables = [getattr(each, name).drop(columns="seconds", errors="ignore") for each in (left, right)]
        if learner and name != "world":
            tables = [table[table["learner"] == learner].reset_index(drop=True) for table in tables]
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def in_fits_and_starts(scenario):
    simulation = sim.Simulation(scenario)
    simulation.results()
    for until in (3, 7.5, 7.5, 20):
        simulation.run(until=max(until, simulation.time))
        simulation.results()
        simulation.step()
        simulation.results()
    simulation.run()
    return simulation.results()


def test_a_world_with_state_gives_one_answer(own):
    scenario = {"world": own(MARKET), "rounds": 40, "agents": AGENTS, "learners": ["ons"]}
    usual = sim.run(scenario)
    assert set(usual.summary["status"]) == {"done"}
    assert usual.summary["mistakes"].min() > 0
    assert len(usual.world) == 80
    assert_same(usual, sim.run(scenario))
    assert_same(usual, sim.run(scenario, jobs=2))
    assert_same(usual, sim.run(scenario | {"learners": ["ogd", "ons", "corectron"]}), "ons")
    assert_same(usual, in_fits_and_starts(scenario))


@pytest.mark.parametrize(
    "keys",
    [
        {"world": {"kind": "menu", "dim": 4}, "learners": ["bayes", {"kind": "ogd", "delay": 3}]},
        {"world": {"kind": "adversary", "dim": 4}, "learners": ["ogd", "ons"]},
        {
            "world": {
                "kind": "shop",
                "products": 4,
                "stock": {"initial": 3, "reorder_at": 1, "lead_time": 2},
            },
            "events": [{"every": 5, "set": {"price_noise": 0.3}}],
        },
    ],
    ids=["menu", "adversary", "shop"],
)
def test_stepping_gives_the_results_of_a_run(keys):
    scenario = {"rounds": 30, "agents": AGENTS, "learners": ["ogd"]} | keys
    usual, simulation, steps = sim.run(scenario), sim.Simulation(scenario), 0
    while simulation.step():
        steps += 1
    assert (steps, simulation.step()) == (60, False)
    assert usual.curves["log10_cone_volume"].notna().any()
    assert_same(usual, simulation.results())
    assert_same(usual, in_fits_and_starts(scenario))


def test_time_moves_as_in_simpy():
    simulation = sim.Simulation({"world": "menu", "rounds": 12, "learners": ["ogd"]})

    def state():
        return simulation.time, *simulation.results().summary.loc[0, ["rounds", "status"]]

    simulation.run(until=10)
    assert state() == (10, 9, "running")
    assert simulation.results().table()["shortfall"][0] > 0
    assert simulation.step()
    assert state() == (10, 10, "running")
    with pytest.raises(sim.InputError, match="from the present, 10, on"):
        simulation.run(until=4)
    assert [simulation.step(), simulation.step()] == [True, True]
    assert state() == (12, 12, "done")


def test_a_sweep_is_no_simulation():
    with pytest.raises(sim.InputError, match="one run"):
        sim.Simulation({"world": "menu", "sweep": {"seed": [1, 2]}})
