"""What every form of log shares: rows grouped into situations, checked, and put in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError
from sim.data.logs.keys import LogKeys
from sim.data.readers.tables import Table
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Ball, Domain
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets


class Situations:
    """The rows of a table by situation. Situations are numbered as they first appear."""

    def __init__(self, table: Table, keys: LogKeys) -> None:
        self.table, self.keys = table, keys
        self.of_row = self._filled(keys.situation)[0] if keys.situation else np.arange(len(table))
        if keys.person:
            self._persons, self._names = self._filled(keys.person)
            self.of_row = self._by_person(self.of_row)
        self.first_rows: Indices = np.unique(self.of_row, return_index=True)[1]
        self.count = len(self.first_rows)
        self.valid = np.ones(self.count, np.bool_)
        self._first_skipped: InputError | None = None
        if keys.person:
            self.shared(self._persons.astype(float), keys.person)
        self._times = self.shared(table.times(keys.time), keys.time) if keys.time else None

    def _filled(self, column: str) -> tuple[Indices, list[str]]:
        """A row that belongs nowhere cannot be skipped, since its situation would go on without it."""
        codes, names = self.table.labels(column)
        if "" in names:
            raise self.table.error(int((codes == names.index("")).argmax()), column, "the cell is empty")
        return codes, names

    def _by_person(self, ids: Indices) -> Indices:
        """Surveys often number each person's tasks from 1. A few stray rows, though, are misspelt names."""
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
        if not self.keys.skip_invalid:
            raise InputError(f"{error}. To leave such situations out, set `skip_invalid` (--skip-invalid)")
        self.valid[self.of_row[wrong]] = False
        self._first_skipped = self._first_skipped or error

    def numbers(self, column: str, needed: Flags | bool = True) -> Vector:
        """A column's numbers, with zero for the empty cells that are allowed."""
        values = self.table.numbers(column)
        self.reject(np.isnan(values) & needed, column, "the value is missing")
        return np.nan_to_num(values)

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
        self.reject(
            given & (values != each[self.of_row]),
            column,
            "this differs from an earlier row of the same situation",
        )
        return np.nan_to_num(each)

    def kept(self) -> Indices:
        """The valid situations, in the order of time or else of the file."""
        (kept,) = self.valid.nonzero()
        if not len(kept):
            raise InputError(f"no situation is valid; for one, {self._first_skipped}")
        return kept if self._times is None else kept[np.argsort(self._times[kept], kind="stable")]

    def times(self, kept: Indices) -> Vector | None:
        return None if self._times is None else self._times[kept] - min(0, self._times[kept[0]])

    def people(self, kept: Indices) -> np.ndarray | None:
        if not self.keys.person:
            return None
        return np.array(self._names, object)[self._persons[self.first_rows[kept]]]

    def notes(self) -> list[str]:
        skipped = self.count - self.valid.sum()
        return [f"Skipped {skipped:,} of {self.count:,} situations; for one, {self._first_skipped}"] * bool(
            skipped
        )


class Recording(ABC):
    """A log's rounds, read once and shared by every run that replays them."""

    names: list[str]
    domain: Domain = Ball()
    prior: Prior | None = None
    units: Vector | None = None
    rows_per_round = 1

    def __init__(self, situations: Situations) -> None:
        """A subclass calls this once it has rejected all that it will."""
        self.kept = situations.kept()
        self.count = len(self.kept)
        self.times, self.people = situations.times(self.kept), situations.people(self.kept)
        self.notes = situations.notes()
        self._round_of = np.full(situations.count, -1)
        self._round_of[self.kept] = np.arange(self.count)

    def _group(self, situation_of_row: Indices, wanted: Flags) -> tuple[Indices, Indices]:
        """The wanted rows of the kept situations, round by round, and the round of each. Sets `starts`."""
        rounds = self._round_of[situation_of_row]
        (rows,) = (wanted & (rounds >= 0)).nonzero()
        rows = rows[np.argsort(rounds[rows], kind="stable")]
        self.starts = rounds[rows].searchsorted(np.arange(self.count + 1))
        return rows, rounds[rows]

    def _rows_of(self, rounds: Indices) -> tuple[Indices, Indices]:
        """The grouped rows of some rounds, and for each its round's position among them."""
        sizes = self.starts[rounds + 1] - self.starts[rounds]
        owners = np.arange(len(rounds)).repeat(sizes)
        return np.arange(len(owners)) + (self.starts[rounds] + sizes - sizes.cumsum())[owners], owners

    @abstractmethod
    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> ActionSets:
        """The sets of some rounds. On a network, `closed` flags the links that events have closed."""

    @abstractmethod
    def choices(self, rounds: Indices, closed: Any) -> Matrix: ...

    @abstractmethod
    def blind_spots(self) -> BlindSpots: ...
