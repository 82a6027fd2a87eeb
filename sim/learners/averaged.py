"""`average: true`, for any learner."""

from math import sqrt

import numpy as np

from sim.core.arrays import Flags, Matrix, Vector, unit
from sim.core.kernels import differs, dot, kernel
from sim.core.state import stored
from sim.learners.base import Confidence, Learner, Mistakes
from sim.sets.base import NO_ROWS, ActionSet, ActionSets


@stored("averaged", "inner")
class Averaged(Learner):
    """Recommends by the running mean, with weights ∝ t, of another learner's unit estimates."""

    every_round = True

    def __init__(self, inner: Learner) -> None:
        super().__init__(inner.setting, inner.params)
        self.inner = inner
        self.estimate = unit(inner.estimate)

    def meet(self, person: str | None) -> None:
        self.inner.meet(person)

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        self.inner.observe(offer, action)
        self.restarts = self.inner.restarts
        self.estimate = _average(self.estimate, self.inner.estimate, self.rounds, np.empty((1, self.dim)))

    def follow(self, sets: ActionSets, chosen: Matrix, start: int, stop: int, mistakes: Mistakes) -> None:
        """The mean never affects the inner learner, so that one goes first, and one scan scores the means."""
        if self.inner.every_round:
            super().follow(sets, chosen, start, stop, mistakes)
            return
        inner, rounds, block = self.inner, sets.rounds, slice(start, stop)
        means, recommended, row = np.empty((stop - start, self.dim)), mistakes.recommended, start
        while row < stop:
            mistakes.reached = row
            index = sets.scan((inner.estimate[None], rounds, chosen, recommended), row, stop)
            inner.rounds += index - row
            self._advance(means[row - start : index - start])
            if index < stop:
                mistakes.reached = index
                inner._absorb(ActionSet(sets, index), chosen[index], recommended[index])
                self._advance(means[index - start :][:1])
            row = index + 1
        self.restarts = inner.restarts
        sets.scan((means, rounds[block], NO_ROWS, recommended[block]), 0, len(means))
        wrong, losses = _score(means, recommended[block], chosen[block])
        mistakes.rounds += rounds[block][wrong].tolist()
        mistakes.losses += losses[wrong].tolist()

    def _advance(self, means: Matrix) -> None:
        self.estimate = _average(self.estimate, self.inner.estimate, self.rounds + 1, means)
        self.rounds += len(means)

    def draw(self, rng: np.random.Generator, count: int) -> Matrix:
        return self.inner.draw(rng, count) if self.inner.confidence() else super().draw(rng, count)

    def confidence(self, units: Vector | None = None) -> Confidence | None:
        return self.inner.confidence(units)


@kernel
def _average(mean: Vector, estimate: Vector, first: int, before: Matrix) -> Vector:
    """The mean after rounds `first`, `first` + 1, ... of one estimate. Fills in the mean before each."""
    mean, direction = mean.copy(), estimate / (sqrt(dot(estimate, estimate)) or 1.0)
    for row in range(len(before)):
        weight = 2 / (first + row + 1)
        for i in range(len(mean)):
            before[row, i] = mean[i]
            mean[i] += weight * (direction[i] - mean[i])
    return mean


@kernel
def _score(means: Matrix, recommended: Matrix, chosen: Matrix) -> tuple[Flags, Vector]:
    wrong, losses = np.empty(len(means), np.bool_), np.zeros(len(means))
    for row in range(len(means)):
        wrong[row] = differs(recommended[row], chosen[row])
        if wrong[row]:
            losses[row] = max(0.0, dot(means[row], recommended[row] - chosen[row]))
    return wrong, losses
