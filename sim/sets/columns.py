"""How the columns of a program become the coordinates of an action."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.core.arrays import Indices, Vector
from sim.core.kernels import ROUNDING


@dataclass(frozen=True)
class Coordinates:
    """One for each learned column. If any `known` coefficient is not zero, a last one holds ⟨known, x⟩.

    Its true weight is 1. It has one at all because choices show an objective only up to a factor.
    """

    learned: Indices
    known: Vector  # Over all columns, and zero at the learned ones.

    @cached_property
    def has_total(self) -> bool:
        return bool(self.known.any())

    @cached_property
    def helpers(self) -> Indices:
        return np.setdiff1d(np.arange(len(self.known)), self.learned)

    def amounts(self, solution: Vector) -> Vector:
        if not self.has_total:
            return solution[self.learned]
        total = self.known @ solution
        is_dust = abs(total) <= ROUNDING * (np.abs(self.known) @ np.abs(solution))
        return np.append(solution[self.learned], 0.0 if is_dust else total)

    def costs(self, objective: Vector) -> Vector:
        """The coefficient of each column."""
        costs = self.known * objective[-1]
        costs[self.learned] = objective[: len(self.learned)]
        return costs

    def scales(self, units: Vector) -> Vector:
        """The amount of each column that makes one unit of its coordinate."""
        return 1 / np.where((costs := np.abs(self.costs(1 / units))) > 0, costs, 1.0)
