"""A study: the runs that a scenario asks for, all checked before the first begins."""

import warnings
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from sim.engine.engine import Engine
from sim.scenario.document import Document
from sim.scenario.load import Source, open_document
from sim.scenario.overrides import with_value
from sim.scenario.sweep import at_point, points_of
from sim.study.inputs import with_imports


class Run(NamedTuple):
    point: int
    replication: int


class Study:
    """Plans each sweep point once, which reads its files and loads any code of the user's."""

    def __init__(self, document: Document, extras: Mapping[str, Any] | None = None) -> None:
        self.document = document
        self.extras = dict(extras or {})  # What study.json says of it besides.
        self.points = points_of(document)
        self.name = self.points[0].scenario.name or "study"
        self.runs = [
            Run(index, replication)
            for index, point in enumerate(self.points)
            for replication in range(point.scenario.replications)
        ]
        self.rounds: list[int] = []  # Those expected in one run of each point.
        self.rows: list[tuple[list[str], list[str]]] = []  # Each point's agents and learners.
        self.kinds: set[type] = set()  # The classes that its runs use.
        self._first: Engine | None = None
        self._too_late: dict[str, None] = {}
        self.notes = list(
            dict.fromkeys(note for index in range(len(self.points)) for note in self._plan(index))
        )

    @cached_property
    def inputs(self) -> list[list[Path]]:
        """The files that each point reads."""
        bundle = cache(with_imports)
        return [[each for path in point.files.values() for each in bundle(path)] for point in self.points]

    @property
    def learners(self) -> list[str]:
        return list(dict.fromkeys(name for _, learners in self.rows for name in learners))

    def _plan(self, index: int) -> list[str]:
        point = self.points[index]
        with at_point(point):
            simulation = Engine(point.scenario)
        plan = simulation.plan
        self._first = self._first or simulation
        self.rounds.append(simulation.rounds_expected)
        self.rows.append(([agent.name for agent in plan.agents], [learner.name for learner in plan.learners]))
        self.kinds |= {type(plan.world), *(learner.method for learner in plan.learners)}
        self.kinds |= {agent.behaviour[0] for agent in plan.agents}
        self._too_late |= dict.fromkeys(plan.too_late)
        return plan.notes

    def warned(self) -> Self:
        """For callers in Python, who see no notes: a warning of each thing that will not happen."""
        for note in self._too_late:
            warnings.warn(note, stacklevel=3)
        return self

    def simulation(self, run: Run) -> Engine:
        if run == (0, 0) and self._first:
            planned, self._first = self._first, None
            return planned
        return Engine(self.points[run.point].scenario, run.replication)


def document_of(source: Source, overrides: Mapping[str, Any] | None = None) -> Document:
    document = open_document(source)
    for key, value in (overrides or {}).items():
        document = with_value(document, key, value, "overrides")
    return document
