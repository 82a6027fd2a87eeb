"""The records of many runs, joined into a study's tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from pandas import DataFrame

from sim.engine.record import SUMMARY_COLUMNS, Columns, Record
from sim.scenario.sweep import Label

WORLD_TABLES = ("world", "events", "outcomes")  # Release 0.1 wrote none of these.
TABLES = ("summary", "curves", "estimates", *WORLD_TABLES)
RUN_COLUMNS = ("replication", "operated_by", "status")  # In `outcomes`, these are no outcomes.
_WORLD_COLUMNS = {"replication": np.int64, "time": float, "quantity": object, "item": object, "value": float}
_EVENT_COLUMNS = {"replication": np.int64, "time": float, "text": object}


def swept_columns(labels: list[dict[str, Label]]) -> dict[str, str]:
    """The column of each swept key. Tables count `rounds` and `replications`, so those get a prefix."""
    keys = dict.fromkeys(key for point in labels for key in point)
    return {key: f"sweep.{key}" if key in (*SUMMARY_COLUMNS, "replications") else key for key in keys}


class Tables:
    """`records` pairs each run's record with the index of its sweep point, in the order of the rows."""

    def __init__(self, labels: list[dict[str, Label]], records: list[tuple[int, Record]]) -> None:
        self.labels = labels
        self.records = records
        self.columns = swept_columns(labels)

    @property
    def whole(self) -> Tables:
        """The tables that these are a part of."""
        return self

    def rows(self) -> list[dict[str, Any]]:
        return [
            {column: self.labels[point].get(key) for key, column in self.columns.items()} | row
            for point, record in self.records
            for row in record.summary
        ]

    @cached_property
    def summary(self) -> DataFrame:
        rows = [row for _, record in self.records for row in record.summary]
        columns: dict[str, Any] = {}
        for key, kind in SUMMARY_COLUMNS.items():
            values = [row.get(key) for row in rows]
            if kind is int and key != "replication":
                columns[key] = pd.array(values, "Int64")
            else:
                columns[key] = np.array(values, object if kind is str else kind)
        return self._frame([len(record.summary) for _, record in self.records], columns)

    @cached_property
    def curves(self) -> DataFrame:
        return self._joined([record.curves for _, record in self.records])

    @cached_property
    def estimates(self) -> DataFrame:
        return self._joined([record.estimates for _, record in self.records])

    @cached_property
    def world(self) -> DataFrame:
        table = self._timed([record.world for _, record in self.records], _WORLD_COLUMNS)
        table.loc[table["item"] == "", "item"] = None
        return table

    @cached_property
    def events(self) -> DataFrame:
        return self._timed([record.events for _, record in self.records], _EVENT_COLUMNS)

    @cached_property
    def outcomes(self) -> DataFrame:
        runs = [record for _, record in self.records]
        names = dict.fromkeys(name for run in runs for name in run.outcomes if name not in RUN_COLUMNS)
        columns = {"replication": np.array([run.summary[0]["replication"] for run in runs], np.int64)}
        columns |= {name: np.array([run.outcomes.get(name, [np.nan])[0] for run in runs]) for name in names}
        columns["operated_by"] = np.array([run.summary[0].get("operated_by") for run in runs], object)
        columns["status"] = np.array([_status(run) for run in runs], object)
        return self._frame([1] * len(runs), columns)

    def _timed(self, parts: list[Columns], kinds: dict[str, Any]) -> DataFrame:
        empty = {key: np.empty(0, kind) for key, kind in kinds.items()}
        columns = {
            key: np.concatenate([part.get(key, none) for part in (empty, *parts)])
            for key, none in empty.items()
        }
        return self._frame([len(part.get("time", ())) for part in parts], columns)

    def _joined(self, parts: list[Columns]) -> DataFrame:
        """A sweep over worlds gives some runs columns that others lack."""
        lengths = [len(part["agent"]) if part else 0 for part in parts]
        columns = {
            key: np.concatenate(
                [
                    part[key] if key in part else np.full(n, np.nan)
                    for part, n in zip(parts, lengths, strict=True)
                    if n
                ]
            )
            for key in dict.fromkeys(key for part in parts for key in part)
        }
        return self._frame(lengths, columns)

    def _frame(self, lengths: list[int], columns: dict[str, Any]) -> DataFrame:
        points = np.repeat(np.array([point for point, _ in self.records], np.int64), lengths)
        swept = {column: values[points] for column, values in self.points.items()}
        return pd.DataFrame(swept | columns, copy=False)

    @cached_property
    def points(self) -> Columns:
        """The swept columns, with a row for each sweep point."""
        return {
            column: _alike([point.get(key) for point in self.labels]) for key, column in self.columns.items()
        }


class Selection(Tables):
    """The rows of some sweep points and, if any are named, of some learners."""

    def __init__(self, whole: Tables, chosen: list[int], learners: Sequence[str] = ()) -> None:
        super().__init__([whole.labels[point] for point in chosen], [])
        self.columns = whole.columns
        self.points = {column: values[chosen] for column, values in whole.points.items()}
        self._whole, self._learners = whole, learners

    @property
    def whole(self) -> Tables:
        return self._whole.whole

    @cached_property
    def summary(self) -> DataFrame:
        return self._rows_of(self._whole.summary)

    @cached_property
    def curves(self) -> DataFrame:
        return self._rows_of(self._whole.curves)

    @cached_property
    def estimates(self) -> DataFrame:
        return self._rows_of(self._whole.estimates)

    @cached_property
    def world(self) -> DataFrame:
        return self._rows_of(self._whole.world)

    @cached_property
    def events(self) -> DataFrame:
        return self._rows_of(self._whole.events)

    @cached_property
    def outcomes(self) -> DataFrame:
        return self._rows_of(self._whole.outcomes)

    def _rows_of(self, table: DataFrame) -> DataFrame:
        if self._learners and "learner" in table:
            table = table[table["learner"].isin(self._learners)]
        if not self.points or table.empty:
            return table
        return table.merge(pd.DataFrame(self.points).astype(table.dtypes[list(self.points)]))


def _status(run: Record) -> str:
    """One learner's failure does not stop the world."""
    return next((row["status"] for row in run.summary if row["status"] != "failed"), "failed")


def as_grid(estimates: Any, key: str) -> np.ndarray:
    """One learner's values in the cells that `row` and `column` give them."""
    rows, columns = (np.asarray(estimates[axis], np.int64) for axis in ("row", "column"))
    grid = np.full((rows.max() + 1, columns.max() + 1), np.nan)
    grid[rows, columns] = estimates[key]
    return grid


def _alike(labels: list[Label]) -> np.ndarray:
    """One key's values in one type: numbers or flags if all are, or else text."""
    kinds = set(map(type, labels))
    if kinds <= {int, float, type(None)} and all(abs(label or 0) < 2**53 for label in labels):  # type: ignore[arg-type]
        return np.array(labels, np.int64 if kinds == {int} else float)
    if kinds == {bool}:
        return np.array(labels)
    return np.array([None if label is None else str(label) for label in labels], object)
