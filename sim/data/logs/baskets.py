"""A log of baskets: a row for each product that was on the shelf, with its price and the units bought."""

from typing import Any

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError
from sim.data.logs.base import Recording, Situations
from sim.data.logs.keys import LogKeys
from sim.data.logs.layouts import distinct, plain
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import taste_prior
from sim.sets.baskets import MOST_MONEY, Baskets, in_millionths

MOST_UNITS = 10**6


class Purchases(Recording):
    def __init__(self, situations: Situations, keys: LogKeys) -> None:
        products, self.names = distinct(situations, str(keys.alternative))
        if (
            keys.ties == "seeded"
        ):  # The oracle breaks ties by the products' order, so the rows must not set it.
            order = sorted(range(len(self.names)), key=lambda code: plain(self.names[code]))
            products, self.names = (
                np.argsort([*order, len(order)])[products],
                [self.names[code] for code in order],
            )
        pairs = situations.of_row * (len(self.names) + 1) + products
        again = np.delete(np.arange(len(pairs)), np.unique(pairs, return_index=True)[1])
        situations.reject(again, keys.alternative, "this situation lists the product twice")
        bought = _units(situations, str(keys.chosen), needed=False)
        available = _units(situations, keys.available) if keys.available else None
        on_sale = np.ones(len(bought), np.bool_) if available is None else available > 0
        prices = _money(situations, str(keys.price), situations.numbers(str(keys.price), on_sale))
        budgets = spent = situations.total(prices * bought)
        if keys.budget:
            given = _money(situations, keys.budget, situations.table.numbers(keys.budget))
            budgets = situations.shared(given, keys.budget)
            situations.reject(
                situations.first_rows[spent > budgets], keys.budget, "the basket costs more than this"
            )
        if available is not None:
            situations.reject(bought > available, keys.available, "more was bought than was available")

        if available is None and (bought > 0).all():
            raise InputError(
                f"{situations.table.source}: every product listed was bought, so the log shows no choice. "
                f"Also list those that were on the shelf but not bought, with 0 in '{keys.chosen}'"
            )

        super().__init__(situations)
        rows, rounds = self._group(situations.of_row, on_sale)
        self.products, self.prices, self.bought = products[rows], prices[rows], bought[rows]
        self.budgets, self.prior = budgets[self.kept], taste_prior(len(self.names))
        if available is None:
            most = np.ones(len(self.names))
            np.maximum.at(most, self.products, self.bought)
        self.available = most[self.products] if available is None else available[rows]
        self._affordable = (
            np.bincount(self.products, self.prices <= self.budgets[rounds], len(self.names)) > 0
        )

    def _spread_out(self, rounds: Indices, values: Vector) -> Matrix:
        rows, owners = self._rows_of(rounds)
        dense = np.zeros((len(rounds), len(self.names)))
        dense[owners, self.products[rows]] = values[rows]
        return dense

    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> Baskets:
        available = self._spread_out(rounds, self.available).astype(np.int64)
        return Baskets(self._spread_out(rounds, self.prices), self.budgets[rounds], available)

    def choices(self, rounds: Indices, closed: Any) -> Matrix:
        return self._spread_out(rounds, self.bought)

    def blind_spots(self) -> BlindSpots:
        return BlindSpots.along(~self._affordable)


def _units(situations: Situations, column: str, needed: Flags | bool = True) -> Vector:
    units = situations.numbers(column, needed)
    wrong = (units < 0) | (units > MOST_UNITS) | (units % 1 != 0)
    situations.reject(wrong, column, f"expected a whole number from 0 to {MOST_UNITS:,}")
    return units


def _money(situations: Situations, column: str, money: Vector) -> Vector:
    situations.reject(
        (money < 0) | (money > MOST_MONEY), column, f"money must lie between 0 and {MOST_MONEY:g}"
    )
    return in_millionths(money)
