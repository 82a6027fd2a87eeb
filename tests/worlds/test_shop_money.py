"""Money, costs, the shop's books, and agents who differ in their budgets and their hours."""

from itertools import product

import numpy as np
import pytest

import sim
from sim.engine.clock import TICKS_PER_UNIT, Timetable
from sim.scenario.arrivals import Arrivals
from sim.sets.baskets import PaidBaskets

TEA = {"name": "tea", "price": 2, "value": 3, "cost": 0.5}
JAM = {"name": "jam", "price": 4.1, "value": 4.1, "cost": 1}


def run(world, **keys):
    quiet = {"rounds": 10, "learners": ["ogd"], "monitor": {"cone": "none"}}
    return sim.run(quiet | {"world": {"kind": "shop", "products": [TEA, JAM]} | world} | keys)


def test_paid_baskets_against_brute_force():
    rng = np.random.default_rng(0)
    prices, budgets = rng.integers(0, 9, (200, 4)).astype(float), rng.integers(0, 25, 200).astype(float)
    sets, objectives = PaidBaskets(prices, budgets, np.full((200, 4), 2), 3.0), rng.normal(0.5, 1, (200, 5))
    actions, baskets = sets.solve(objectives, sets.rounds), np.array(list(product(range(3), repeat=4)))
    spent = prices @ baskets.T
    worth = objectives[:, :4] @ baskets.T - objectives[:, 4:] * spent / 3
    assert (actions * objectives).sum(axis=1) == pytest.approx(
        np.where(spent <= budgets[:, None], worth, -9e9).max(axis=1)
    )
    assert -3 * actions[:, 4] == pytest.approx((actions[:, :4] * prices).sum(axis=1))


def test_only_what_is_worth_more_than_its_price_is_bought():
    assert run({}).outcomes.loc[0, ["revenue", "profit"]].tolist() == [61, 46]
    results = run({"money": True})
    assert results.outcomes.loc[0, ["revenue", "profit"]].tolist() == [20, 15]
    assert not results.estimates["identifiable"].any()  # No price ever changed.


@pytest.mark.parametrize("objective", [{"tea": 1, "jam": 5}, [1, 5], [2, 10, 2]])
def test_an_objective_may_leave_money_out(objective):
    assert run({"money": True}, agents={"objective": objective}).outcomes["revenue"][0] == 41


def test_costs_come_from_the_file_or_the_share(tmp_path):
    (file := tmp_path / "products.csv").write_text("name,price,Unit cost\ntea,2,0.5\njam,4,\n")
    assert run({"products": file, "cost_share": 0.25}).outcomes["profit"][0] == 45
    with pytest.raises(sim.InputError, match="'jam' has no cost"):
        run({"products": file})
    file.write_text("name,cost\ntea,2\n")
    with pytest.raises(sim.InputError, match="Did you mean 'price'"):
        run({"products": file})


def test_random_lead_times_and_stock_outs():
    stock = {"initial": 1, "reorder_at": 0, "lead_time": {"uniform": [2, 6]}}
    results = run({"products": [TEA], "stock": stock}, rounds=300)
    times = results.world.query("quantity == 'stock'")["time"].to_numpy()
    waits = times[2::3] - times[1::3][: len(times[2::3])]
    assert 2 <= waits.min() < 2.5 < 5.5 < waits.max() <= 6
    assert results.outcomes["stock_outs"][0] == results.outcomes["revenue"][0] / 2


def test_each_group_has_its_budget():
    results = run({"budget": 10}, agents=[{"name": "poor", "count": 2, "budget": 2}, {"name": "rich"}])
    assert results.summary["group"].tolist() == ["poor", "poor", "rich"]
    assert results.outcomes["revenue"][0] == 2 * 20 + 61
    with pytest.raises(sim.InputError, match="an agent has no `budget`"):
        sim.run({"world": "menu", "agents": {"budget": 3}})


def times_of(count, **keys):
    return Timetable(Arrivals(**keys), np.random.default_rng(0)).peek(count) / TICKS_PER_UNIT


def test_arrivals_follow_the_profile():
    assert times_of(5, profile=[0, 1, 2]).tolist() == [2, 2.5, 3, 5, 5.5]
    assert times_of(4, profile=[1, 0], period=0.2, every=0.1, start=0.05).tolist() == [0.1, 0.25, 0.3, 0.45]
    times = times_of(20_000, kind="poisson", rate=5, profile=[0, 1, 3, 0], period=24)
    assert np.histogram(times % 24, [0, 6, 12, 18, 24])[0] == pytest.approx([0, 5000, 15_000, 0], rel=0.04)
    assert times[-1] == pytest.approx(4000, rel=0.03)


def test_until_ends_a_run_with_a_profile():
    agents = {"arrivals": {"profile": [0, 1, 2]}}
    assert run({}, rounds=None, until=7, agents=agents).summary["rounds"][0] == 6
