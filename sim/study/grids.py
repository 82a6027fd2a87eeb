"""The values to try for each learner that a scenario asks to have tuned."""

from collections.abc import Mapping
from math import prod
from typing import Any

from pydantic import ValidationError

from sim.core.errors import InputError
from sim.engine.plan import LearnerPlan, Plan
from sim.learners.base import LEARNERS
from sim.learners.ladder import around
from sim.scenario.load import blame
from sim.scenario.picks import MOST_LEARNERS

Grid = dict[str, list[Any]]


def grids_of(plan: Plan) -> dict[str, Grid]:
    """By the learner's name. One that has nothing to tune has none."""
    grids = {}
    for index, learner in enumerate(plan.learners):
        with blame(plan.scenario, "learners", index):
            asked = learner.pick.tune
            if grid := _usual_grid(learner) if asked is True else asked:
                _require_tunable(plan, learner)
                grids[learner.name] = grid
            if (count := sum(prod(map(len, each.values())) for each in grids.values())) >= MOST_LEARNERS:
                raise InputError(
                    f"that makes {count:,} candidates to try, and the most is {MOST_LEARNERS - 1}; "
                    "list fewer values, as in step: {tune: [0.1, 1]}"
                )
    return grids


def _require_tunable(plan: Plan, learner: LearnerPlan) -> None:
    if not plan.source.has_objective:
        raise InputError("a log has no other seeds to tune on; sweep the key on a log that you set aside")
    if plan.operator and plan.operator.uses == learner.name:
        raise InputError(
            "the operator uses this learner, so each value would make another world; "
            "sweep the key, and compare the outcomes"
        )


def _usual_grid(learner: LearnerPlan) -> Grid:
    """Keys that the scenario sets are held at their values."""
    declared = getattr(getattr(learner.method, "wrapped", learner.method), "tuning", None)
    grid = declared(learner.setting) if callable(declared) else declared
    if grid is None:
        grid = {} if learner.pick.kind in LEARNERS.built_in else _around_defaults(learner)
    if not (isinstance(grid, Mapping) and all(hasattr(tried, "__len__") for tried in grid.values())):
        raise InputError(f'{learner.pick.short_kind}.tuning must be like {{"step": [0.1, 1]}}')
    return {key: list(tried) for key, tried in grid.items() if key not in learner.params.model_fields_set}


def _around_defaults(learner: LearnerPlan) -> Grid:
    """Beside a real number, a whole one is more likely a size or a seed than a rate, and is left alone."""
    keys = learner.params.model_dump(by_alias=True)
    fields = {field.alias or name: field for name, field in learner.method.Params.model_fields.items()}
    positive = {
        key: float(value) if fields[key].annotation is float else value
        for key, value in keys.items()
        if isinstance(value, int | float) and not isinstance(value, bool) and value > 0
    }
    real = {key: value for key, value in positive.items() if isinstance(value, float)}
    grid = {
        key: [each for each in _ladder(value) if _accepts(learner, keys | {key: each})]
        for key, value in (real or positive).items()
    }
    if not grid:
        raise InputError(
            f"{learner.pick.short_kind} has no key whose default is a positive number, so name the "
            'values to try, as in step: {tune: [0.1, 1]}, or give the class tuning = {"step": [0.1, 1]}'
        )
    return grid


def _ladder(value: float) -> list[float]:
    """Around an int, whole values are ints too, since the class may count with them."""
    steps = [int(each) if isinstance(value, int) and each.is_integer() else each for each in around(value)]
    return list(dict.fromkeys([value, *steps]))


def _accepts(learner: LearnerPlan, keys: dict[str, Any]) -> bool:
    try:
        learner.method.Params.model_validate(keys)
    except ValidationError:
        return False
    return True
