"""A log of baskets, as action sets and as rounds."""

from typing import Any

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.core.kernels import differs
from sim.data.logs.keys import LogKeys
from sim.data.logs.recording import Recording
from sim.data.logs.sample import Sample, plain, positions
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import taste_prior
from sim.sets.base import ActionSets, Query
from sim.sets.baskets import Baskets, in_millionths


class Assortment:
    """What a log shows of its products. One that is weighed comes as one pack: as bought, or the usual."""

    def __init__(self, sample: Sample, names: list[str]) -> None:
        self.names = names
        products, bought = self.products_of(sample), sample.rows["amount"]
        amounts = bought.where(bought > 0).groupby(products).agg(["median", "max"])
        self.packs, self.most = amounts.reindex(range(len(names))).fillna(1).to_numpy().T
        self.is_weighed = np.bincount(products, bought % 1, len(names)) > 0

    def products_of(self, sample: Sample) -> Indices:
        products = positions(sample.rows["item"], self.names)
        if products.min() < 0:
            name = sample.rows["item"].iloc[row := int(products.argmin())]
            raise InputError(
                f"{sample.place(row)}: the fit has not met '{name}'. {did_you_mean(name, self.names)}"
            )
        return products


class Shelves:
    """The visits of a sample, as knapsacks over the products of an assortment."""

    def __init__(self, sample: Sample, assortment: Assortment) -> None:
        self.sample, self.dim = sample, len(assortment.names)
        self.products = products = assortment.products_of(sample)
        self.bought, stock, prices = (sample.rows[name].to_numpy() for name in ("amount", "stock", "price"))
        weighed = assortment.is_weighed[products] | (self.bought % 1 > 0)
        usual = np.fmin(assortment.packs[products], stock)
        self.sizes = np.where(weighed, np.where(self.bought > 0, self.bought, usual), 1.0)
        most = np.where(np.isnan(stock), np.maximum(assortment.most[products], self.bought), stock)
        self.available = np.where(weighed, 1, np.floor(most))
        self.prices = in_millionths(prices * self.sizes)
        self.budgets = in_millionths(sample.situations["budget"].to_numpy())
        # Rounding each price must not push a basket that was bought over its budget.
        spent = np.bincount(sample.owners, self.prices * self.bought / self.sizes, len(sample))
        self.budgets = np.where(
            np.abs(spent - self.budgets) < 100, np.maximum(spent, self.budgets), self.budgets
        )

    def spread_out(self, values: Vector, rounds: Indices, absent: float = 0.0) -> Matrix:
        """A row's worth of values for each visit, by product."""
        rows, owners = self.sample.rows_of(rounds)
        dense = np.full((len(rounds), self.dim), absent)
        dense[owners, self.products[rows]] = values[rows]
        return dense

    def sets(self, rounds: Indices, budgets: Vector | None = None) -> ActionSets:
        budgets = self.budgets[rounds] if budgets is None else budgets
        available = self.spread_out(self.available, rounds).astype(np.int64)
        packs = Baskets(self.spread_out(self.prices, rounds), budgets, available)
        return packs if (self.sizes == 1).all() else Weighed(packs, self.spread_out(self.sizes, rounds, 1.0))

    def costs(self, actions: Matrix, rounds: Indices) -> Vector:
        packs = np.rint(actions / self.spread_out(self.sizes, rounds, 1.0))
        return (packs * self.spread_out(self.prices, rounds)).sum(axis=1)

    def affordable(self) -> Flags:
        """The products that some visit could have bought."""
        return np.bincount(self.products, self.prices <= self.budgets[self.sample.owners], self.dim) > 0


class Weighed(ActionSets):
    """Baskets of packs, as the amounts that they hold."""

    def __init__(self, packs: Baskets, sizes: Matrix) -> None:
        super().__init__(packs.count, packs.dim)
        self.packs, self.sizes = packs, sizes

    def solve(self, objectives: Matrix, rounds: Indices) -> Matrix:
        return self.packs.solve(objectives * self.sizes[rounds], rounds) * self.sizes[rounds]

    def scan(self, query: Query, start: int, stop: int) -> int:
        objectives, rounds, chosen, actions = query
        for row in range(start, stop):
            actions[row] = self.solve(
                objectives[row if len(objectives) > 1 else 0][None], rounds[row : row + 1]
            )
            if len(chosen) and differs(actions[row], chosen[row]):
                return row
        return stop

    def forced(self) -> Flags:
        return self.packs.forced()


class Purchases(Recording):
    """Online learners find a value for each product, whatever the `features`."""

    def __init__(self, sample: Sample, keys: LogKeys) -> None:
        super().__init__(sample)
        self.names = list(sample.rows["item"].cat.categories)
        if (
            keys.ties == "seeded"
        ):  # The oracle breaks ties by the products' order, so the rows must not set it.
            self.names.sort(key=plain)
        self.shelves = Shelves(sample, Assortment(sample, self.names))
        self.prior = taste_prior(len(self.names))

    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> ActionSets:
        return self.shelves.sets(rounds)

    def choices(self, rounds: Indices, closed: Any) -> Matrix:
        return self.shelves.spread_out(self.shelves.bought, rounds)

    def blind_spots(self) -> BlindSpots:
        return BlindSpots.along(~self.shelves.affordable())
