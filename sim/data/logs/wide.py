"""A wide table of choices: a row for each situation, with columns such as price.bus and price.car."""

import re
import shlex
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.core import limits
from sim.core.arrays import Flags, Indices
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.design import columns_in, terms_of
from sim.data.logs.keys import LogKeys
from sim.data.logs.long import UNAVAILABLE, codes_in, grouping, is_availability, spellings, usual_names
from sim.data.logs.sample import Sample, plain
from sim.data.logs.situations import Situations
from sim.data.readers.sheets import folded
from sim.data.readers.tables import Table


def read_wide(situations: Situations, keys: LogKeys) -> Sample:
    """Without the key `chosen`, the options alone."""
    table = situations.table
    terms = terms_of(keys.features, lambda name: _matching(table, name) or table.first_of(name))
    wanted = {
        name: is_text for name, is_text in columns_in(terms).items() if name != keys.item_name or not is_text
    }
    found = _own_columns(situations, keys, list(wanted))
    columns, named = _by_alternative(table, keys, found)
    by_code, taken = _alternatives(situations, keys, named)
    names = list(by_code.values())
    settled: dict[str, Any] = {"alternatives": by_code}
    chosen = taken[:, None] == np.arange(len(names))
    flags = {name: column for (stem, name), column in columns.items() if stem == keys.available}
    if keys.available is None and (guess := _usual_availability(table, keys, names)):
        stem, flags = guess
        places = [list(map(plain, names)).index(name) for name in flags]
        if not is_availability(situations, stem, list(flags.values()), chosen[:, places], len(names)):
            flags, settled["available"] = {}, ""
    available = _available(situations, [flags.get(plain(name)) for name in names], chosen)
    values = {}
    for feature, may_be_text in wanted.items():
        sources = [columns.get((feature, plain(name))) if feature in found else feature for name in names]
        if None in sources and not keys.absent_is_zero:
            raise InputError(
                f"{table.source}: there is no '{feature}' column for '{names[sources.index(None)]}', only "
                f"{', '.join(found[feature].values())}. "
                "To take it for zero, set `absent_is_zero` (--absent-is-zero)"
            )
        values[feature] = _interleaved(situations, sources, may_be_text, available)
    owners, items = np.divmod(np.arange(available.size), len(names))
    rows = {
        "item": pd.Categorical.from_codes(items, names),
        "amount": chosen.ravel(),
        "line": table.lines[owners],
    }
    return replace(situations.sample(owners, rows, values, available.ravel()), settled=settled)


def _available(situations: Situations, columns: list[str | None], chosen: Flags) -> Flags:
    """An alternative with no column of flags always is."""
    available = np.ones(chosen.shape, np.bool_)
    for place, column in enumerate(columns):
        if column:
            available[:, place] = situations.flags(column)
            situations.reject(chosen[:, place] & ~available[:, place], column, UNAVAILABLE)
    situations.reject(available.sum(axis=1) == 0, None, "nothing is available")
    return available


def _interleaved(
    situations: Situations, sources: list[str | None], may_be_text: bool, available: Flags
) -> Any:
    """One column's cells for each alternative, situation by situation."""
    parts = [
        situations.cells(column, may_be_text, needed) if column else np.zeros(len(needed))
        for column, needed in zip(sources, available.T, strict=True)
    ]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.column_stack(parts).ravel()
    return pd.Categorical(np.column_stack([np.asarray(part).astype(str) for part in parts]).ravel())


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


def _own_columns(situations: Situations, keys: LogKeys, wanted: list[str]) -> dict[str, dict[str, str]]:
    """The columns of each name that has one for each alternative. Others, such as income, are shared."""
    table, found = situations.table, {}
    for name in [*wanted, *filter(None, [keys.available])]:
        columns, is_shared = _matching(table, name), table.first_of(name) and name != keys.available
        if len(columns) > bool(is_shared):
            found[name] = columns
        elif not is_shared:
            parts = {part for column in table.header for part in re.split(r"[-_.: ]|\d+$", column) if part}
            advice = did_you_mean(
                name, sorted(part for part in parts if _matching(table, part)) or table.header
            )
            raise InputError(f"{table.source}: there are no columns such as {name}_X or X_{name}. {advice}")
    if wanted and not found and keys.chosen and not keys.alternatives and set(keys.features) & set(wanted):
        column = grouping(situations, _marks(table, keys.chosen), np.zeros(len(table), np.int64))
        option = f" (--situation {shlex.quote(column)})" if column else ""
        raise InputError(
            f"{table.source}: there are no columns such as {wanted[0]}_X or X_{wanted[0]}. "
            f"If each alternative has a row of its own, name the `situation` column{option}"
        )
    return found


