"""Sets whose objective is a matrix: its product with the round's context weighs a plain set's actions.

An action is (the plain action) ⊗ (the context), and the matrix is flattened by rows to match.
"""

from functools import cached_property

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import differs, inlined, kernel
from sim.sets.base import ActionSets, Cuts, Query


class Contextual(ActionSets):
    """Round t is that of `plain`, seen with `contexts[t]`."""

    def __init__(self, plain: ActionSets, contexts: Matrix) -> None:
        super().__init__(len(contexts), plain.dim * contexts.shape[1])
        self.plain = plain
        self.contexts = contexts

    def weights(self, objectives: Matrix, rounds: Indices) -> Matrix:
        """The plain objective in each of `rounds`."""
        return _weights(self.contexts, objectives, rounds)

    def plain_actions(self, actions: Matrix, rounds: Indices) -> Matrix:
        return _plain_actions(self.contexts, actions, rounds)

    def solve(self, objectives: Matrix, rounds: Indices) -> Matrix:
        return _lifted(self.contexts, self.plain.solve(self.weights(objectives, rounds), rounds), rounds)

    def scan(self, query: Query, start: int, stop: int) -> int:
        """In stretches that double, so that little is solved past a departure."""
        objectives, rounds, chosen, actions = query
        length = 2 if len(chosen) else stop
        while start < stop:
            rows = slice(start, min(start + length, stop))
            actions[rows] = self.solve(objectives[rows] if len(objectives) > 1 else objectives, rounds[rows])
            if len(chosen) and (row := _first_departure(actions, chosen, start, rows.stop)) < rows.stop:
                return row
            start, length = rows.stop, 2 * length
        return stop

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        plain = self.plain.solve_with_errors(self.weights(objectives, rounds), rounds, level, rng)
        return _lifted(self.contexts, plain, rounds)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        return self._lifted_cuts(self.plain.facets(rounds, self.plain_actions(chosen, rounds)), rounds)

    def neighbours(self, rounds: Indices, chosen: Matrix, objectives: Matrix, most: int) -> Cuts | None:
        actions, weights = self.plain_actions(chosen, rounds), self.weights(objectives, rounds)
        return self._lifted_cuts(self.plain.neighbours(rounds, actions, weights, most), rounds)

    def _lifted_cuts(self, listed: Cuts | None, rounds: Indices) -> Cuts | None:
        if listed is None:
            return None
        cuts, owners = listed
        if self._has_blanks:
            telling = self.contexts[rounds[owners]].any(axis=1)
            cuts, owners = cuts[telling], owners[telling]
        return _lifted(self.contexts, cuts, rounds[owners]), owners

    @cached_property
    def _has_blanks(self) -> bool:
        return not self.contexts.any(axis=1).all()

    def forced(self) -> Flags:
        return self.plain.forced() | ~self.contexts.any(axis=1)

    def unserved(self) -> Flags:
        return self.plain.unserved()


@inlined
def weigh(objective: Vector, contexts: Matrix, index: int, weights: Vector) -> None:
    """Write the matrix times a round's context to `weights`."""
    width = contexts.shape[1]
    for i in range(len(weights)):
        total = 0.0
        for j in range(width):
            total += objective[i * width + j] * contexts[index, j]
        weights[i] = total


@inlined
def lift(plain: Vector, contexts: Matrix, index: int, action: Vector) -> None:
    """Write a plain action ⊗ a round's context to `action`."""
    width = contexts.shape[1]
    for i in range(len(plain)):
        amount = plain[i]
        for j in range(width):
            action[i * width + j] = amount * contexts[index, j]


@kernel
def _weights(contexts: Matrix, objectives: Matrix, rounds: Indices) -> Matrix:
    weights = np.empty((len(rounds), objectives.shape[1] // contexts.shape[1]))
    for row, index in enumerate(rounds):
        weigh(objectives[row % len(objectives)], contexts, index, weights[row])
    return weights


@kernel
def _lifted(contexts: Matrix, plain: Matrix, rounds: Indices) -> Matrix:
    actions = np.empty((len(rounds), plain.shape[1] * contexts.shape[1]))
    for row, index in enumerate(rounds):
        lift(plain[row], contexts, index, actions[row])
    return actions


@kernel
def _plain_actions(contexts: Matrix, actions: Matrix, rounds: Indices) -> Matrix:
    """By the last feature that is not zero. That is exact where it is the constant 1."""
    width = contexts.shape[1]
    plain = np.zeros((len(rounds), actions.shape[1] // width))
    for row, index in enumerate(rounds):
        for j in range(width - 1, -1, -1):
            if contexts[index, j] != 0:
                for i in range(plain.shape[1]):
                    plain[row, i] = actions[row, i * width + j] / contexts[index, j]
                break
    return plain


@kernel
def _first_departure(actions: Matrix, chosen: Matrix, start: int, stop: int) -> int:
    for row in range(start, stop):
        if differs(actions[row], chosen[row]):
            return row
    return stop
