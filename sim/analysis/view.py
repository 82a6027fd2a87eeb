"""A study's tables and their statistics: all that figures and reports read."""

from collections.abc import Callable
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Self

lazy from pandas import DataFrame

from sim.analysis.folder import Manifest
from sim.analysis.tables import Selection, Tables
from sim.core.errors import InputError
from sim.core.wording import null_text, printable
lazy from sim.analysis.remarks import on_lapses, on_tuning
lazy from sim.analysis.statistics import means, paired_differences


class ResultsView:
    """A study's tables, with statistics of them."""

    def __init__(self, tables: Tables, describe: Callable[[], Manifest], folder: Path | None = None) -> None:
        self.tables = tables
        self.folder = folder
        self._describe = describe

    @property
    def summary(self) -> DataFrame:
        """One row for each sweep point, replication, agent and learner."""
        return self.tables.summary

    @property
    def curves(self) -> DataFrame:
        """The running totals at a bounded number of rounds."""
        return self.tables.curves

    @property
    def estimates(self) -> DataFrame:
        """Each learner's last estimate beside the truth, a row for each coordinate."""
        return self.tables.estimates

    @property
    def world(self) -> DataFrame:
        """What the world recorded: a bounded time series for each quantity and item."""
        return self.tables.world

    @property
    def outcomes(self) -> DataFrame:
        """One row for each run: what it came to, such as a shop's profit, and who operated the world."""
        return self.tables.outcomes

    @property
    def events(self) -> DataFrame:
        """What happened, in words: the scenario's events, the world's own news and the operator's acts."""
        return self.tables.events

    @cached_property
    def study(self) -> Manifest:
        """What study.json holds: the resolved scenario, the versions and the hashes of the input."""
        return self._describe()

    @property
    def swept(self) -> list[str]:
        """The columns of the swept keys."""
        return list(self.tables.columns.values())

    def at(self, *points: int) -> Self:
        """The results of some sweep points, by their places in the sweep, counted from 0."""
        entries = self.study["points"]
        for point in points:
            if not isinstance(point, int) or not -len(entries) <= point < len(entries):
                raise InputError(f"there is no sweep point {point!r}; they run from 0 to {len(entries) - 1}")
        manifest = self.study | {"points": [entries[point] for point in points]}
        return type(self)(Selection(self.tables, list(points)), lambda: manifest, self.folder)

    def table(self, *columns: str) -> DataFrame:
        """For each sweep point and learner: each column's mean, and half the width of its 95% interval."""
        return means(self.summary, self.swept, columns)

    def differences(self, column: str = "shortfall", baseline: str | None = None) -> DataFrame:
        """Each learner minus the baseline, paired by replication. By default that is each point's best."""
        return paired_differences(self.summary, self.swept, column, baseline)

    def _shown(self) -> DataFrame:
        """A swept key that some points do not set stays empty there."""
        table, labels = self.table(), self.tables.labels
        for key, column in self.tables.columns.items():
            null = null_text(key) * all(key in point for point in labels)
            if table[column].isna().any():
                table[column] = table[column].astype(object).where(table[column].notna(), null)
        return table.fillna({"tuned": ""})

    def _remarks(self) -> list[str]:
        return list(map(printable, on_lapses(self.summary, self.swept) + on_tuning(self.study)))

    def _repr_html_(self) -> str:
        table = self._shown().to_html(index=False, na_rep="", float_format="{:.4g}".format)
        return "\n".join([table, *(f"<p>{escape(each)}</p>" for each in self._remarks())])

    def __repr__(self) -> str:
        table = self._shown().to_string(index=False, na_rep="", float_format="{:.4g}".format)
        return "\n".join([table, *self._remarks()])
