"""A shop's products from a table."""

from difflib import get_close_matches
from math import isclose, isnan
from pathlib import Path
from typing import Any
from unicodedata import category

from sim.core.errors import InputError
from sim.data.readers.sheets import folded
from sim.data.readers.tables import Table, read_table

NAMES = ("name", "product", "product_name", "item")
NUMBERS = ("price", "value", "limit", "sold_out", "stock")
COSTS = ("cost", "unit_cost", "cost_price")  # Beside a price. With none, such a column may mean the price.


def read_products(path: Path, usual_price: bool = False) -> tuple[list[dict[str, Any]], list[int]]:
    """The keys that each row fills in, and the line of each row. Other columns are passed over.

    A gap in a column is never left to chance, so a price may be empty only if the shop has one `usual_price`.
    """
    table = read_table(path, NAMES + NUMBERS)
    _require_known_columns(table)
    rows: list[dict[str, Any]] = [{"name": name} for name in table.words(table.first_of(*NAMES) or "name")]
    columns = {key: table.first_of(key) for key in NUMBERS} | {"cost": table.first_of(*COSTS)}
    for key, column in columns.items():
        for row, number in zip(rows, table.numbers(column).tolist(), strict=True) if column else ():
            if not isnan(number):
                row[key] = number
    if _is_total(rows[-1], rows[:-1]):
        rows.pop()
    for key, advice in [("value", "or remove the column"), ("price", "or set `prices` to one amount")]:
        gaps = [index for index, row in enumerate(rows) if key not in row]
        if gaps and table.first_of(key) and not (key == "price" and usual_price):
            raise table.error(gaps[0], key, f"'{rows[gaps[0]]['name']}' has no {key}. Give it one, {advice}")
    return rows, table.lines[: len(rows)].tolist()


def _require_known_columns(table: Table) -> None:
    """Passing over a column that was meant as one of ours would quietly give the shop other prices."""
    absent = [key for key in NUMBERS if not table.first_of(key)]
    for column in table.header:
        name = folded(column)
        meant = get_close_matches(name, absent, cutoff=0.75) or [key for key in absent if key in name]
        if "price" in absent and ("cost" in name or name == "amount" or "Sc" in map(category, name)):
            meant = ["price"]
        if meant and name not in NUMBERS:
            raise InputError(f"{table.source}: there is a column '{column}'. Did you mean '{meant[0]}'?")


def _is_total(last: dict[str, Any], others: list[dict[str, Any]]) -> bool:
    return folded(last["name"]).rstrip(":") in ("total", "totals", "grand_total", "sum") and any(
        isclose(last[key], sum(row.get(key, 0) for row in others)) for key in NUMBERS if key in last
    )
