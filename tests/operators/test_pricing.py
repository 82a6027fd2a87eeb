"""`pricing`, against brute force."""

from itertools import product

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

import sim

QUIET = {"monitor": {"cone": "none"}, "learners": ["ogd"]}
TOLD = {"kind": "pricing", "uses": "truth"}
BASKETS = np.array(list(product([0, 1], repeat=3)))


def last_prices(results):
    prices = results.world[results.world["quantity"] == "price"]
    return prices.groupby("item", sort=False)["value"].last().to_numpy()


def profits(prices, values, costs, budgets):
    """For each row of prices, by trying every basket at every budget."""
    spent = prices @ BASKETS.T
    surplus = np.where(
        spent[:, None] <= budgets[:, None] + 1e-9, (BASKETS @ values - spent)[:, None], -np.inf
    )
    return np.take_along_axis(spent - BASKETS @ costs, surplus.argmax(axis=2), 1).mean(axis=1)


@pytest.mark.parametrize("seed", range(6))
def test_the_yardstick_finds_the_best_prices_of_a_small_shop(seed):
    rng = np.random.default_rng(seed)
    lists = rng.integers(3, 9, 3) / 2
    values, costs = lists * rng.uniform(0.8, 1.8, 3), (lists * rng.uniform(0.3, 0.7, 3)).round(2)
    products = [
        {"name": name, "price": price, "value": value, "cost": cost}
        for name, price, value, cost in zip("abc", lists, values, costs, strict=True)
    ]
    world = {
        "kind": "shop",
        "products": products,
        "money": True,
        "coin": 0.25,
        "budget": {"uniform": [3, 10]},
    }
    found = last_prices(sim.run(QUIET | {"world": world, "rounds": 100, "operator": TOLD}))
    every = np.array(list(product(*(np.arange(price / 2, 2 * price + 0.1, 0.25) for price in lists))))
    known = values, costs, np.arange(3, 10.1, 0.25)
    assert profits(found[None], *known)[0] >= 0.98 * profits(every, *known).max()


def test_the_yardstick_allows_for_the_shoppers_errors():
    world = {"kind": "shop", "money": True, "products": [{"name": "tea", "price": 4, "value": 5, "cost": 1}]}
    agents = {"behaviour": {"kind": "logit", "level": 0.3}}
    results = sim.run(QUIET | {"world": world, "agents": agents, "rounds": 200, "operator": TOLD})

    def expected(price):
        return (price - 1) * norm.sf(np.log(price / 5) / 0.3)

    prices = results.world.query("quantity == 'price' and time > 0")["value"]
    assert expected(prices).mean() >= 0.985 * expected(np.linspace(2, 8, 601)).max()


def test_scarce_stock_is_sold_dearer():
    tea = {"name": "tea", "price": 4, "value": 5}
    scenario = QUIET | {
        "rounds": 200,
        "operator": TOLD,
        "agents": {"behaviour": {"kind": "logit", "level": 0.3}},
    }
    plenty, scarce = (
        sim.run(scenario | {"world": {"kind": "shop", "money": True, "products": [tea], "stock": stock}})
        .world.query("quantity == 'price'")["value"]
        .median()
        for stock in (None, {"initial": 2, "reorder_at": 1, "lead_time": 20})
    )
    assert scarce > 1.2 * plenty


def test_learning_earns_most_of_the_gain_and_reads_as_willingness_to_pay():
    sweep = {"operator": [None, "pricing", TOLD]}
    results = sim.run(
        "pricing", overrides={"rounds": 400, "replications": 1, "sweep": sweep, "monitor.cone": "none"}
    )
    listed, learned, told = results.outcomes["profit"]
    assert learned - listed > 0.7 * (told - listed) > 0
    assert results.at(1).estimates.set_index("coordinate")["ratio"]["cheese"] == pytest.approx(7.2, rel=0.1)


@pytest.mark.parametrize("stock", [None, {"initial": 6, "reorder_at": 2, "lead_time": {"uniform": [1, 4]}}])
def test_neither_steps_nor_workers_change_anything(stock):
    agents = [{"count": 2, "arrivals": "poisson"}, {"budget": 5, "behaviour": {"kind": "random"}}]
    keys = {"rounds": 25, "replications": 1, "world.stock": stock, "agents": agents, "monitor.cone": "none"}
    whole, stepped = (
        sim.run("pricing", overrides=keys, jobs=2 if stock else 1),
        sim.Simulation("pricing", overrides=keys),
    )
    while stepped.step():
        pass
    for table in ("curves", "events", "outcomes", "world"):
        assert_frame_equal(getattr(whole, table), getattr(stepped.results(), table))


def test_prices_keep_to_the_range_and_the_shop_needs_no_money():
    world = {"kind": "shop", "products": 4, "prices": 2, "budget": 100}
    results = sim.run(QUIET | {"world": world, "rounds": 5, "operator": TOLD | {"range": [0.9, 1.25]}})
    assert last_prices(results).tolist() == [2.5] * 4
    with pytest.raises(sim.InputError, match="needs a `shop`"):
        sim.run({"world": "menu", "operator": "pricing"})
