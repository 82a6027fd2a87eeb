"""Receipts: with every product on offer, or with the bought lines alone and a table of the shelf."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Indices, Vector
from sim.core.errors import InputError
from sim.core.memory import require_memory
from sim.core.wording import counted
from sim.data.logs.design import columns_in, terms_of
from sim.data.logs.keys import LogKeys
from sim.data.logs.long import distinct, spellings
from sim.data.logs.sample import Sample, positions
from sim.data.logs.situations import Situations
from sim.data.readers.sheets import folded
from sim.data.readers.tables import Table, read_table
from sim.sets.baskets import MOST_MONEY, in_millionths

MOST_UNITS = 10**6


def read_receipts(situations: Situations, keys: LogKeys) -> Sample:
    """A row for each product on the shelf at each visit, with its `price` and any `stock`.

    Each visit has its `budget`, which is what it spent if the log does not say.
    """
    table = situations.table
    products, names = distinct(situations, str(keys.alternative))
    each_line = np.full(len(table), float(keys.shelf is not None))
    amounts = situations.numbers(keys.chosen, needed=False) if keys.chosen else each_line
    situations.reject(np.abs(amounts) > MOST_UNITS, keys.chosen, f"an amount may reach {MOST_UNITS:,}")
    # A product that was scanned twice, or scanned and then voided, has one net amount.
    _, lines, same = np.unique(situations.of_row * (len(names) + 1) + products, True, True)
    net = np.bincount(same, amounts).round(9)
    if returns := int((net < 0).sum()):
        situations.notes.append(f"Took {counted(returns, 'return')} of earlier purchases for nothing bought")
    offers, owners, places, bought = situations, situations.of_row[lines], lines, net.clip(min=0)
    if keys.shelf is None:
        items = pd.Categorical.from_codes(products[lines], names)
    else:
        offers, owners, places = _shelves(situations, keys)
        codes, shelved = distinct(offers, str(keys.alternative))
        items = pd.Categorical.from_codes(codes[places], shelved)
        wanted = situations.of_row[lines] * len(shelved) + positions(names, shelved)[products[lines]]
        found = pd.Index(owners * len(shelved) + codes[places]).get_indexer(wanted)
        is_found = (found >= 0) & (positions(names, shelved)[products[lines]] >= 0)
        situations.reject(
            lines[~is_found & (net > 0)], keys.alternative, "the shelf has no price for this, then"
        )
        bought, lines = np.zeros(len(owners)), situations.first_rows[owners]
        bought[found[is_found]] = net[is_found].clip(min=0)
    stock = _stock(offers, keys.available)
    prices = _money(offers, str(keys.price), offers.numbers(str(keys.price), ~(stock == 0)))
    paid = prices[places] if keys.shelf is not None else _mean_prices(prices, amounts, same, lines)
    situations.reject(lines[bought > stock[places]], None, "more was bought than was available")
    if keys.shelf is None and keys.chosen and not keys.available and (net != 0).all():
        raise InputError(
            f"{table.source}: every product listed was bought, so the log shows no choice. Give a table of "
            f"prices as `shelf` (--shelf), or also list what was not bought, with 0 in '{keys.chosen}'"
        )
    _set_budgets(
        situations, keys, np.bincount(owners, paid * bought, situations.count), bought @ (bought % 1)
    )
    rows = {
        "item": items,
        "amount": bought,
        "line": table.lines[lines],
        "price": paid,
        "stock": stock[places],
    }
    values = {}
    for name, may_be_text in _feature_columns(keys, table, offers.table).items():
        source, at = (offers, places) if offers.table.first_of(name) else (situations, lines)
        values[name] = source.cells(name, may_be_text)[at]
    return situations.sample(owners, rows, values, stock[places] != 0)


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


def _shelves(situations: Situations, keys: LogKeys) -> tuple[Situations, Indices, Indices]:
    """The shelf's table; and for each product on offer at each visit, the visit and the shelf's row.

    They are joined on the columns that both have and that hold for a whole visit, such as the day.
    """
    named = [str(keys.alternative), str(keys.price)]
    shelf = read_table(keys.shelf, named)
    shelf.source = shelf.source if isinstance(keys.shelf, Path) else "the shelf"
    offers = Situations(shelf, LogKeys.model_construct())
    own = {*map(folded, [*named, keys.chosen or "", keys.available or ""]), ""}
    visits, rows = (
        pd.DataFrame({"visit": np.arange(situations.count)}),
        pd.DataFrame({"row": range(len(shelf))}),
    )
    joints = []
    for column in (
        name for name in shelf.header if folded(name) not in own and situations.table.first_of(name)
    ):
        codes, words = situations.table.labels(column)
        if (codes == codes[situations.first_rows][situations.of_row]).all():
            joints.append(column)
            ours, theirs = _comparable(
                np.array(words, object)[codes[situations.first_rows]], shelf.words(column)
            )
            visits[len(joints)], rows[len(joints)] = ours, theirs
    on = list(range(len(joints) + 1))
    visits[0] = rows[0] = 0
    twice: Flags = rows.assign(item=distinct(offers, named[0])[0]).duplicated([*on, "item"]).to_numpy()
    if twice.any():
        within = (
            f"for one {' and '.join(joints)}"
            if joints
            else "and shares no column with the receipts to say when"
        )
        raise shelf.error(int(twice.argmax()), named[0], f"the shelf lists this product twice {within}")
    require_memory(100 * len(visits) * rows.groupby(on).size().max(), "so many visits to so long a shelf")
    joined = visits.merge(rows, on=on)
    unmatched = np.bincount(joined["visit"], minlength=situations.count) == 0

    def cause(row: int) -> str:
        ours, theirs = (
            ", ".join(f"{column} '{table.words(column)[at]}'" for column in joints)
            for table, at in ((situations.table, row), (shelf, 0))
        )
        return f"the shelf has no prices for {ours}. Its first are for {theirs}"

    situations.reject(situations.first_rows[unmatched], None, cause)
    return offers, joined["visit"].to_numpy(), joined["row"].to_numpy()


def _comparable(ours: Any, theirs: list[str]) -> tuple[Indices, Indices]:
    """Codes that are equal where two tables mean the same. A day may be given with its midnight."""
    words = [re.sub(r"[ T]00:00(:00(\.0+)?)?$", "", word) for word in (*ours, *theirs)]
    codes = positions(words, spellings(dict.fromkeys(words)))
    return codes[: len(ours)], codes[len(ours) :]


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
    return money
