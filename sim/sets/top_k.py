"""Sets that take k of the items. A tie goes to the larger index."""

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError
from sim.core.kernels import inlined, kernel, vector_kernel
from sim.core.state import stored
from sim.sets.base import ActionSet, ActionSets, Query, not_in_set, scan_with, whole_numbers
from sim.sets.contexts import Contextual, lift, weigh

MOST_LISTED = 10**6  # Numbers in a round's facets. Past this, callers ask the oracle for rivals.


class Subsets(ActionSets):
    """In every round, an action is the flags of the chosen items."""

    def __init__(self, items: int, choose: int, count: int) -> None:
        super().__init__(count, items)
        self.choose = choose
        self.swaps = choose * (items - choose)

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan(self.choose, query, start, stop)

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        return self.solve(objectives + rng.gumbel(0, level, (len(rounds), self.dim)), rounds)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        return None if self.swaps * self.dim > MOST_LISTED else _swaps(chosen, self.swaps)

    def forced(self) -> Flags:
        return np.full(self.count, self.swaps == 0)


class Selections(Contextual):
    """Subsets with contexts. A round takes less time than a call from Python, so its scan is one kernel."""

    plain: Subsets

    def __init__(self, items: int, choose: int, contexts: Matrix) -> None:
        super().__init__(Subsets(items, choose, len(contexts)), contexts)
        self._data = (contexts, choose, np.empty(items), np.empty(items))

    solve = ActionSets.solve

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan_in_context(self._data, query, start, stop)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        return None if self.plain.swaps * self.dim > MOST_LISTED else super().facets(rounds, chosen)


@stored("top k", "items", "choose", version=2, by_constructor=True)
class TopK(ActionSet):
    """The vectors of `items` flags in which exactly `choose` are one."""

    def __init__(self, items: int, choose: int) -> None:
        if not 1 <= choose <= items or choose % 1 or items % 1:
            raise InputError(f"cannot choose {choose} of {items} items")
        super().__init__(Subsets(int(items), int(choose), 1))
        self.items, self.choose = int(items), int(choose)

    def vet(self, action: Vector) -> None:
        flags = whole_numbers(action)
        if flags is None or flags.min() < 0 or flags.max() > 1 or flags.sum() != self.choose:
            raise not_in_set(f"it must hold {self.choose} ones, and otherwise zeros")


@inlined
def _best_items(choose: int, index: int, scores: Vector, is_new: bool, flags: Vector) -> None:
    threshold, ties = _largest(scores, choose), choose
    for item in range(len(scores)):
        ties -= scores[item] > threshold
    for item in range(len(scores) - 1, -1, -1):
        flags[item] = scores[item] > threshold
        if scores[item] == threshold and ties > 0:
            flags[item], ties = 1.0, ties - 1


@inlined
def _best_in_context(
    data: tuple[Matrix, int, Vector, Vector], index: int, objective: Vector, is_new: bool, action: Vector
) -> None:
    contexts, choose, scores, flags = data
    weigh(objective, contexts, index, scores)
    _best_items(choose, index, scores, True, flags)
    lift(flags, contexts, index, action)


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


@kernel
def _scan(choose: int, query: Query, start: int, stop: int) -> int:
    return scan_with(_best_items, choose, query, start, stop)


@vector_kernel
def _scan_in_context(data: tuple[Matrix, int, Vector, Vector], query: Query, start: int, stop: int) -> int:
    return scan_with(_best_in_context, data, query, start, stop)


@kernel
def _swaps(chosen: Matrix, swaps: int) -> tuple[Matrix, Indices]:
    rounds, items = chosen.shape
    cuts, owners, count = np.zeros((rounds * swaps, items)), np.empty(rounds * swaps, np.int64), 0
    for owner in range(rounds):
        for kept in range(items):
            for left in range(items):
                if chosen[owner, kept] != 0 and chosen[owner, left] == 0 and count < len(cuts):
                    cuts[count, kept], cuts[count, left], owners[count] = 1.0, -1.0, owner
                    count += 1
    return cuts[:count], owners[:count]
