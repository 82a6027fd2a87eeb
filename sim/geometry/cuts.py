"""Cuts ⟨c, a⟩ ≥ 0: telling them apart, and deciding whether any objective satisfies them all."""

import numpy as np
lazy import highspy

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, kernel

THINNEST = 1e-13  # A relative margin below this could be rounding error.


@kernel
def fingerprints(cuts: Matrix) -> Vector:
    """One number for each unit cut, equal for those that differ only by rounding."""
    weights, prints = np.empty(cuts.shape[1]), np.empty(len(cuts))
    for i in range(len(weights)):
        weights[i] = np.sin((i + 1.0) ** 2)
    for row in range(len(cuts)):
        prints[row] = np.rint(1e12 * dot(cuts[row], weights))
    return prints


class Interior:
    """The linear program that maximizes the least margin of some unit cuts, over a box."""

    def __init__(self, cuts: Matrix, low: float = -1.0, high: float = 1.0) -> None:
        self.cuts, dim = cuts, cuts.shape[1]
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("primal_feasibility_tolerance", 1e-10)
        self._highs.setOptionValue("dual_feasibility_tolerance", 1e-10)
        self._highs.addVars(
            dim + 1, np.append(np.full(dim, low), -np.inf), np.append(np.full(dim, high), 1.0)
        )
        self._highs.changeColCost(dim, -1.0)
        self._count = 0

    def point(self, count: int | None = None) -> Vector | None:
        """A point strictly inside the first `count` cuts, or None if they leave no interior."""
        cuts = self.cuts[:count]
        if len(cuts) < self._count:
            self._highs.deleteRows(self._count - len(cuts), np.arange(len(cuts), self._count, dtype=np.int32))
        elif len(new := cuts[self._count :]):
            table = np.column_stack([new, np.full(len(new), -1.0)])
            rows, columns = table.nonzero()
            starts, floor = rows.searchsorted(np.arange(len(new))), np.zeros(len(new))
            self._highs.addRows(
                len(new), floor, floor + np.inf, len(rows), starts, columns, table[rows, columns]
            )
        self._count = len(cuts)
        self._highs.run()
        point = np.array(self._highs.getSolution().col_value[:-1])
        return point if (cuts @ point > 1000 * THINNEST * np.abs(point).max()).all() else None
