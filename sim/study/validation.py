"""Checking a scenario as far as that can be done without running any code of the user's."""

import ast
from pathlib import Path
from typing import TypeVar

from sim.core import plugins
from sim.core.errors import InputError
from sim.engine.plan import Plan
from sim.engine.sources import Simulated
from sim.engine.timing import too_late
from sim.scenario.document import Document
from sim.scenario.picks import Pick
from sim.scenario.schema import Scenario, learner_names
from sim.scenario.sweep import Point, at_point, points_of

SomePick = TypeVar("SomePick", bound=Pick)


def validate(document: Document) -> tuple[list[Point], list[str]]:
    """The sweep's points, and notes on them. Built-in worlds read their files."""
    points, notes, unrun = points_of(document), [], []
    for point in points:
        scenario = point.scenario
        picks = [scenario.world, *(group.behaviour for group in scenario.agents), *(scenario.learners or [])]
        picks += [scenario.operator] if scenario.operator else []
        unrun += [str(pick.kind) for pick in picks if not _is_built_in(pick)]
        if _is_built_in(scenario.world):
            with at_point(point):
                notes += Plan(_with_stand_ins(scenario), 0).notes
        else:
            notes += too_late(
                scenario, scenario.rounds or (None if scenario.until else Simulated.default_rounds)
            )
    for kind in filter(plugins.is_file_kind, dict.fromkeys(unrun)):
        path = Path(kind.rpartition(":")[0])
        try:
            ast.parse(path.read_bytes(), path)
        except (SyntaxError, ValueError, OSError) as error:
            raise InputError(f"{path}: {error}") from None
    notes += [f"{kind} was not run, so its keys were not checked. `oilo check` tests it." for kind in unrun]
    return points, list(dict.fromkeys(notes))


def _is_built_in(pick: Pick) -> bool:
    return pick.kind in pick.registry.built_in


def _with_stand_ins(scenario: Scenario) -> Scenario:
    agents = [
        group.model_copy(update={"behaviour": _or(group.behaviour, "optimal")}) for group in scenario.agents
    ]
    picks = scenario.learners or []
    learners = [
        _or(pick, "ogd").model_copy(update={"name": name})
        for pick, name in zip(picks, learner_names(picks), strict=True)
    ]
    operator = scenario.operator if scenario.operator and _is_built_in(scenario.operator) else None
    return scenario.model_copy(update={"agents": agents, "learners": learners or None, "operator": operator})


def _or(pick: SomePick, stand_in: str) -> SomePick:
    return pick if _is_built_in(pick) else pick.model_copy(update={"kind": stand_in, "params": {}})
