"""Imagined visits to a shop, and the search for the prices that earn most from them."""

from dataclasses import dataclass

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import ROUNDING, dot, kernel
from sim.sets.baskets import surplus
from sim.sets.knapsack import MOST_LIVE, fill

STEPS = 5  # Of each kind of price that is tried for a product.
PULLS = np.array([-0.5, 0.2, 0.4, 0.6, 0.8, 1])  # How far all prices move together, towards the thresholds.


@dataclass(frozen=True)
class Demand:
    """A row for each visit. Money is in millionths."""

    values: Matrix  # Of one unit of each product, as the visitor sees it, errors and all.
    thrift: Vector  # The value of a millionth that is not spent.
    budgets: Vector
    available: Indices
    moves: Matrix  # How far the price on the shelf is from the one that was set.

    def sales(self, prices: Vector, product: int, tried: Vector) -> Matrix:
        """The mean units of every product in a basket, at each of some rising prices for one."""
        visits = self.values, self.thrift, self.budgets, self.available, self.moves
        return _sales(visits, prices, product, tried) / len(self.budgets)

    def thresholds(self) -> Matrix:
        """Rows of the prices at which a few, then ever more, of the visitors stop buying each product."""
        limits = self.values / np.maximum(self.thrift, 1e-100)[:, None] - self.moves
        return np.quantile(limits, np.linspace(0, 0.8, STEPS) ** 2, axis=0, method="lower")


@dataclass(frozen=True)
class PriceSearch:
    """Local search in whole coins: one price at a time, and then all together."""

    costs: Vector
    lowest: Vector
    highest: Vector
    coin: float
    rng: np.random.Generator

    def sweep(self, prices: Vector, demand: Demand, supply: Vector) -> Vector:
        """No more of a product is sold than its `supply` for each visit. A tie keeps the present prices."""
        prices, limits = prices.clip(self.lowest, self.highest), demand.thresholds()
        candidates = self._candidates(prices, limits)
        for product in self.rng.permutation(len(prices)).tolist():
            tried = np.unique(candidates[:, product])
            rows = np.tile(prices, (len(tried), 1))
            rows[:, product] = tried
            prices = self._best(rows, demand.sales(prices, product, tried), supply, prices)
        # Under a tight budget a price cannot rise alone, since rivals take its place. Shrinking every
        # surplus in proportion leaves each basket's rank as it is.
        gaps = np.maximum(limits[0].clip(max=self.highest) - prices, 0)
        rows = np.vstack(
            [prices, np.where(gaps > 0, self._just_below(prices + PULLS[:, None] * gaps), prices)]
        )
        return self._best(rows, np.vstack([demand.sales(row, 0, row[:1]) for row in rows]), supply, prices)

    def _best(self, rows: Matrix, sales: Matrix, supply: Vector, present: Vector) -> Vector:
        profits = (np.minimum(sales, supply) * (rows - self.costs)).sum(axis=1)
        return rows[np.argmax(profits + 1e-6 * self.coin * (rows == present).all(axis=1))]

    def _candidates(self, prices: Vector, limits: Matrix) -> Matrix:
        """Across the range, near the present prices, and just what some visitors would pay."""
        width, shift = self.highest - self.lowest, self.rng.random(len(prices))
        across = self.lowest + width * (np.arange(STEPS)[:, None] + shift) / STEPS
        steps = self.coin * np.maximum(0.2 * width / self.coin, 1) ** ((np.arange(3)[:, None] + shift) / 3)
        near = prices + self.coin / 2 + np.vstack([-steps, steps])
        return np.vstack([self._just_below(np.vstack([across, near, limits])), prices, self.highest])

    def _just_below(self, amounts: Matrix) -> Matrix:
        return (self.coin * (np.ceil(amounts / self.coin - 1e-6) - 1)).clip(self.lowest, self.highest)


@kernel
def _sales(
    visits: tuple[Matrix, Vector, Vector, Indices, Matrix], prices: Vector, product: int, tried: Vector
) -> Matrix:
    values, thrift, budgets, available, moves = visits
    sold = np.zeros((len(tried), len(prices)))
    shelf, surpluses = np.empty(len(prices)), np.empty(len(prices))
    basket, without = np.empty(len(prices)), np.empty(len(prices))
    for visit in range(len(budgets)):
        for i in range(len(prices)):
            shelf[i] = max(prices[i] + moves[visit, i], 0.0)
            surpluses[i] = surplus(values[visit, i], thrift[visit] * shelf[i])
        knows_without = False
        for row in range(len(tried)):
            if row == 0 or basket[product] > 0:  # Once it is passed over, a higher price changes nothing.
                shelf[product] = max(tried[row] + moves[visit, product], 0.0)
                # While a basket with one unit still fits, only the best one with none can overtake it.
                stands = row > 0 and basket[product] == 1 and dot(shelf, basket) <= budgets[visit]
                if stands and not knows_without:
                    surpluses[product], knows_without = 0.0, True
                    fill(shelf, budgets[visit], available[visit], surpluses, without, MOST_LIVE)
                surpluses[product] = surplus(values[visit, product], thrift[visit] * shelf[product])
                if not (stands and dot(surpluses, basket) > (1 + ROUNDING) * dot(surpluses, without)):
                    fill(shelf, budgets[visit], available[visit], surpluses, basket, MOST_LIVE)
            for i in range(len(prices)):
                sold[row, i] += basket[i]
    return sold
