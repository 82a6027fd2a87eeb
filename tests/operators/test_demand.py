from itertools import product

import numpy as np
import pytest

from sim.operators.demand import Demand


@pytest.mark.parametrize("seed", range(5))
def test_sales_at_rising_prices_match_brute_force(seed):
    rng, visits, tried = np.random.default_rng(seed), 30, np.arange(5.0, 60.0, 4)
    values, budgets = rng.uniform(10, 70, (visits, 4)), rng.integers(30, 140, visits).astype(float)
    available, prices = rng.integers(0, 3, (visits, 4)), rng.integers(10, 40, 4).astype(float)
    baskets, expected = np.array(list(product(range(3), repeat=4))), np.zeros((len(tried), 4))
    for (row, price), visit in product(enumerate(tried), range(visits)):
        shelf = np.append(price, prices[1:])
        fitting = baskets[(baskets @ shelf <= budgets[visit]) & (baskets <= available[visit]).all(axis=1)]
        expected[row] += fitting[np.argmax(fitting @ (values[visit] - shelf))] / visits
    demand = Demand(values, np.ones(visits), budgets, available, np.zeros((visits, 4)))
    assert demand.sales(prices, 0, tried) == pytest.approx(expected)
