"""A study: the runs that a scenario asks for, all checked before the first begins."""

import warnings
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from sim.core.code import packed
from sim.core.errors import InputError
from sim.core.plugins import is_file_kind, with_imports
from sim.engine.engine import Engine
from sim.engine.plan import Plan
from sim.engine.record import Record
from sim.scenario.document import Document
from sim.scenario.load import Source, open_document, resolved
from sim.scenario.overrides import with_value
from sim.scenario.sweep import Point, at_point, describe, point_at, points_of
from sim.study.grids import Grid, grids_of
from sim.study.inputs import digest_of, files_named_in


class Run(NamedTuple):
    point: int
    replication: int


class Study:
    """Plans each sweep point once, which reads its files and loads any code of the user's."""

    def __init__(
        self, document: Document, extras: Mapping[str, Any] | None = None, points: list[Point] | None = None
    ) -> None:
        self.document = document
        self.extras = dict(extras or {})  # What study.json says of it besides.
        self.points = points or points_of(document)
        self.name = self.points[0].scenario.name or "study"
        self.runs = [
            Run(index, replication)
            for index, point in enumerate(self.points)
            for replication in range(point.scenario.replications)
        ]
        self.rounds: list[int] = []  # Those expected in one run of each point.
        self.rows: list[tuple[list[str], list[str]]] = []  # Each point's agents and learners.
        self.kinds: set[type] = set()  # The classes that its runs use.
        self.inputs: list[list[Path]] = []  # The files that each point reads.
        self.uses: list[str | None] = []  # Whose belief each point's operator reads.
        self.grids: list[dict[str, Grid]] = []  # What each point has yet to tune.
        self.tuning_notes: list[list[str]] = [[] for _ in self.points]
        self._chosen: list[dict[str, dict[str, Any]]] = [{} for _ in self.points]
        self._bundle = cache(with_imports)
        self._packed: tuple[int, bytes] | None = None
        self._first: Engine | None = None
        self._cautions: dict[str, None] = {}
        self.notes = list(
            dict.fromkeys(note for index in range(len(self.points)) for note in self._plan(index))
        )
        self.digests = {path: digest_of(path) for paths in self.inputs for path in paths}

    @property
    def learners(self) -> list[str]:
        return list(dict.fromkeys(name for _, learners in self.rows for name in learners))

    def _plan(self, index: int) -> list[str]:
        point = self.points[index]
        with at_point(point):
            simulation = Engine(point.scenario)
            self.grids.append(grids_of(simulation.plan))
        plan = simulation.plan
        self._first = self._first or simulation
        self.uses.append(plan.operator.uses if plan.operator else None)
        self.rounds.append(simulation.rounds_expected)
        self.rows.append(([agent.name for agent in plan.agents], [learner.name for learner in plan.learners]))
        self.kinds |= {type(plan.world), *(learner.method for learner in plan.learners)}
        self.kinds |= {agent.behaviour[0] for agent in plan.agents}
        self.kinds |= {type(plan.operator.operator)} if plan.operator else set()
        self._cautions |= dict.fromkeys(plan.cautions)
        files = [*point.files.values(), *_files_of_own_kinds(plan, point.document.folder)]
        self.inputs.append([each for path in dict.fromkeys(files) for each in self._bundle(path)])
        return plan.notes

    def entries(self, point: int) -> dict[str, dict[str, Any]]:
        """A point's learners as the scenario gives them, but each with its name."""
        names = self.rows[point][1]
        given = self.points[point].document.values.get("learners") or names
        listed = [given] if isinstance(given, str | type | Mapping) else given
        return {
            name: {**(entry if isinstance(entry, Mapping) else {"kind": entry}), "name": name}
            for name, entry in zip(names, listed, strict=True)
        }

    def watched_by(self, point: int, learners: list[dict[str, Any]]) -> dict[str, Any]:
        """The keys that give a point other learners, and leave its world as it is."""
        uses, entries = self.uses[point], self.entries(point)
        if uses in entries and all(entry["name"] != uses for entry in learners):
            learners = [*learners, entries[uses]]
        return {"learners": learners} | ({"operator.uses": uses} if uses else {})

    def with_only(self, names: tuple[str, ...], points: set[int]) -> Self:
        """For an executor: the study in which those points run no more learners than these need."""
        return self._with({at: [self.entries(at)[name] for name in names] for at in points})

    def with_choices(self, chosen: list[dict[str, dict[str, Any]]], notes: list[list[str]]) -> Self:
        """The study once it is tuned. Each point has the keys chosen for each learner, and its notes."""
        study = self._with(
            {
                at: [entry | keys.get(name, {}) | {"tune": None} for name, entry in self.entries(at).items()]
                for at, keys in enumerate(chosen)
                if keys
            }
        )
        study._chosen, study.tuning_notes, study.grids = chosen, notes, [{} for _ in chosen]
        return study

    def _with(self, learners: Mapping[int, list[dict[str, Any]]]) -> Self:
        study = copy(self)
        study.points, study._first, study._packed = list(self.points), None, None
        for at, entries in learners.items():
            changed = with_keys(self.points[at], self.watched_by(at, entries))
            study.points[at] = replace(changed, files=self.points[at].files)
        return study

    def tuned(self, point: int, learner: str) -> str | None:
        """What was chosen for a learner, in words."""
        chosen = self._chosen[point].get(learner)
        if chosen is None:
            return None
        return describe({key: "default" if value is None else value for key, value in chosen.items()})

    def with_tuned(self, point: int, record: Record) -> Record:
        rows = [row | {"tuned": self.tuned(point, row["learner"])} for row in record.summary]
        return replace(record, summary=rows)

    def warned(self) -> Self:
        """For callers in Python, who see no notes: a warning of each thing that is left out."""
        for note in self._cautions:
            warnings.warn(note, stacklevel=3)
        return self

    def require_unchanged(self, point: int) -> None:
        for path in self.inputs[point]:
            if digest_of(path) != self.digests[path]:
                raise InputError(
                    f"{path} changed while the study ran. Any runs saved so far used it as it was"
                )

    def packed(self, point: int) -> bytes:
        """A point's document for a worker. Runs come point by point, so only the last is kept."""
        if not self._packed or self._packed[0] != point:
            try:
                self._packed = point, packed(self.points[point].document)
            except Exception as error:
                raise InputError(
                    f"cannot send the scenario to a worker: {error}. Make such a thing inside the class "
                    "that uses it, or run without workers"
                ) from error
        return self._packed[1]

    def simulation(self, run: Run) -> Engine:
        if run == (0, 0) and self._first:
            planned, self._first = self._first, None
            return planned
        return Engine(self.points[run.point].scenario, run.replication)


