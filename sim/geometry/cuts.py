"""Cuts ⟨c, a⟩ ≥ 0: finding them with an oracle, and deciding whether any objective satisfies them all."""

from collections.abc import Callable

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import dot, kernel, vector_kernel

THINNEST = 1e-13  # A relative margin below this could be rounding error.

Solver = Callable[[Matrix, Indices], Matrix]  # Objectives and rounds to best actions, as `ActionSets.solve`.


@vector_kernel
def beaten(objectives: Matrix, chosen: Matrix, rivals: Matrix) -> Flags:
    """Where the rival is better by more than rounding, for one objective or one to a row."""
    flags = np.empty(len(chosen), np.bool_)
    for row in range(len(chosen)):
        objective, lead, size = objectives[row if len(objectives) > 1 else 0], 0.0, 0.0
        for i in range(len(objective)):
            lead += objective[i] * (rivals[row, i] - chosen[row, i])
            size += abs(objective[i]) * (abs(rivals[row, i]) + abs(chosen[row, i]))
        flags[row] = lead > THINNEST * size
    return flags


def separate(
    solve: Solver, rounds: Indices, chosen: Matrix, probes: Matrix, centre: Vector, steps: int
) -> tuple[Matrix, Indices]:
    """A cut for each row whose probe beats the choice, and the numbers of those rows.

    Each further step draws the probe back towards `centre` until its cut holds, and asks again.
    This ends at the facet through which the line from the centre to the probe leaves the normal cone.
    """
    cuts, found = np.empty_like(chosen), np.zeros(len(chosen), np.bool_)
    rows, probes = np.arange(len(chosen)), probes.copy()
    for _ in range(steps):
        asked = probes[rows]
        rivals = solve(asked, rounds[rows])
        lost = beaten(asked, chosen[rows], rivals)
        rows = rows[lost]
        cuts[rows], found[rows] = chosen[rows] - rivals[lost], True
        rows = rows[_draw_back(probes, cuts, rows, centre)]
        if not len(rows):
            break
    return cuts[found], found.nonzero()[0]


@kernel
def _draw_back(probes: Matrix, cuts: Matrix, rows: Indices, centre: Vector) -> Flags:
    """Returns which moved. The others have a cut that excludes the centre too."""
    moved = np.empty(len(rows), np.bool_)
    for position, row in enumerate(rows):
        near, far = dot(cuts[row], centre), dot(cuts[row], probes[row])
        moved[position] = near > 0 > far
        for i in range(len(centre)):
            probes[row, i] = centre[i] + 0.999 * near / (near - far) * (probes[row, i] - centre[i])
    return moved


@kernel
def fingerprints(cuts: Matrix) -> Vector:
    """One number for each unit cut, equal for those that differ only by rounding."""
    weights, prints = np.sin(np.arange(1.0, cuts.shape[1] + 1) ** 2), np.empty(len(cuts))
    for row in range(len(cuts)):
        prints[row] = np.rint(1e12 * dot(cuts[row], weights))
    return prints


class Interior:
    """The linear program that maximizes the least margin of some unit cuts, over a box."""

    def __init__(self, cuts: Matrix, low: float = -1.0, high: float = 1.0) -> None:
        import highspy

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
