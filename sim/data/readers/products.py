"""A shop's products from a table."""

from difflib import get_close_matches
from math import isclose, isnan
from pathlib import Path
from typing import Any

from sim.core.errors import InputError
from sim.data.readers.sheets import folded
from sim.data.readers.tables import read_table

NAMES = ("name", "product", "product_name", "item")
NUMBERS = ("price", "value", "limit", "sold_out", "stock")


def read_products(path: Path) -> tuple[list[dict[str, Any]], list[int]]:
    """The keys that each row fills in, and the line of each row. Other columns are passed over."""
    table = read_table(path, NAMES + NUMBERS)
    absent = [key for key in NUMBERS if not table.first_of(key)]
    for column in table.header:
        name = folded(column)
        meant = get_close_matches(name, absent, cutoff=0.75) or [key for key in absent if key in name]
        if meant and name not in NUMBERS:  # Passing over it would quietly give the shop other prices.
            raise InputError(f"{path}: there is a column '{column}'. Did you mean '{meant[0]}'?")
    rows: list[dict[str, Any]] = [{"name": name} for name in table.words(table.first_of(*NAMES) or "name")]
    for key in filter(table.first_of, NUMBERS):
        for row, number in zip(rows, table.numbers(key).tolist(), strict=True):
            if not isnan(number):
                row[key] = number
    if _is_total(rows[-1], rows[:-1]):
        rows.pop()
    return rows, table.lines[: len(rows)].tolist()


def _is_total(last: dict[str, Any], others: list[dict[str, Any]]) -> bool:
    return folded(last["name"]).rstrip(":") in ("total", "totals", "grand_total", "sum") and any(
        isclose(last[key], sum(row.get(key, 0) for row in others)) for key in NUMBERS if key in last
    )
