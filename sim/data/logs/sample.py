"""A log once it has been read and checked: the one shape that every form of log is brought to."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Indices, Vector
from sim.core.errors import RowError


@dataclass(frozen=True)
class Sample:
    """Situations, each with its stretch of rows: the options, the shelf's products, or a route's links."""

    situations: pd.DataFrame  # `label` and `size`; and `person`, `weight` and `time`, if the log has them.
    rows: pd.DataFrame  # `item`, the `amount` of it that was chosen, and its `line` in the table.
    values: pd.DataFrame  # For each row, the columns that features are made of.
    notes: list[str] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)  # Keys that the table decided, for later tables.
    kept: pd.Series | None = None  # By line of the table: whether its situation is here.
    source: str = "the log, row"  # With its word for a line, as in "trips.csv, line".

    def __len__(self) -> int:
        return len(self.situations)

    @cached_property
    def starts(self) -> Indices:
        return np.append(0, self.situations["size"].to_numpy().cumsum())

    @cached_property
    def owners(self) -> Indices:
        """The situation of each row."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @cached_property
    def weights(self) -> Vector:
        """The sampling weights, with a mean of one."""
        given = self.situations["weight"].to_numpy() if "weight" in self.situations else np.ones(len(self))
        return given / given.mean()

    @cached_property
    def people(self) -> tuple[Indices | None, pd.Index]:
        """A code for who chose in each situation, and their names."""
        if "person" not in self.situations:
            return None, pd.Index([], name="person")
        codes, names = pd.factorize(self.situations["person"])
        return codes, pd.Index(names, name="person")

    def place(self, row: int) -> str:
        return f"{self.source} {self.rows['line'].iloc[row]}"

    def error(self, rows: Flags, cause: str) -> RowError:
        return RowError(f"{self.place(int(rows.argmax()))}: {cause}", self.rows["line"].to_numpy()[rows])

    def rows_of(self, situations: Indices) -> tuple[Indices, Indices]:
        """The rows of some situations, and for each row its situation's position among them."""
        sizes = self.starts[situations + 1] - self.starts[situations]
        owners = np.arange(len(situations)).repeat(sizes)
        return np.arange(len(owners)) + (self.starts[situations] + sizes - sizes.cumsum())[owners], owners

    def take(self, situations: Indices) -> Sample:
        rows = self.rows_of(situations)[0]
        parts = (self.situations.iloc[situations], self.rows.iloc[rows], self.values.iloc[rows])
        return self._with([part.reset_index(drop=True) for part in parts], self.notes)

    def followed_by(self, more: Sample) -> Sample:
        pairs = ((self.situations, more.situations), (self.rows, more.rows), (self.values, more.values))
        return self._with([_stacked(*pair) for pair in pairs], self.notes + more.notes)

    def fingerprints(self) -> np.ndarray:
        """Of each situation: its id, its chooser and its rows, in any order."""
        rows = pd.concat(
            [self.rows.drop(columns="line", errors="ignore"), self.values], axis=1, ignore_index=True
        )
        sums = pd.util.hash_pandas_object(self.situations, index=False).to_numpy().copy()
        np.add.at(sums, self.owners, pd.util.hash_pandas_object(rows, index=False).to_numpy())
        return sums

    def _with(self, tables: list[pd.DataFrame], notes: list[str]) -> Sample:
        situations, rows, values = tables
        return Sample(situations, rows, values, notes, self.settled, source=self.source)


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """A column that is text in either is text in both, and names keep their first spelling."""
    both = pd.concat([first, second], ignore_index=True)
    for column in first:
        if isinstance(first[column].dtype, pd.CategoricalDtype) and column not in ("person", "label"):
            codes, names = pd.factorize(both[column].astype(str))
            spelt: dict[str, str] = {}
            both[column] = pd.Categorical(np.array([spelt.setdefault(plain(n), n) for n in names])[codes])
        elif column in ("person", "label") and first[column].dtype != second[column].dtype:
            both[column] = both[column].astype(str)
    return both


def plain(name: str) -> str:
    """What tells alternatives apart: every sign and mark, but not letter case, nor a code saved as 2.0."""
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", " ".join(name.casefold().split()))


def positions(names: Any, known: Any) -> Indices:
    """Of each name among the `known` ones, or −1."""
    places = {plain(str(name)): place for place, name in enumerate(known)}
    codes, distinct = pd.factorize(pd.Series(names), use_na_sentinel=False)
    return np.array([places.get(plain(str(name)), -1) for name in distinct], np.int64)[codes]


def own_ids(names: Any) -> pd.Index:
    """Integers, unless that would change how one is written, as it would 010."""
    index = pd.Index(names)
    is_whole = index.dtype.kind != "i" and index.astype(str).str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return index.astype(str).astype(np.int64) if is_whole else index
