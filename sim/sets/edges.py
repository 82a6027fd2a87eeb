"""The vertices next to one of a linear program, from its basis, with no further solve."""

import numpy as np
lazy from scipy.linalg import qr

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
    ends = vertex + _steps(edges, *_room(matrix, bounds, vertex))[:, rows:]
    ends[abs(ends) <= ROUNDING * abs(vertex)] = 0.0  # Or one vertex could pass for two.
    return ends.clip(*bounds[:, rows:])


def basis_at(matrix: Matrix, bounds: Matrix, point: Vector) -> Flags:
    """A basis that holds as many as it can of the rows and columns that are off their bounds."""
    system = np.hstack([-np.eye(len(matrix)), matrix / abs(matrix).max(axis=1, keepdims=True).clip(1e-300)])
    is_free = _room(matrix, bounds, point)[0].all(axis=0)
    preference = np.where(is_free, 1e5, np.where(bounds[0] < bounds[1], 1.0, 1e-5))
    system *= preference / abs(system).max(axis=0, initial=1e-300)
    basic = np.zeros(len(preference), np.bool_)
    basic[qr(system, mode="r", pivoting=True, check_finite=False)[1][: len(matrix)]] = True
    return basic


def _room(matrix: Matrix, bounds: Matrix, point: Vector) -> tuple[Matrix, float]:
    """How far each row and column may fall, and rise; and the size of the largest."""
    values, sizes = np.append(matrix @ point, point), np.append(abs(matrix) @ abs(point), abs(point))
    room = np.array([values - bounds[0], bounds[1] - values])
    room[room <= ROUNDING * sizes] = 0.0
    return room, max(sizes.max(), 1.0)


@kernel
def _steps(edges: Matrix, room: Matrix, endless: float) -> Matrix:
    """The ratio test, both ways along each edge."""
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
