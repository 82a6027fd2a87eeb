"""Checking a scenario as far as that can be done without running any code of the user's."""

import ast
from dataclasses import replace
from pathlib import Path

from sim.core import plugins
from sim.core.errors import InputError
from sim.engine.sources import Simulated
from sim.engine.timing import too_late
from sim.operators.base import Operator
from sim.scenario.document import Document
from sim.scenario.picks import Pick
from sim.scenario.schema import learner_names
from sim.scenario.sweep import Point, points_of
from sim.study.study import Study
from sim.study.tuning import trial_points


def validate(document: Document) -> tuple[list[Point], list[str]]:
    """The sweep's points, and notes on them. Those with built-in worlds are planned as a run plans them."""
    points, notes, unrun = points_of(document), [], []
    for point in points:
        scenario = point.scenario
        picks = [scenario.world, *(group.behaviour for group in scenario.agents), *(scenario.learners or [])]
        picks += [scenario.operator] if scenario.operator else []
        unrun += [str(pick.kind) for pick in picks if not _is_built_in(pick)]
        if not _is_built_in(scenario.world):
            notes += too_late(
                scenario, scenario.rounds or (None if scenario.until else Simulated.default_rounds)
            )
    if plannable := [_with_stand_ins(point) for point in points if _is_built_in(point.scenario.world)]:
        study = Study(document, points=plannable)
        notes += study.notes
        if trials := trial_points(study):
            Study(document, points=list(map(_with_stand_ins, trials)))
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


class _IdleOperator(Operator):
    every = 1e12

    def act(self, time: float) -> None:
        pass


def _with_stand_ins(point: Point) -> Point:
    scenario = point.scenario
    agents = [
        group.model_copy(update={"behaviour": _or(group.behaviour, "optimal")}) for group in scenario.agents
    ]
    picks = scenario.learners or []
    learners = [
        _or(pick, "ogd").model_copy(update={"name": name})
        for pick, name in zip(picks, learner_names(picks), strict=True)
    ]
    operator = scenario.operator and _or(scenario.operator, _IdleOperator)
    changes = {"agents": agents, "learners": learners or None, "operator": operator}
    return replace(point, scenario=scenario.model_copy(update=changes))


def _or[SomePick: Pick](pick: SomePick, stand_in: str | type) -> SomePick:
    return pick if _is_built_in(pick) else pick.model_copy(update={"kind": stand_in, "params": {}})
