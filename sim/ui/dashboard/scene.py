"""The numbers that the dashboard shows: one run as it stands, and the means of those that have ended."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import cached_property
from math import nan, sqrt
from typing import Any

import numpy as np

from sim.core.arrays import Vector
from sim.engine.record import Columns, Record
from sim.metrics.columns import CAVEATS, headline, ranked
from sim.metrics.intervals import margin

CURVES_IN_MEAN = 24


class Scene:
    """A record, by learner. Its numbers are means over its agents; its estimates are the first agent's."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for row in record.summary:
            self.rows[row["learner"]].append(row)
        self.lead = headline(lambda column: any(row[column] is not None for row in record.summary))

    def mean(self, learner: str, column: str) -> float:
        """Agents that have had no round yet are left out."""
        begun = [row for row in self.rows[learner] if row["rounds"]] or self.rows[learner]
        values = [row[column] for row in begun]
        return nan if None in values else sum(values) / len(values)

    @cached_property
    def ranking(self) -> list[str]:
        """The learners that have not failed, best first."""
        scores = {
            name: self.mean(name, self.lead) for name, rows in self.rows.items() if not rows[0]["error"]
        }
        return ranked(scores, self.lead)

    @property
    def learners(self) -> list[str]:
        """Those of the ranking, in their own order."""
        return [name for name in self.rows if name in self.ranking]

    @cached_property
    def _curves(self) -> dict[str, list[Columns]]:
        return _by_learner(self.record.curves)

    def curve(self, learner: str, column: str) -> tuple[Vector, Vector]:
        parts = self._curves.get(learner, [])[:CURVES_IN_MEAN]
        return mean_curve([(part["round"], part[column]) for part in parts])

    @cached_property
    def volumes(self) -> tuple[Vector, Vector]:
        """The rounds at which the cone was measured, and its volume there."""
        rounds, volumes = self.curve(self.ranking[0], "log10_cone_volume")
        return rounds[np.isfinite(volumes)], volumes[np.isfinite(volumes)]

    @cached_property
    def estimates(self) -> dict[str, Columns]:
        return {name: parts[0] for name, parts in _by_learner(self.record.estimates).items()}


def agents_in(record: Record | None) -> list[str]:
    return list(dict.fromkeys(row["agent"] for row in record.summary)) if record else []


def of_agent(record: Record, agent: str) -> Record:
    def own(columns: Columns) -> Columns:
        rows = columns["agent"] == agent if columns else None
        return {key: column[rows] for key, column in columns.items()} if np.any(rows) else {}

    rows = [row for row in record.summary if row["agent"] == agent]
    return Record(rows, own(record.curves), own(record.estimates))


def _by_learner(columns: Columns) -> dict[str, list[Columns]]:
    """A table's stretches of rows, one for each agent."""
    parts = defaultdict(list)
    if columns:
        agents, learners = columns["agent"], columns["learner"]
        starts = np.append(True, (agents[1:] != agents[:-1]) | (learners[1:] != learners[:-1])).nonzero()[0]
        for start, end in zip(starts[:400], [*starts[1:401], len(agents)], strict=False):
            parts[learners[start]].append({key: column[start:end] for key, column in columns.items()})
    return parts


def mean_curve(curves: list[tuple[Vector, Vector]]) -> tuple[Vector, Vector]:
    """At the rounds of the shortest. A curve with no rounds yet is left out."""
    curves = [(x, y) for x, y in curves if len(x) and x[-1]]
    if not curves:
        return np.empty(0), np.empty(0)
    rounds = min((x for x, _ in curves), key=lambda x: x[-1])
    return rounds, np.mean([np.interp(rounds, x, y) for x, y in curves], axis=0)


@dataclass
class RunningMean:
    """Welford's recurrence."""

    count: int = 0
    mean: float = 0.0
    _squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        step = value - self.mean
        self.mean += step / self.count
        self._squares += step * (value - self.mean)

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return margin(sqrt(self._squares / (self.count - 1)), self.count) if self.count > 1 else nan


@dataclass
class Tally:
    """The ended runs of one sweep point."""

    means: dict[str, RunningMean] = field(default_factory=dict)
    latest: deque[Record] = field(default_factory=lambda: deque(maxlen=CURVES_IN_MEAN))
    runs: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # Of all rounds, and of those under each caveat.
    _curves: dict[str, tuple[Vector, Vector]] | None = None

    def add(self, scene: Scene) -> None:
        self.runs += 1
        self.latest.append(scene.record)
        self._curves = None
        for row in scene.record.summary:
            self.counts.update({name: row.get(name) or 0 for name in ("rounds", *CAVEATS)})
        for name in scene.ranking:
            if all(row["status"] == "done" for row in scene.rows[name]):
                self.means.setdefault(name, RunningMean()).add(scene.mean(name, scene.lead))

    def curves(self) -> dict[str, tuple[Vector, Vector]]:
        if self._curves is None:
            scenes = [Scene(record) for record in self.latest]
            self._curves = {
                name: mean_curve([each.curve(name, each.lead) for each in scenes]) for name in self.means
            }
        return self._curves
