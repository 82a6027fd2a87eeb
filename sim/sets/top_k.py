"""Sets that take k of the items. A tie goes to the larger index."""

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError
from sim.core.kernels import inlined, kernel, vector_kernel
from sim.sets.base import ActionSet, ActionSets, Query, not_in_set, scan_with, whole_numbers


class Selections(ActionSets):
    """An action is (the flags of the chosen items) ⊗ (the round's context), flattened by rows."""

    def __init__(self, items: int, choose: int, contexts: Matrix) -> None:
        super().__init__(len(contexts), items * contexts.shape[1])
        self.items = items
        self.choose = choose
        self.contexts = contexts
        self._data = (contexts, choose, np.empty(items))

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan(self._data, query, start, stop)

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        """Each item's error is put into its row of the objective, along the context."""
        contexts = self.contexts[rounds, None]
        errors = rng.gumbel(0, level, (len(rounds), self.items, 1))
        shifts = errors * contexts / (contexts**2).sum(axis=2, keepdims=True).clip(1e-300)
        return self.solve(objectives + shifts.reshape(len(rounds), -1), rounds)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        swaps = self.choose * (self.items - self.choose)
        if swaps * self.dim > 10**6:  # Too many to list; callers then ask the oracle for rivals.
            return None
        return _swaps(self.contexts, rounds, chosen, swaps)

    def forced(self) -> Flags:
        return (np.count_nonzero(self.contexts, axis=1) == 0) | (self.choose == self.items)


class TopK(ActionSet):
    """The vectors of `items` flags in which exactly `choose` are one."""

    def __init__(self, items: int, choose: int) -> None:
        if not 1 <= choose <= items or choose % 1 or items % 1:
            raise InputError(f"cannot choose {choose} of {items} items")
        super().__init__(Selections(int(items), int(choose), np.ones((1, 1))))
        self.choose = int(choose)

    def vet(self, action: Vector) -> None:
        flags = whole_numbers(action)
        if flags is None or flags.min() < 0 or flags.max() > 1 or flags.sum() != self.choose:
            raise not_in_set(f"it must hold {self.choose} ones, and otherwise zeros")


@inlined
def _best_items(
    data: tuple[Matrix, int, Vector], index: int, objective: Vector, is_new: bool, action: Vector
) -> None:
    contexts, choose, scores = data
    items, width = len(scores), contexts.shape[1]
    for item in range(items):
        score = 0.0
        for j in range(width):
            score += objective[item * width + j] * contexts[index, j]
        scores[item] = score
    threshold = _largest(scores, choose)
    ties = choose
    for item in range(items):
        ties -= scores[item] > threshold
    for item in range(items - 1, -1, -1):
        taken = scores[item] > threshold
        if scores[item] == threshold and ties > 0:
            taken, ties = True, ties - 1
        for j in range(width):
            action[item * width + j] = taken * contexts[index, j]


@kernel
def _largest(scores: Vector, rank: int) -> float:
    """The `rank`-th largest score, by bisection on the values: counting is branch-free and fast."""
    low, high = -np.inf, np.inf
    for pivot in scores:
        if low < pivot < high:
            at_least = 0
            for score in scores:
                at_least += score >= pivot
            if at_least >= rank:
                low = pivot
            else:
                high = pivot
    return low


@vector_kernel
def _scan(data: tuple[Matrix, int, Vector], query: Query, start: int, stop: int) -> int:
    return scan_with(_best_items, data, query, start, stop)


@kernel
def _swaps(contexts: Matrix, rounds: Indices, chosen: Matrix, swaps: int) -> tuple[Matrix, Indices]:
    width, dim = contexts.shape[1], chosen.shape[1]
    cuts, owners, count = np.zeros((len(rounds) * swaps, dim)), np.empty(len(rounds) * swaps, np.int64), 0
    for owner, index in enumerate(rounds):
        telling = np.argmax(np.abs(contexts[index]))
        for kept in range(0, dim, width):
            for left in range(0, dim, width):
                if (
                    chosen[owner, kept + telling] != 0
                    and chosen[owner, left + telling] == 0
                    and count < len(cuts)
                ):
                    for j in range(width):
                        cuts[count, kept + j] = contexts[index, j]
                        cuts[count, left + j] = -contexts[index, j]
                    owners[count] = owner
                    count += 1
    return cuts[:count], owners[:count]
