"""A long table of choices: a row for each option of each situation."""

import shlex
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Indices
from sim.core.errors import InputError
from sim.data.logs.design import columns_in, terms_of
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample, plain, positions
from sim.data.logs.situations import Situations
from sim.data.readers.sheets import folded
from sim.data.readers.tables import Table

UNAVAILABLE = "the chosen alternative is not available"


def spellings(names: Any) -> list[str]:
    """Each alternative once, as first spelt."""
    first: dict[str, str] = {}
    for name in filter(None, names):
        first.setdefault(plain(name), name)
    return list(first.values())


def codes_in(table: Table, column: str, known: list[str]) -> Indices:
    """Each cell's position among the `known` names, or −1."""
    codes, names = table.labels(column)
    return positions(names, known)[codes]


def distinct(situations: Situations, column: str) -> tuple[Indices, list[str]]:
    """A code for each row's alternative, and their names."""
    spelt, given = situations.table.labels(column)
    names = spellings(given)
    codes = positions(given, names)[spelt]
    situations.reject(codes < 0, column, "the cell is empty")
    situations.table.require_one_spelling(column)
    if len(given) > len(names) and situations.keys.constants:
        pairs = situations.of_row * (len(names) + 1) + codes
        _, firsts, alike = np.unique(pairs, return_index=True, return_inverse=True)
        cause = "this situation has two alternatives whose names differ only in letter case or spacing"
        situations.reject(spelt != spelt[firsts][alike], column, cause)
    return codes, names


def read_long(situations: Situations, keys: LogKeys) -> Sample:
    """Without the key `chosen`, the options alone."""
    table, rows = situations.table, {}
    codes, names = distinct(situations, keys.alternative) if keys.alternative else (np.zeros(0, int), [])
    if keys.alternative:
        rows["item"] = pd.Categorical.from_codes(codes, names)
    chosen = _chosen(situations, keys.chosen, codes, names) if keys.chosen else np.zeros(len(table), bool)
    column, settled = keys.available, {}
    if column is None and (guess := table.first_of(*usual_names(keys))):
        is_right = is_availability(situations, guess, [guess], chosen[:, None], len(table) / situations.count)
        column, settled = (guess, {}) if is_right else (None, {"available": ""})
    available = situations.flags(column) if column else np.ones(len(table), np.bool_)
    situations.reject(chosen & ~available, column, UNAVAILABLE)
    situations.reject(situations.first_rows[situations.total(available) == 0], column, "nothing is available")
    values = {
        name: situations.cells(name, may_be_text, available)
        for name, may_be_text in columns_in(terms_of(keys.features, table.first_of)).items()
        if not (name == keys.alternative and may_be_text)
    }
    rows |= {"amount": chosen, "line": table.lines}
    sample = situations.sample(situations.of_row, rows, values, available)
    sample.settled.update(settled)
    return sample


def _chosen(situations: Situations, column: str, codes: Indices, names: list[str]) -> Flags:
    table, first = situations.table, situations.first_rows
    # The column may name the choice on every row. A column of marks differs within a situation.
    cells = table.integers(column)
    cells = table.labels(column)[0] if cells is None else cells
    is_shared = names and (cells == cells[first][situations.of_row]).mean() > 0.9
    named = codes_in(table, column, names) if is_shared else np.full(1, -1)
    if (named >= 0).any() and (named == named[first][situations.of_row]).all():
        chosen = named == codes
    else:
        chosen = situations.flags(column, situations.numbers(column, needed=False))
    counts = situations.total(chosen)
    kept = " among those that `where` keeps" if situations.keys.where else ""
    situations.reject(first[counts == 0], column, f"this situation has no chosen row{kept}")
    if counts.max() > 1:
        (marked,) = chosen.nonzero()
        again = np.delete(marked, np.unique(situations.of_row[marked], return_index=True)[1])
        cause = "this situation has more than one chosen row"
        if not situations.keys.person and (person := grouping(situations, chosen, situations.of_row)):
            advice = f"The ids start again for each '{person}', so add --person {shlex.quote(person)}"
            raise table.error(int(again.min()), column, f"{cause}. {advice}")
        situations.reject(again, column, cause)
    return chosen


def grouping(situations: Situations, chosen: Flags, within: Indices) -> str | None:
    """An unused column that splits the groups `within` into situations, each with one chosen row."""
    table, used = situations.table, set(map(folded, situations.keys.columns()))
    for column in (name for name in table.header if name and folded(name) not in used):
        try:
            codes, names = table.labels(column)
        except InputError:
            continue
        groups = pd.factorize(within * len(names) + codes)[0]
        if "" not in names and (np.bincount(groups, chosen) == 1).all():
            return column
    return None


def usual_names(keys: LogKeys) -> list[str]:
    """For a column that says what was on offer. Left unread, it would offer what nobody could choose."""
    used = " ".join(keys.columns()).casefold().split()
    return [name for name in ("available", "availability", "avail", "av") if name not in used]


def is_availability(
    situations: Situations, guess: str, columns: list[str], chosen: Flags, size: float
) -> bool:
    """Whether the data bear a guess out: the columns hold flags, and what they rule out is not chosen.

    A few such choices are faults in the log, to be named as such. `chosen` has a column for each of
    `columns`, and `size` is the mean number of options.
    """
    try:
        flags = np.column_stack([situations.table.numbers(column) for column in columns])
    except InputError:
        flags = np.full(1, 2.0)
    is_off, given = flags == 0, flags[~np.isnan(flags)]
    if not len(given) or not np.isin(given, (0, 1)).all():
        cause = "it holds more than 0 and 1"
    elif (is_off & chosen).sum() > 0.1 * is_off.sum() / size:
        cause = "alternatives were chosen where it is 0"
    else:
        situations.notes.append(f"Took '{guess}' to say which alternatives were available")
        situations.guessed["available"] = guess
        return True
    situations.notes.append(f"Did not take '{guess}' to say which alternatives were available: {cause}")
    return False
