"""The vertices next to one of a linear program, from its basis, with no further solve."""

import numpy as np

from sim.core.arrays import Flags, Matrix, Vector
from sim.core.kernels import ROUNDING, kernel

LARGEST_TABLEAU = 2**20  # It is dense.


def adjacent_vertices(matrix: Matrix, bounds: Matrix, vertex: Vector, basic: Flags) -> Matrix:
    """Where each edge of the basis ends. `bounds` and `basic` run over the rows and then the columns.

    An edge with no end gives some point along it. One with no length, at a degenerate vertex, gives none.
    """
    rows = len(matrix)
    system = np.hstack([-np.eye(rows), matrix])
    edges = np.zeros((len(vertex), len(basic)))
    edges[:, ~basic] = np.eye(len(vertex))
    edges[:, basic] = -np.linalg.solve(system[:, basic], system[:, ~basic]).T
    values, sizes = np.append(matrix @ vertex, vertex), np.append(abs(matrix) @ abs(vertex), abs(vertex))
    room = np.array([values - bounds[0], bounds[1] - values])
    room[room <= ROUNDING * sizes] = 0.0
    ends = vertex + _steps(edges, room, max(sizes.max(), 1.0))[:, rows:]
    ends[abs(ends) <= ROUNDING * abs(vertex)] = 0.0  # Or one vertex could pass for two.
    return ends.clip(*bounds[:, rows:])


@kernel
def _steps(edges: Matrix, room: Matrix, endless: float) -> Matrix:
    """The ratio test, both ways along each edge. `room` is how far each value may fall, and rise."""
    steps, count = np.zeros((2 * len(edges), edges.shape[1])), 0
    for edge in edges:
        dust = 1e-11 * np.abs(edge).max()
        for sign in (1.0, -1.0):
            length = np.inf
            for i, rate in enumerate(edge):
                if abs(rate) > dust:
                    length = min(length, room[int(sign * rate > 0), i] / abs(rate))
            if length > 0:
                for i, rate in enumerate(edge):
                    steps[count, i] = (
                        sign * rate * (length if length < np.inf else endless) * (abs(rate) > dust)
                    )
                count += 1
    return steps[:count]
