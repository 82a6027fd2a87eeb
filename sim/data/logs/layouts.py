"""Choice tables, long or wide, brought to one shape: a row for each option of each situation."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from sim.core import limits
from sim.core.arrays import Flags, Indices, Matrix
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.base import Situations
from sim.data.logs.keys import LogKeys
from sim.data.readers.sheets import folded
from sim.data.readers.tables import Table

AVAILABILITY = ("available", "availability", "avail", "av")
UNAVAILABLE = "the chosen alternative is not available"


@dataclass
class Options:
    situation: Indices
    alternative: Indices  # Into `names`.
    names: list[str]
    features: Matrix
    available: Flags
    chosen: Flags


def plain(name: str) -> str:
    """What tells alternatives apart: every sign and mark, but not letter case, nor a code saved as 2.0."""
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", " ".join(name.casefold().split()))


def _spelt_as(name: str, values: dict[str, list[str]]) -> str:
    """The one value that part of a column's name stands for, as swiss_metro does for Swiss Metro."""
    alike = values.get(folded(name), [])
    return alike[0] if len(alike) == 1 and plain(alike[0]) != plain(name) else name


def _codes(table: Table, column: str, known: list[str]) -> Indices:
    """Each cell's position among the `known` names, or −1."""
    codes, names = table.labels(column)
    positions = {plain(name): position for position, name in enumerate(known)}
    return np.array([positions.get(plain(name), -1) for name in names])[codes]


def _spellings(names: list[str]) -> list[str]:
    """Each alternative once, as first spelt."""
    first: dict[str, str] = {}
    for name in filter(None, names):
        first.setdefault(plain(name), name)
    return list(first.values())


def distinct(situations: Situations, column: str) -> tuple[Indices, list[str]]:
    """A code for each row's alternative, and their names."""
    spelt, spellings = situations.table.labels(column)
    names = _spellings(spellings)
    codes = _codes(situations.table, column, names)
    situations.reject(codes < 0, column, "the cell is empty")
    situations.table.require_one_spelling(column)
    if len(spellings) > len(names) and situations.keys.constants:
        pairs = situations.of_row * (len(names) + 1) + codes
        _, firsts, alike = np.unique(pairs, return_index=True, return_inverse=True)
        cause = "this situation has two alternatives whose names differ only in letter case or spacing"
        situations.reject(spelt != spelt[firsts][alike], column, cause)
    return codes, names


def long_options(situations: Situations, keys: LogKeys) -> Options:
    table, column = situations.table, str(keys.chosen)
    codes, names = (
        distinct(situations, keys.alternative) if keys.alternative else (np.zeros(len(table), int), [])
    )
    available = situations.flags(keys.available) if keys.available else np.ones(len(table), np.bool_)
    named = _codes(table, column, names)
    # The column may name the choice on every row. A column of marks differs within a situation.
    if (named >= 0).any() and (named == named[situations.first_rows][situations.of_row]).all():
        chosen = named == codes
    else:
        chosen = situations.flags(column, situations.numbers(column, needed=False))
    counts = situations.total(chosen)
    situations.reject(situations.first_rows[counts == 0], column, "this situation has no chosen row")
    (marked,) = chosen.nonzero()
    again = np.delete(marked, np.unique(situations.of_row[marked], return_index=True)[1])
    situations.reject(again, column, "this situation has more than one chosen row")
    situations.reject(chosen & ~available, keys.available, UNAVAILABLE)
    features = np.empty((len(table), len(keys.features)))
    for index, name in enumerate(keys.features):
        features[:, index] = situations.numbers(name, available)
    return Options(situations.of_row, codes, names, features, available, chosen)


def usual_availability(table: Table, keys: LogKeys) -> str | None:
    """A column that plainly says what was on offer. Left unread, it would offer what nobody could choose."""
    names = [name for name in AVAILABILITY if name not in map(folded, keys.columns())]
    if keys.form == "long":
        return table.first_of(*names)
    return next((name for name in names if _matching(table, name)), None)


