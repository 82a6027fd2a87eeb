"""Every column of the summary, defined once. Curves, tables, figures and the dashboard read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf, isnan, pi
from typing import Literal

import numpy as np

from sim.core.arrays import Vector


@dataclass(frozen=True)
class Totals:
    """What the monitor has counted or measured after each of some rounds. NaN where it cannot know."""

    rounds: Vector
    forced: Vector  # The rounds with one option or none.
    mistakes: Vector
    regret: Vector
    gap: Vector  # Δ_T
    loss: Vector
    angle: Vector
    volume: Vector
    bound: Vector


@dataclass(frozen=True)
class Column:
    """One with a `formula` is in the curves too, and the summary has its last value."""

    kind: type
    meaning: str
    formula: Callable[[Totals], Vector] | None = None
    better: Literal["lower", "higher"] | None = None
    span: tuple[float, float] = (-inf, inf)  # The values that it can take.
    unit: str = ""
    summed: bool = False  # A sum over the served rounds, so that with none of them it says nothing.


def hit_rate(mistakes: Vector, contested: Vector) -> Vector:
    return 1 - mistakes / np.where(contested > 0, contested, np.nan)


_SIZE = (0, inf)
COLUMNS = {
    "replication": Column(int, "counted from 0"),
    "agent": Column(str, "who chose"),
    "learner": Column(str, "who watched"),
    "status": Column(str, "`done`, `interrupted` or `failed`; `running` in a simulation that is not over"),
    "rounds": Column(int, "the rounds that the agent had"),
    "regret": Column(
        float, "Σ ⟨c*, x − x̂⟩ = shortfall − Δ_T; negative when the learner beats the agent",
        lambda so_far: so_far.regret, "lower", summed=True,
    ),
    "shortfall": Column(
        float, "Σ (the best value − ⟨c*, x̂⟩); never negative; the column to rank by",
        lambda so_far: np.maximum(so_far.regret + so_far.gap, 0), "lower", _SIZE, summed=True,
    ),
    "surrogate_regret": Column(
        float, "regret + suboptimality loss",
        lambda so_far: so_far.regret + so_far.loss, "lower", summed=True,
    ),
    "suboptimality_loss": Column(
        float, "Σ ⟨ĉ, x̂ − x⟩; it needs no c*, but ĉ = 0 makes it zero, so do not rank by it",
        lambda so_far: so_far.loss, "lower", _SIZE, summed=True,
    ),
    "suboptimality": Column(
        float, "Δ_T = Σ (the best value − ⟨c*, x⟩), the agent's own shortfall",
        lambda so_far: so_far.gap, span=_SIZE, summed=True,
    ),
    "mistakes": Column(
        int, "the rounds with x̂ ≠ x", lambda so_far: so_far.mistakes.astype(np.int64), "lower", _SIZE
    ),
    "hit_rate": Column(
        float, "the share without a mistake, of the rounds with more than one option; it ranks on a log",
        lambda so_far: hit_rate(so_far.mistakes, so_far.rounds - so_far.forced), "higher", (0, 1),
    ),
    "angle": Column(
        float, "between ĉ and c* in radians, leaving out hidden directions",
        lambda so_far: so_far.angle, "lower", (0, pi), "radians",
    ),
    "log10_cone_volume": Column(
        float, "log₁₀ of the share of directions that explain every choice",
        lambda so_far: so_far.volume, span=(-inf, 0),
    ),
    "cone_kind": Column(str, "how the cone's volume was found"),
    "cone_empty_round": Column(int, "the round after which no objective explained every choice"),
    "bound": Column(float, "a proven limit", lambda so_far: so_far.bound, span=_SIZE),
    "bound_on": Column(str, "the column that `bound` limits"),
    "seconds": Column(
        float, "the wall-clock time in the learner, with any compiling; only this differs between reruns",
        better="lower", span=_SIZE,
    ),
    "cone_error": Column(float, "the standard error of the cone's volume, where it has one"),
    "hidden_directions": Column(int, "the number of directions along which no offered set varies"),
    "unserved": Column(int, "the rounds with no feasible action, such as trips with no route"),
    "capped": Column(int, "the rounds in which the agent's choice reached a program's `cap`"),
    "restarts": Column(int, "how often the learner started again"),
    "error": Column(str, "the cause of a failure"),
    "group": Column(str, "the entry of `agents` that the agent belongs to"),
    "operated_by": Column(str, "the operator, with the learner that it used or that it was told the truth"),
    "tuned": Column(str, "the values that tuning chose for the learner"),
}  # fmt: skip

# Counts of rounds that a figure leaves out or distorts. Their share stands beside it in every table.
CAVEATS = {
    "unserved": "had no feasible action, and add nothing to the figures",
    "capped": "were held back by `cap`, so the figures are those of the capped program",
}
_AMOUNTS = ("revenue", "stock", "stock_outs", "price", "flow", "toll", "travel_time")  # Never negative.


def column_called(name: str) -> Column:
    """A swept key's column, or a world's quantity, is a plain number."""
    return COLUMNS.get(name) or Column(float, name, span=_SIZE if name in _AMOUNTS else (-inf, inf))


def title_of(name: str, with_unit: bool = False) -> str:
    unit = column_called(name).unit
    return name.replace("_", " ") + (f" ({unit})" if with_unit and unit else "")


def headline(has_values: Callable[[str], bool]) -> str:
    """The column to rank by. A log has no c*, and so no shortfall."""
    return next(filter(has_values, ("shortfall", "hit_rate")), "shortfall")


def ranked(scores: Mapping[str, float], column: str) -> list[str]:
    """The names that have a score, best first. Ties keep their order."""
    names = (name for name, score in scores.items() if not isnan(score))
    return sorted(names, key=scores.__getitem__, reverse=column_called(column).better == "higher")
