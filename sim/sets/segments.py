"""Sets of two opposite points, {v, −v}. A tie goes to v."""

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import dot, inlined, kernel
from sim.sets.base import ActionSets, Query, scan_with


class Segments(ActionSets):
    def __init__(self, ends: Matrix) -> None:
        super().__init__(*ends.shape)
        self.ends = ends
        self.option_counts = np.full(len(ends), 2)

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan(self.ends, query, start, stop)

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        ends = self.ends[rounds]
        leads = 2 * (objectives * ends).sum(axis=1) + rng.logistic(0, level, len(rounds))
        return np.where(leads[:, None] >= 0, ends, -ends)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices]:
        owners = np.flatnonzero(chosen.any(axis=1))
        return 2 * chosen[owners], owners

    def forced(self) -> Flags:
        forced = self.ends[:, 0] == 0  # The first coordinate settles nearly every round.
        forced[forced] = ~self.ends[forced].any(axis=1)
        return forced


@inlined
def _better_end(ends: Matrix, index: int, objective: Vector, is_new: bool, action: Vector) -> None:
    sign = 1.0 if dot(objective, ends[index]) >= 0 else -1.0
    for i in range(len(action)):
        action[i] = sign * ends[index, i]


@kernel
def _scan(ends: Matrix, query: Query, start: int, stop: int) -> int:
    return scan_with(_better_end, ends, query, start, stop)
