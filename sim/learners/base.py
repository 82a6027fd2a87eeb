"""What every learner is, and the one loop that feeds it rounds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import sqrt
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sim.core import params
from sim.core.arrays import Matrix, Vector, as_vector
from sim.core.errors import InputError, RunError
from sim.core.kernels import ROUNDING, differs, dot, vector_kernel
from sim.core.kinds import Registry
from sim.core.state import stored
from sim.geometry.domains import Ball, Domain
from sim.geometry.prior import Prior
from sim.learners.saving.writing import save_learner
from sim.sets.base import ActionSet, ActionSets, Oracle, as_action_set


@stored("setting", version=2)
@dataclass(frozen=True)
class Setting:
    """All that a learner is told before the first round."""

    dim: int
    domain: Domain
    diameter: float | None = None  # K, a bound on the diameter of every action set.
    horizon: int | None = None  # T, the number of rounds.
    seed: int = 0
    prior: Prior | None = None


@dataclass(frozen=True)
class Confidence:
    """How sure a learner is: 95% intervals for the coordinates of c*/‖c*‖, and how the agent errs."""

    lower: Vector
    upper: Vector
    noise: float  # On the scale of the `perturbed` behaviour's level.
    outliers: float  # The share of choices that look unrelated to the objective.
    draw: Callable[[int], Matrix] = field(
        repr=False
    )  # So many seeded draws of c*/units, at the estimate's scale.


@dataclass
class Mistakes:
    """The rounds of a block in which a learner's recommendation x̂ was not the agent's choice x."""

    recommended: Matrix  # Room for every round of the block; the rows of mistakes hold x̂.
    rounds: list[int] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)  # ⟨ĉ, x̂ − x⟩
    reached: int = 0  # The round in hand, to name if it fails.


@stored("learner", "setting", "params", "dim", "domain", "diameter", "rounds", "restarts", "estimate")
class Learner:
    """Holds an `estimate` of the objective, and improves it from observed choices.

    A subclass sets up in `start`, and learns in `update`, from the gradient of each mistake. One that
    needs the whole action set overrides `learn` instead, and may set `every_round`.
    """

    class Params(params.Params):
        """A subclass declares its own keys here."""

    every_round: ClassVar[bool] = False  # Whether rounds that it predicted rightly teach it too.
    default_domain: ClassVar[Domain] = Ball()
    domains: ClassVar[tuple[str, ...]] = ("ball", "box", "simplex")  # Those that it can work on.
    only_dim: ClassVar[int | None] = None
    bound_on: ClassVar[str | None] = None  # The summary column that `bound` limits.
    bound_needs_optimal_agent: ClassVar[bool] = False
    bound_is_on_the_mean: ClassVar[bool] = False  # Then one run may exceed it.

    def __init__(self, setting: Setting, params: Any) -> None:
        self.setting = setting
        self.params = params
        self.dim = setting.dim
        self.domain = setting.domain
        self.diameter = setting.diameter or 0.0  # Without a given K, the largest ‖g‖ so far.
        self.rounds = 0  # During `learn`, this counts the present round.
        self.restarts = 0
        self.estimate = self.domain.centre(self.dim)
        self.start()
        self._check_estimate()

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        """Roughly the most bytes that one such learner holds."""
        return 64 * setting.dim

    def start(self) -> None:
        """Set up the method's state."""

    def update(self, gradient: Vector) -> None:
        """Learn from a mistake, given g = x̂ − x."""
        raise NotImplementedError(f"{type(self).__name__} must define update(gradient)")

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        """Learn from a round. With `every_round`, the gradient is zero where there was no mistake."""
        self.update(gradient)

    def meet(self, person: str | None) -> None:
        """Hear who chooses next, or None for no one in particular. Needs `every_round`."""

    def bound(self, rounds: Vector, variance: Vector) -> Vector | None:
        """The proven limit on `bound_on` after so many rounds with so much V_T, for c* in the domain.

        It is asked for only when K was given, and there is no delay, drift or averaging. The answer is
        None where an assumption of the method's own fails.
        """
        return None

    def confidence(self, units: Vector | None = None) -> Confidence | None:
        """The 95% intervals of c*/units, normalized, as `lower` and `upper`; and `noise` and `outliers`.

        It is None if the method cannot tell.
        """
        return None

    def draw(self, rng: np.random.Generator, count: int) -> Matrix:
        """Rows that are draws of c* from its belief. A method that has none gives copies of its estimate."""
        return np.tile(self.estimate, (count, 1))

    def predict(self) -> Vector:
        """The present estimate ĉ. Changes nothing."""
        return self.estimate.copy()

    def observe(self, offer: Oracle, action: ArrayLike) -> None:
        """Learn that the agent took `action` from `offer`."""
        taken = as_vector(action, self.dim, "the action")
        known = as_action_set(offer, self.dim)
        if differs(recommended := known.argmax(self.estimate), taken):
            self._absorb(known, known.unrounded(taken), recommended)
        else:
            self._agree(known, taken)

    def follow(self, sets: ActionSets, chosen: Matrix, start: int, stop: int, mistakes: Mistakes) -> None:
        """Predict and then observe each round from `start` to `stop`, noting the mistakes."""
        rounds, recommended = sets.rounds, mistakes.recommended
        while start < stop:
            mistakes.reached = start
            if self.every_round and sets.people is not None:
                self.meet(sets.people[start])
            query = (self.estimate[None], rounds, chosen, recommended)
            if self.every_round:
                sets.scan(query, start, start + 1)
                index = start
            else:
                index = sets.scan(query, start, stop)
                self.rounds += index - start
                if index == stop:
                    return
            mistakes.reached = index
            loss = self._absorb(ActionSet(sets, index), chosen[index], recommended[index])
            if loss is not None:
                mistakes.rounds.append(index)
                mistakes.losses.append(loss)
            start = index + 1

    def save(self, path: str | Path) -> None:
        """Write the learner to a file, from which `sim.load_learner` goes on."""
        save_learner(self, path)

    def _absorb(self, offer: ActionSet, action: Vector, recommended: Vector) -> float | None:
        """Learn from one round. Returns its suboptimality loss if it was a mistake."""
        if not differs(recommended, action):
            self._agree(offer, action)
            return None
        gradient, loss = self._judge(offer, action, recommended)
        self._learn(offer, action, gradient)
        return loss

    def _agree(self, offer: ActionSet, action: Vector) -> None:
        """Take a round that it predicted rightly."""
        if self.every_round:
            self._learn(offer, action, np.zeros(self.dim))
        else:
            self.rounds += 1

    def _judge(self, offer: ActionSet, action: Vector, recommended: Vector) -> tuple[Vector, float]:
        """The gradient and the suboptimality loss of a mistake. Refuses an action that is not in the set."""
        offer.vet(action)
        gradient = np.empty(self.dim)
        loss, length, size = _compare(self.estimate, recommended, action, gradient)
        if not length < np.inf:
            raise InputError("the action holds NaN or infinity")
        if loss < -1000 * ROUNDING * size:
            raise InputError(
                "the action is not in the set: it is better than the best action that the set offers. "
                "Check its sign: where the agent minimizes a cost, an action is minus the amount used"
            )
        if self.setting.diameter is None:
            self.diameter = max(self.diameter, length)
        return gradient, max(loss, 0.0)

    def _learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        self.rounds += 1
        self.learn(offer, action, gradient)
        self._check_estimate()

    def _check_estimate(self) -> None:
        self.estimate = as_vector(self.estimate, self.dim, "the learner's estimate")
        if not dot(self.estimate, self.estimate) < np.inf:
            raise RunError("the learner's estimate holds NaN or infinity")


@vector_kernel
def _compare(
    estimate: Vector, recommended: Vector, action: Vector, gradient: Vector
) -> tuple[float, float, float]:
    """Fill in g. Returns ⟨ĉ, g⟩, ‖g‖, and the size of the terms, against which to judge rounding."""
    loss = squared = size = 0.0
    for i in range(len(gradient)):
        gradient[i] = recommended[i] - action[i]
        loss += estimate[i] * gradient[i]
        squared += gradient[i] ** 2
        size += abs(estimate[i]) * (abs(recommended[i]) + abs(action[i]))
    return loss, sqrt(squared), size


LEARNERS = Registry("learner", Learner, "sim.learners")
