"""What every form of log shares: rows grouped into situations, checked, and put in order."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Indices, Vector
from sim.core.errors import InputError
from sim.core.wording import counted
from sim.data.logs.expressions import Expression
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample
from sim.data.readers.cells import MISSING
from sim.data.readers.tables import Table

DIFFERS = "this differs from an earlier row of the same situation"


def cells(table: Table, column: str, may_be_text: bool) -> Vector | pd.Categorical:
    """A column's numbers or, where that is allowed and it holds others too, its words."""
    try:
        return table.numbers(column)
    except InputError:
        if not may_be_text:
            raise
    codes, names = table.labels(column)
    words = pd.Series([None if name.lower() in MISSING else name for name in names])
    spelt = pd.Categorical(words.groupby(words.str.casefold()).transform("first"))
    return spelt.take(codes)


def _first_rows(codes: Indices) -> Indices:
    """Of each code, where codes are numbered as they first appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


class Situations:
    """The rows of a table by situation. Situations are numbered as they first appear."""

    def __init__(self, table: Table, keys: LogKeys, may_skip: bool = True) -> None:
        self.table, self.keys, self._may_skip = table, keys, may_skip
        self.notes = self._select(keys.where) if keys.where else []
        each_row = (np.arange(len(table)), pd.Index(table.lines))
        self.of_row, labels = self.ids(keys.situation) if keys.situation else each_row
        ids = self.of_row
        if keys.person:
            self._persons, self._names = self.ids(keys.person)
            self.of_row = self._by_person(self.of_row)
        self.first_rows = _first_rows(self.of_row)
        self.count = len(self.first_rows)
        self.valid = np.ones(self.count, np.bool_)
        self._first_skipped: InputError | None = None
        self.guessed: dict[str, str] = {}  # Keys that were not given, and that the table bore out.
        self.each: dict[str, Any] = {
            "label": labels[ids[self.first_rows]]
        }  # What is known of each situation.
        if keys.person:
            strays = self._persons != self._persons[self.first_rows][self.of_row]
            self.reject(strays, keys.person, DIFFERS)
            self.each["person"] = self._names[self._persons[self.first_rows]]
        if keys.time:
            self.each["time"] = self.shared(table.times(keys.time), keys.time)
        if keys.weight:
            self.each["weight"] = weights = self.shared(table.numbers(keys.weight), keys.weight)
            self.reject(self.first_rows[weights < 0], keys.weight, "a sampling weight cannot be negative")

    def _select(self, where: str) -> list[str]:
        table, condition, before = self.table, Expression(where), len(self.table)
        values = {name: cells(table, name, may_be_text) for name, may_be_text in condition.columns.items()}
        table.keep(np.nan_to_num(condition.evaluate(pd.DataFrame(values, range(before)))[:, 0]) != 0)
        if not len(table):
            raise InputError(f"{table.source}: no row has {where}")
        return [f"Kept {len(table):,} of {counted(before, 'row')}, where {where}"]

    def ids(self, column: str) -> tuple[Indices, pd.Index]:
        """A row that belongs nowhere cannot be skipped, since its situation would go on without it."""
        if (whole := self.table.integers(column)) is not None:
            codes, numbers = pd.factorize(whole)
            return codes, pd.Index(numbers)
        codes, names = self.table.labels(column)
        if "" in names:
            raise self.table.error(np.flatnonzero(codes == names.index("")), column, "the cell is empty")
        return codes, pd.Index(names)

    def _by_person(self, ids: Indices) -> Indices:
        """Surveys often number each person's tasks from 1. A few stray rows, though, are misspelt names."""
        if (self._persons == self._persons[_first_rows(ids)][ids]).all():
            return ids
        pairs = pd.factorize(ids * len(self._names) + self._persons)[0]
        sizes = np.bincount(pairs)[pairs]
        strays = (sizes == 1) & (np.bincount(ids)[ids] > 1)
        if pairs.max() + 1 >= 1.5 * (ids.max() + 1):
            return pairs
        return pd.factorize(np.where(np.isin(ids, ids[strays]), -1 - ids, pairs))[0]

    def total(self, values: Vector | Flags) -> Vector:
        return np.bincount(self.of_row, values, self.count).astype(float)

    def reject(self, rows: Flags | Indices, column: str | None, cause: str | Callable[[int], str]) -> None:
        """Stop at the first of these rows or, if the user asked for it, drop their situations."""
        wrong = rows.nonzero()[0] if rows.dtype == np.bool_ else rows
        if not len(wrong):
            return
        row = int(wrong.min())
        error = self.table.error(row, column, cause if isinstance(cause, str) else cause(row))
        self.valid[self.of_row[wrong]] = False
        if not self.keys.skip_invalid:
            advice = ". To leave such situations out, set `skip_invalid` (--skip-invalid)"
            raise InputError(f"{error}{advice if self._may_skip and self.valid.any() else ''}")
        self._first_skipped = self._first_skipped or error

    def numbers(self, column: str, needed: Flags | bool = True) -> Vector:
        """A column's numbers, with zero for the empty cells that are allowed."""
        return self.cells(column, False, needed)

    def cells(self, column: str, may_be_text: bool, needed: Flags | bool = True) -> Any:
        values = cells(self.table, column, may_be_text)
        if not (missing := pd.isna(values)).any():
            return values
        self.reject(missing & needed, column, "the value is missing")
        return np.nan_to_num(values) if isinstance(values, np.ndarray) else values

    def flags(self, column: str, values: Vector | None = None) -> Flags:
        values = self.numbers(column) if values is None else values
        self.reject(
            (values != 0) & (values != 1), column, lambda row: f"expected 0 or 1, not {values[row]:g}"
        )
        return values == 1

    def shared(self, values: Vector, column: str) -> Vector:
        """Each situation's value of a column that is filled in on one of its rows, or alike on several."""
        given, each = ~np.isnan(values), np.full(self.count, np.nan)
        situations, firsts = np.unique(self.of_row[given], return_index=True)
        each[situations] = values[given][firsts]
        self.reject(self.first_rows[np.isnan(each)], column, "the value is missing")
        self.reject(given & (values != each[self.of_row]), column, DIFFERS)
        return np.nan_to_num(each)

    def sample(
        self, owners: Indices, rows: dict[str, Any], values: dict[str, Any], wanted: Flags | bool = True
    ) -> Sample:
        """Of the valid situations, in the order of time or else of the file, with their `wanted` rows.

        `owners` gives the situation of each of the `rows` and the `values`.
        """
        (kept,) = (self.valid & (self.each.get("weight", 1) > 0)).nonzero()
        if not len(kept):
            cause = f"for one, {self._first_skipped}" if self._first_skipped else "none has any weight"
            raise InputError(f"no situation is valid; {cause}")
        if "time" in self.each:
            kept = kept[np.argsort(self.each["time"][kept], kind="stable")]
        places = np.full(self.count, -1)
        places[kept] = np.arange(len(kept))
        rounds = np.where(wanted, places[owners], -1)
        order: Any = slice(None)
        if rounds.min(initial=0) < 0 or (np.diff(rounds) < 0).any():
            order = np.argsort(rounds, kind="stable")[(rounds < 0).sum() :]
        sizes = np.bincount(rounds[order], minlength=len(kept))
        if skipped := self.count - self.valid.sum():
            self.notes.append(
                f"Skipped {skipped:,} of {self.count:,} situations; for one, {self._first_skipped}"
            )
        return Sample(
            pd.DataFrame(
                {name: each[kept] for name, each in self.each.items()} | {"size": sizes}, copy=False
            ),
            pd.DataFrame({name: each[order] for name, each in rows.items()}, copy=False),
            pd.DataFrame(
                {name: each[order] for name, each in values.items()}, range(sizes.sum()), copy=False
            ),
            notes=self.notes,
            kept=pd.Series(self.valid[self.of_row], self.table.lines),
            source=f"{self.table.source}, {self.table.place(0).split()[0]}",
        )