def _marks(table: Table, column: str) -> Flags:
    try:
        return table.numbers(column) == 1
    except InputError:
        return np.zeros(len(table), np.bool_)


def _usual_availability(table: Table, keys: LogKeys, names: list[str]) -> tuple[str, dict[str, str]] | None:
    """A usual name with its columns, of the alternatives that the rest of the table shows."""
    known = {folded(name): plain(name) for name in names}
    for stem in usual_names(keys):
        parts = _matching(table, stem).items()
        if own := {known[folded(part)]: column for part, column in parts if folded(part) in known}:
            return stem, own
    return None


def _spelt_as(name: str, values: dict[str, list[str]]) -> str:
    """The one value that part of a column's name stands for, as swiss_metro does for Swiss Metro."""
    alike = values.get(folded(name), [])
    return alike[0] if len(alike) == 1 and plain(alike[0]) != plain(name) else name


def _by_alternative(
    table: Table, keys: LogKeys, found: dict[str, dict[str, str]]
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """The column of each feature and alternative, and the alternative that each of those columns names."""
    values: dict[str, list[str]] = {}
    for value in spellings(list((keys.alternatives or {}).values()) or table.labels(str(keys.chosen))[1]):
        values.setdefault(folded(value), []).append(value)
    columns: dict[tuple[str, str], str] = {}
    named = []
    for stem in found:
        for part, column in found[stem].items():
            named.append(name := _spelt_as(part, values))
            if (other := columns.setdefault((stem, plain(name)), column)) != column:
                raise InputError(f"{table.source}: both '{other}' and '{column}' give {name}'s {stem}")
    return columns, named


def _alternatives(situations: Situations, keys: LogKeys, named: list[str]) -> tuple[dict[str, str], Indices]:
    """The alternatives by code, as listed or as `named` by the columns, and the one taken in each row."""
    table, column = situations.table, keys.chosen
    by_code = keys.alternatives or _codes_for(spellings(named), spellings(table.labels(str(column))[1]))
    names = list(by_code.values())
    if len(spellings(names)) < len(names):
        raise InputError(f"`alternatives` lists one of {', '.join(names)} twice")
    if 8 * len(table) * len(names) * (len(keys.features) + 2) > limits.DATA_FILE_BYTES:
        raise InputError(f"{table.source}: {len(names):,} alternatives are too many for so long a table")
    if not column:
        return by_code, np.full(len(table), -1)
    taken, mentions = codes_in(table, column, list(by_code)), Counter(map(plain, named))

    def unknown(row: int) -> str:
        return f"'{table.words(column)[row]:.60}' is none of {', '.join(by_code):.200}"

    if (taken < 0).all():
        usual = [name for name in names if mentions[plain(name)] == max(mentions.values(), default=0)]
        raise table.error(0, column, f"{unknown(0)}. {_ask_for_codes(table, column, usual or names)}")
    situations.reject(taken < 0, column, unknown)
    strays = [name for place, name in enumerate(names) if mentions[plain(name)] == 1 and place not in taken]
    if strays and not keys.alternatives:  # As price_paid is, beside price_a.
        others = _option({code: name for code, name in by_code.items() if name not in strays})
        raise InputError(
            f"{table.source}: '{strays[0]}' has one column and is never chosen, so it may be no alternative. "
            f"List them: {others} leaves it out, and {_option(by_code)} keeps it"
        )
    return by_code, taken


def _codes_for(names: list[str], values: list[str]) -> dict[str, str]:
    """A choice may be spelt as its alternative is, or with one word in front of all, as choice1 is for 1."""
    given, known = set(map(plain, values)), {plain(name): name for name in names}
    if given and not given & set(known):
        for word in sorted(min(given).removesuffix(name) for name in known):
            codes = {word + name: spelt for name, spelt in known.items()}
            if given <= set(codes) and not word[-1:].isdigit() and re.search(r"[^\W\d]", word):
                return codes
    return {name: name for name in names or values}


def _ask_for_codes(table: Table, column: str, names: list[str]) -> str:
    """Offers the commonest codes, in their order, for the alternatives in the order of their columns."""
    counts = Counter(map(plain, table.words(column)))
    common = [code for code, _ in counts.most_common() if code][: len(names)]
    codes = sorted(common, key=lambda code: (len(code) if code.isdigit() else 0, code))
    option = _option(dict(zip([*codes, *names[len(codes) :]], names, strict=True)))
    skipping = " --skip-invalid" if len(counts) > len(codes) else ""
    return f"Say what each code means, with `alternatives`. In the columns' order: {option}{skipping}"


def _option(by_code: dict[str, str]) -> str:
    entries = (name if code == name else f"{code}={name}" for code, name in by_code.items())
    return f"--alternatives {shlex.quote(','.join(entries))}"