def _matching(table: Table, feature: str) -> dict[str, str]:
    """The columns such as price.X and X_price, by their X. A feature may show where X goes, with {}."""
    if "{}" in feature:
        patterns = ["(.+)".join(map(re.escape, feature.split("{}", 1)))]
    else:
        name = re.escape(feature)
        patterns = [rf"{name}[-_.: ](.+)", rf"(.+)[-_.: ]{name}", rf"{name}(\d+)"]
    matches = (
        [re.fullmatch(pattern, column, re.IGNORECASE) for column in table.header] for pattern in patterns
    )
    return max(({match[1]: match[0] for match in found if match} for found in matches), key=len)


def _columns_of(table: Table, feature: str) -> dict[str, str]:
    if columns := _matching(table, feature):
        return columns
    advice = did_you_mean(feature, filter(None, re.split(r"[-_.: ]", " ".join(table.header))))
    if table.first_of(feature):
        advice = "If each alternative has a row of its own, name the `situation` column."
    raise InputError(f"{table.source}: there are no columns such as {feature}_X or X_{feature}. {advice}")


def _alternatives(situations: Situations, keys: LogKeys, named: list[str]) -> tuple[list[str], Indices]:
    """The alternatives, as listed or as `named` by the columns, and the one taken in each row."""
    table, column = situations.table, str(keys.chosen)
    by_code = keys.alternatives or {name: name for name in _spellings(named or table.labels(column)[1])}
    names, taken = list(by_code.values()), _codes(table, column, list(by_code))
    if len(_spellings(names)) < len(names):
        raise InputError(f"`alternatives` lists one of {', '.join(names)} twice")
    if 8 * len(table) * len(names) * (len(keys.features) + 2) > limits.DATA_FILE_BYTES:
        raise InputError(f"{table.source}: {len(names):,} alternatives are too many for so long a table")

    def unknown(row: int) -> str:
        return f"'{table.words(column)[row]:.60}' is none of {', '.join(by_code):.200}"

    if (taken < 0).all():
        advice = "Say what each code means, with `alternatives` (--alternatives 1=bus,2=car)"
        raise table.error(0, column, f"{unknown(0)}. {advice}")
    situations.reject(taken < 0, column, unknown)
    mentions = Counter(map(plain, named))
    for position, name in enumerate([] if keys.alternatives else names):
        if mentions[plain(name)] == 1 and position not in taken:  # As price_paid is, beside price_a.
            raise InputError(
                f"{table.source}: '{name}' has one column and is never chosen, so it may be no alternative. "
                "List them, with `alternatives` (--alternatives)"
            )
    return names, taken


def _by_alternative(
    table: Table, keys: LogKeys, found: dict[str, dict[str, str]]
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """The column of each feature and alternative, and the alternative that each of those columns names."""
    values: dict[str, list[str]] = {}
    for value in _spellings(list((keys.alternatives or {}).values()) or table.labels(str(keys.chosen))[1]):
        values.setdefault(folded(value), []).append(value)
    columns: dict[tuple[str, str], str] = {}
    named = []
    for stem in found:
        for part, column in found[stem].items():
            named.append(name := _spelt_as(part, values))
            if (other := columns.setdefault((stem, plain(name)), column)) != column:
                raise InputError(f"{table.source}: both '{other}' and '{column}' give {name}'s {stem}")
    return columns, named


def wide_options(situations: Situations, keys: LogKeys) -> Options:
    table = situations.table
    found = {name: _columns_of(table, name) for name in [*keys.features, *filter(None, [keys.available])]}
    columns, named = _by_alternative(table, keys, found)
    names, taken = _alternatives(situations, keys, named)
    available = np.ones((len(table), len(names)), np.bool_)
    features = np.zeros((*available.shape, len(keys.features)))
    for position, name in enumerate(names):
        if keys.available and (column := columns.get((keys.available, plain(name)))):
            available[:, position] = situations.flags(column)
            situations.reject((taken == position) & ~available[:, position], column, UNAVAILABLE)
        for index, feature in enumerate(keys.features):
            if column := columns.get((feature, plain(name))):
                features[:, position, index] = situations.numbers(column, available[:, position])
            elif not keys.absent_is_zero:
                raise InputError(
                    f"{table.source}: there is no '{feature}' column for '{name}', "
                    f"only {', '.join(found[feature].values())}. "
                    "List the `alternatives`, or set `absent_is_zero` (--absent-is-zero)"
                )
    situation, alternative = np.divmod(np.arange(available.size), len(names))
    rows = features.reshape(available.size, -1)
    return Options(situation, alternative, names, rows, available.ravel(), alternative == taken[situation])