def with_keys(point: Point, keys: Mapping[str, Any]) -> Point:
    document = point.document
    for key, value in keys.items():
        document = with_value(document, key, value, document.where((key,)), from_file=True)
    return point_at(document, point.values)


def _files_of_own_kinds(plan: Plan, folder: Path) -> Iterator[Path]:
    """A user's class opens its files itself, so any of its keys that names one counts."""
    scenario = plan.scenario
    uses: list[Any] = [(scenario.world, [plan.world.params, *(changes for _, changes in plan.events)])]
    uses += [(group.behaviour, [group.behaviour.load(scenario._context)[1]]) for group in scenario.agents]
    uses += [(learner.pick, [learner.params]) for learner in plan.learners]
    uses += [(scenario.operator, [plan.operator.operator.params])] if plan.operator else []
    for pick, keys in uses:
        if pick.kind not in pick.registry.built_in:
            beside = [Path(str(pick.kind).rpartition(":")[0]).parent] if is_file_kind(pick.kind) else []
            yield from files_named_in(resolved(keys), [Path.cwd(), folder, *beside])


def document_of(source: Source, overrides: Mapping[str, Any] | None = None) -> Document:
    document = open_document(source)
    for key, value in (overrides or {}).items():
        document = with_value(document, key, value, "overrides")
    return document
