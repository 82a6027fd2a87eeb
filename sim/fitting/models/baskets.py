"""Baskets bought within a budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from sim.core.arrays import Indices, Matrix, Sparse, Vector
from sim.core.errors import InputError
from sim.core.memory import require_memory
from sim.data.logs.baskets import Assortment, Shelves
from sim.data.logs.design import Design
from sim.data.logs.keys import LogKeys
from sim.data.logs.receipts import read_receipts
from sim.data.logs.sample import Sample, own_ids, plain
from sim.data.logs.situations import Situations
from sim.fitting.changes import AVAILABLE, Change, changed
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.comparisons import unseen_directions
from sim.fitting.estimators.elements import Elements, Luck
from sim.fitting.models.simulated import DRAWS, SimulatedModel, by_content
from sim.sets.baskets import in_millionths


@dataclass(frozen=True)
class Spending(Elements):
    """Visits whose budgets are unknown.

    Every real basket fits what it cost exactly, as a simulated one seldom would. So those are bought with a
    budget near it, and each basket is then judged as a real one is: against the best for its own cost.
    """

    shelves: Shelves
    price: float  # A typical one.
    are_known: ClassVar = False

    def _choose(self, values: Matrix, luck: Luck, rounds: Indices) -> Matrix:
        budgets = np.rint(self.shelves.budgets[rounds] + self.price * (1.5 * luck.sets - 0.5)).clip(min=0)
        return self.shelves.sets(rounds, budgets).solve(values, np.arange(len(rounds)))

    def pilot(self, weights: Vector, rounds: Indices) -> Callable[[Matrix], Matrix]:
        values, shelves = self.values(np.tile(weights, (len(rounds), 1)), rounds), self.shelves
        return lambda actions: shelves.sets(rounds, shelves.costs(actions, rounds)).solve(
            values, np.arange(len(rounds))
        )


class BasketModel(SimulatedModel):
    form, predicted = "baskets", "expected"
    noun, items, meaning = "basket", "all that is bought", "values"
    baseline = "each product by how often it was bought"
    errors: ClassVar = {
        "elements": "At each visit the shoppers misjudge the value of each product, independently.",
        "weights": "The shoppers' weights change from one visit to the next.",
        "none": "The shoppers never err: one objective explains every basket.",
    }

    def __init__(self, keys: LogKeys, sample: Sample) -> None:
        super().__init__(keys, sample)
        self.assortment = Assortment(sample, sorted(sample.rows["item"].cat.categories, key=plain))
        self.labels = own_ids(self.assortment.names).rename(keys.alternative)
        shelves, count = Shelves(sample, self.assortment), len(self.labels)
        offers = np.bincount(shelves.products, minlength=count)
        prices = np.bincount(shelves.products, sample.rows["price"], count) / offers.clip(min=1)
        self._prices = np.where(prices > 0, prices, prices.mean() or 1.0)
        self._sales = np.bincount(shelves.products, shelves.bought, count)
        if not self._sales.any():
            raise InputError("nothing was bought, so there is nothing to learn")
        self._order = by_content(self._sales, self._prices, offers)
        self.design, self.positive = Design(sample, keys) if keys.features else None, not keys.features
        self.names = self.assortment.names
        self.units = np.ones(count)
        self.identifiable = self._sales > 0
        if self.design:
            features = self.design.matrix(sample)
            self.names = self.design.names
            self.units = np.sqrt((features**2).mean(axis=0)) + ~features.any(axis=0)
            self.identifiable = np.abs(unseen_directions(features / self.units)).sum(axis=0) < 1e-6

    @property
    def online_dim(self) -> int:
        return len(self.labels)

    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        if not observed and keys.budget and not situations.table.first_of(keys.chosen or ""):
            keys = keys.model_copy(update={"chosen": None})
        if isinstance(keys.shelf, pd.DataFrame) and keys.shelf.empty:
            raise InputError(
                "a saved fit does not hold its table of the shelf, so give one as `shelf` (--shelf)"
            )
        return read_receipts(situations, keys)

    def start(self) -> Vector:
        """Things are worth about what they cost."""
        if not self.design:
            return self._prices
        return np.linalg.lstsq(self.design.matrix(self.sample) / self.units, self.sample.rows["price"])[0]

    def elements(self, sample: Sample, change: Change = ()) -> Elements:
        count, dim = len(sample), len(self.labels)
        require_memory(
            8 * count * dim * (4 + len(self.names) * bool(self.design)),
            f"{count:,} visits to {dim:,} products",
        )
        shelves, every = Shelves(sample, self.assortment), np.arange(count)
        chosen = sparse.csr_array((shelves.bought, (sample.owners, shelves.products)), (count, dim))
        ranks = np.sqrt(np.argsort(self._order) + np.pi)
        rounds = by_content(
            chosen @ ranks,
            shelves.budgets,
            np.bincount(sample.owners, shelves.prices * ranks[shelves.products], count),
        )
        if change:
            sample = self._changed(sample, change)
            shelves = Shelves(sample, self.assortment)
            shelves.available[sample.values[AVAILABLE] == 0] = 0
        features = None
        if self.design:
            columns = (self.design.matrix(sample) / self.units).T
            features = np.stack([shelves.spread_out(column, every) for column in columns], axis=2)
        given = (shelves.sets(every), chosen, features, self._order, rounds)
        if self.keys.budget:
            return Elements(*given)
        return Spending(*given, shelves, float(in_millionths(np.median(self.sample.rows["price"]))))

    def _changed(self, sample: Sample, change: Change) -> Sample:
        """Budgets stay as they were."""
        price = str(self.keys.price)
        values = changed(sample.values.assign(**{price: sample.rows["price"]}), sample.rows["item"], change)
        if values[price].min() < 0:
            raise InputError("the change makes a price negative")
        return replace(sample, rows=sample.rows.assign(price=values[price]), values=values)

    def naive(self, elements: Elements, rounds: Indices) -> Matrix:
        return elements.sets.solve((self._sales * self._prices)[None].astype(float), rounds)

    def predict(self, estimate: Estimate, sample: Sample) -> Vector | pd.DataFrame:
        """The amounts that are expected to be bought."""
        amounts = self.means(estimate, self.elements(sample), estimate.weights, DRAWS, np.abs)
        if self.keys.shelf is not None:
            return pd.DataFrame(amounts.toarray(), columns=self.labels)
        return amounts[sample.owners, self.assortment.products_of(sample)]

    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        best = self.best(estimate, self.elements(sample)).tolil()
        return [
            dict(zip(self.labels[items], amounts, strict=True))
            for items, amounts in zip(best.rows, best.data, strict=True)
        ]

    def _shares(self, amounts: Sparse, sample: Sample) -> pd.Series:
        means = super()._shares(amounts, sample)
        return means / (means.sum() or 1.0)
