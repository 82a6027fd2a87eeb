"""Baskets within a budget.

Ties: nothing of zero value is bought, equal value for money goes to the product listed first, and
a basket is replaced only by a strictly better one. Where money has a value, a product that is
worth just its price is not bought.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sim.core.arrays import Flags, Indices, Matrix, Vector, as_floats, require_finite
from sim.core.errors import InputError
from sim.core.kernels import ROUNDING, inlined, kernel
from sim.core.state import stored
from sim.sets.base import ActionSet, ActionSets, Query, not_in_set, scan_with, whole_numbers
from sim.sets.knapsack import MOST_LIVE, fill

MOST_MONEY = 1e9
_PER_UNIT = 10**6

type _Shelves = tuple[Matrix, Vector, Indices]
type _PaidShelves = tuple[Matrix, Vector, Indices, float]


def in_millionths(money: ArrayLike) -> Vector:
    """Whole numbers add exactly, so that 0.10 and 0.20 fit a budget of 0.30."""
    return np.rint(np.multiply(money, _PER_UNIT, dtype=np.float64))


def is_too_fine(money: Vector | float) -> Any:
    """Whether counting it in millionths moves it by over a thousandth."""
    return np.abs(in_millionths(money) / _PER_UNIT - money) > 1e-3 * np.abs(money)


class Baskets(ActionSets):
    """Each round has its prices and budget, in whole millionths, and its limit on each product."""

    def __init__(self, prices: Matrix, budgets: Vector, available: Indices) -> None:
        super().__init__(*prices.shape)
        self.prices = prices
        self.budgets = budgets
        self.available = available

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan((self.prices, self.budgets, self.available), query, start, stop)

    @property
    def kin(self) -> Hashable:
        return type(self)

    def joined(self, parts: Sequence[tuple[Self, Indices]]) -> tuple[ActionSets, Indices]:
        sets = copy(self)
        rows = ((each.prices[at], each.budgets[at], each.available[at]) for each, at in parts)
        sets.prices, sets.budgets, sets.available = map(np.concatenate, zip(*rows, strict=True))
        ActionSets.__init__(sets, len(sets.prices), self.dim)
        return sets, sets.rounds

    def affordable(self) -> Flags:
        return (self.available > 0) & (self.prices <= self.budgets[:, None])

    def forced(self) -> Flags:
        return np.logical_not(self.affordable().any(axis=1))

    def vet(self, index: int, action: Vector) -> None:
        prices, budget = self.prices[index] / _PER_UNIT, self.budgets[index] / _PER_UNIT
        Basket(prices, budget, self.available[index]).vet(action[: len(prices)])


class PaidBaskets(Baskets):
    """What is not spent has a value: an action ends with minus its cost, counted in `unit` millionths."""

    def __init__(self, prices: Matrix, budgets: Vector, available: Indices, unit: float) -> None:
        super().__init__(prices, budgets, available)
        self.dim += 1
        self.unit = unit

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan_paid((self.prices, self.budgets, self.available, self.unit), query, start, stop)

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        factors = np.ones((len(rounds), self.dim))  # Money is the yardstick, and has no error.
        factors[:, :-1] = np.exp(level * rng.standard_normal((len(rounds), self.dim - 1)))
        return self.solve(objectives * factors, rounds)


@stored("basket", "prices", "budget", "available", version=2, by_constructor=True)
class Basket(ActionSet):
    """The baskets that cost at most `budget`, with at most `available` of each product (infinity too).

    Money is compared to 12 significant digits, so 0.1 and 0.2 fit a budget of 0.3, and three thirds fit 1.
    """

    def __init__(self, prices: ArrayLike, budget: float, available: ArrayLike = 1) -> None:
        self.prices, self.budget = as_floats(prices, "prices").copy(), budget
        if self.prices.ndim != 1 or not self.prices.size or as_floats(budget, "the budget").shape != (1,):
            raise InputError("a basket needs a list of one or more prices, and one budget")
        money = require_finite(np.append(self.prices, float(budget)), "the prices or the budget")
        if money.min() < 0:
            raise InputError("prices and the budget cannot be negative")
        counts = as_floats(available, "available")
        if counts.shape not in ((1,), self.prices.shape) or not (np.floor(counts) == abs(counts)).all():
            raise InputError("available must be one whole number, or one for each product")
        if (np.isinf(counts) & (self.prices == 0)).any():
            raise InputError("a product that is free needs a limit on how much of it is available")
        scale = 10.0 ** np.floor(14 - np.log10(max(money[-1], 1e-290)))
        whole = np.rint(np.minimum(self.prices, 1e15 / scale) * scale)
        whole = np.maximum(whole, self.prices > 0)
        allowance = np.rint(money[-1:] * scale * (1 + 1e-12))
        super().__init__(
            Baskets(whole[None], allowance, np.full((1, len(whole)), counts.clip(max=1e15), np.int64))
        )
        self.available = np.broadcast_to(counts, self.prices.shape).copy()

    def vet(self, action: Vector) -> None:
        units = whole_numbers(action)
        if units is None or units.min() < 0:
            raise not_in_set("a basket holds a whole number of each product")
        if (over := units > self.available).any():
            at = over.argmax()
            raise not_in_set(f"it takes {units[at]:g} of product {at}, which has {self.available[at]:g}")
        if (cost := self.prices @ units) > float(self.budget) * (1 + ROUNDING):
            raise not_in_set(f"it costs {cost:.12g}, and the budget is {float(self.budget):.12g}")


@inlined
def _best_basket(data: _Shelves, index: int, objective: Vector, is_new: bool, action: Vector) -> None:
    fill(data[0][index], data[1][index], data[2][index], objective, action, MOST_LIVE)


@kernel
def _scan(data: _Shelves, query: Query, start: int, stop: int) -> int:
    return scan_with(_best_basket, data, query, start, stop)


@inlined
def surplus(value: float, paid: float) -> float:
    return value - paid if abs(value - paid) > 1e-12 * abs(value) else 0.0


@inlined
def _best_paid(data: _PaidShelves, index: int, objective: Vector, is_new: bool, action: Vector) -> None:
    prices, unit = data[0][index], data[3]
    surpluses, spent = np.empty(len(prices)), 0.0
    for product in range(len(prices)):
        surpluses[product] = surplus(objective[product], objective[-1] / unit * prices[product])
    fill(prices, data[1][index], data[2][index], surpluses, action, MOST_LIVE)
    for product in range(len(prices)):
        spent += action[product] * prices[product]
    action[-1] = 0.0 - spent / unit


@kernel
def _scan_paid(data: _PaidShelves, query: Query, start: int, stop: int) -> int:
    return scan_with(_best_paid, data, query, start, stop)
