"""Receipts: with every product on offer, or with the bought lines alone and a table of the shelf."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Vector
from sim.core.errors import InputError
from sim.core.wording import counted
from sim.data.logs.design import columns_in, terms_of
from sim.data.logs.keys import LogKeys
from sim.data.logs.long import distinct
from sim.data.logs.sample import Sample
from sim.data.logs.shelf import ShelfTable
from sim.data.logs.situations import Situations
from sim.data.readers.tables import Table
from sim.sets.baskets import MOST_MONEY, in_millionths, is_too_fine

MOST_UNITS = 10**6


def read_receipts(situations: Situations, keys: LogKeys) -> Sample:
    """A row for each product on the shelf at each visit, with its `price` and any `stock`.

    Each visit has its `budget`, which is what it spent if the log does not say.
    """
    offers = (_as_listed if keys.shelf is None else _from_the_shelf)(situations, keys)
    source, places, bought, lines = offers.source, offers.places, offers.bought, offers.lines
    stock = _stock(source, keys.available)[places]
    situations.reject(lines[bought > stock], None, "more was bought than was available")
    owners = situations.of_row[lines]
    spent = np.bincount(owners, offers.prices * bought, situations.count)
    _set_budgets(situations, keys, spent, (bought % 1).any())
    rows = {"item": offers.items, "amount": bought, "line": situations.table.lines[lines]}
    values = {}
    for name, may_be_text in _feature_columns(keys, situations.table, source.table).items():
        table, at = (source, places) if source.table.first_of(name) else (situations, lines)
        values[name] = table.cells(name, may_be_text)[at]
    return situations.sample(owners, rows | {"price": offers.prices, "stock": stock}, values, stock != 0)


class Offers(NamedTuple):
    """Each product at each visit."""

    items: pd.Categorical
    bought: Vector
    prices: Vector
    lines: Indices  # A row of the receipts for each,
    source: Situations
    places: Indices  # and its row in the table that describes it.


def _netted(
    situations: Situations, keys: LogKeys, products: Indices
) -> tuple[Indices, Indices, Vector, Vector]:
    """A product that was scanned twice, or scanned and then voided, has one net amount.

    Returns the first row of each product at each visit; which of those each row belongs to; each row's
    amount; and the net amounts.
    """
    each_line = np.full(len(products), float(keys.shelf is not None))
    amounts = situations.numbers(keys.chosen, needed=keys.shelf is not None) if keys.chosen else each_line
    situations.reject(np.abs(amounts) > MOST_UNITS, keys.chosen, f"an amount may reach {MOST_UNITS:,}")
    _, lines, same = np.unique(situations.of_row * (products.max() + 2) + products, True, True)
    net = np.bincount(same, amounts).round(9)
    if returns := int((net < 0).sum()):
        situations.notes.append(f"Took {counted(returns, 'return')} of earlier purchases for nothing bought")
    return lines, same, amounts, net.clip(min=0)


def _as_listed(situations: Situations, keys: LogKeys) -> Offers:
    products, names = distinct(situations, str(keys.alternative))
    lines, same, amounts, bought = _netted(situations, keys, products)
    if keys.chosen and not keys.available and amounts.all():
        raise InputError(
            f"{situations.table.source}: every product listed was bought, so the log shows no choice. Give "
            f"prices as `shelf` (--shelf), or also list what was not bought, with 0 in '{keys.chosen}'"
        )
    prices = _mean_prices(_prices(situations, keys), amounts, same, lines)
    return Offers(pd.Categorical.from_codes(products[lines], names), bought, prices, lines, situations, lines)


def _from_the_shelf(situations: Situations, keys: LogKeys) -> Offers:
    products, names = distinct(situations, str(keys.alternative))
    (lines, _, _, net), shelf = _netted(situations, keys, products), ShelfTable(situations, keys)
    found = shelf.offers_of(situations.of_row[lines], products[lines], names)
    cause = "the shelf has no price for this product at this visit"
    situations.reject(lines[(found < 0) & (net > 0)], keys.alternative, cause)
    bought = np.zeros(len(shelf.owners))
    bought[found[found >= 0]] = net[found >= 0]
    items = pd.Categorical.from_codes(shelf.products, shelf.names)
    prices = _prices(shelf.rows, keys)[shelf.places]
    return Offers(items, bought, prices, situations.first_rows[shelf.owners], shelf.rows, shelf.places)


def _prices(rows: Situations, keys: LogKeys) -> Vector:
    """What is sold out needs none."""
    return _money(rows, str(keys.price), rows.numbers(str(keys.price), _stock(rows, keys.available) != 0))


def _feature_columns(keys: LogKeys, *tables: Table) -> dict[str, bool]:
    terms = terms_of(keys.features, lambda name: any(table.first_of(name) for table in tables))
    return {
        name: may_be_text
        for name, may_be_text in columns_in(terms).items()
        if name != keys.alternative or not may_be_text
    }


def _mean_prices(prices: Vector, amounts: Vector, same: Indices, lines: Indices) -> Vector:
    """What a product's lines cost a unit, as when the second is at half price."""
    sold = np.bincount(same, amounts.clip(min=0))
    spent = np.bincount(same, prices * amounts.clip(min=0))
    return np.where((np.bincount(same) > 1) & (sold > 0), spent / np.where(sold > 0, sold, 1), prices[lines])


def _set_budgets(situations: Situations, keys: LogKeys, spent: np.ndarray, is_weighed: Any) -> None:
    situations.each["budget"] = spent
    if keys.budget:
        given = _money(situations, keys.budget, situations.table.numbers(keys.budget))
        budgets = situations.shared(given, keys.budget)
        over = in_millionths(spent - budgets) > (10**4 if is_weighed else 0)  # A till rounds what it weighs.
        situations.reject(situations.first_rows[over], keys.budget, "the basket costs more than this")
        situations.each["budget"] = np.maximum(budgets, spent)


def _stock(offers: Situations, column: str | None) -> Vector:
    """NaN if the log does not say."""
    if not column:
        return np.full(len(offers.table), np.nan)
    stock = offers.numbers(column)
    offers.reject((stock < 0) | (stock > MOST_UNITS), column, f"expected a number from 0 to {MOST_UNITS:,}")
    return stock


def _money(situations: Situations, column: str, money: Vector) -> Vector:
    situations.reject(
        (money < 0) | (money > MOST_MONEY), column, f"money must lie between 0 and {MOST_MONEY:g}"
    )
    situations.reject(
        is_too_fine(money), column, "money is counted in millionths, so give it in a smaller unit"
    )
    return money
