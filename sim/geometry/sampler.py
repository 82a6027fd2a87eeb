"""Uniform points in a convex body by hit-and-run, and the volume of a cone by subset simulation."""

from math import sqrt

import numpy as np

from sim.core.arrays import Flags, Matrix, Vector, unit
from sim.core.kernels import vector_kernel

ISLANDS = 8
CHAINS = 128  # On each island.
SWEEPS = 2  # Steps at each level, in units of the dimension.


def in_ball(rng: np.random.Generator, count: int, dim: int) -> Matrix:
    return unit(rng.standard_normal((count, dim))) * rng.random((count, 1)) ** (1 / dim)


def hit_and_run(
    points: Matrix, walls: Matrix, floors: Vector, radius: float, lines: Matrix, rng: np.random.Generator
) -> Matrix:
    """Move each point along each line in turn, to a uniform place on its chord of the body.

    The body is {x : walls·x ≥ floors, ‖x‖ ≤ radius}. A step costs O(walls + n), since each point
    carries its slacks with it.
    """
    columns = points.T.copy()
    slacks = walls @ columns - floors[:, None]
    _walk(columns, slacks, lines, lines @ walls.T, radius, rng.random((len(lines), len(points))))
    return columns.T.copy()


@vector_kernel
def _walk(
    points: Matrix, slacks: Matrix, lines: Matrix, rates: Matrix, radius: float, shares: Matrix
) -> None:
    """The points are columns, so that the inner loops run across them and use SIMD."""
    dim, count = points.shape
    back, ahead, move = np.empty(count), np.empty(count), np.zeros(count)
    for step in range(len(lines)):
        length = 0.0
        back[:], ahead[:] = 0.0, -(radius**2)
        for i in range(dim):
            part = lines[step, i]
            length += part**2
            for p in range(count):
                back[p] += points[i, p] * part
                ahead[p] += points[i, p] ** 2
        for p in range(count):
            root = sqrt(max(back[p] ** 2 - length * ahead[p], 0.0))
            back[p], ahead[p] = (root + back[p]) / length, (root - back[p]) / length
        for wall in range(len(slacks)):
            before, rate, slack = rates[step - 1, wall], rates[step, wall], slacks[wall]
            for p in range(count):
                slack[p] += before * move[p]
            if rate != 0:
                reach, pace = (back if rate > 0 else ahead), 1 / abs(rate)
                for p in range(count):
                    reach[p] = min(reach[p], slack[p] * pace)
        for p in range(count):
            chord = back[p] + ahead[p]
            move[p] = shares[step, p] * chord - back[p] if 0 < chord < np.inf else 0.0
        for i in range(dim):
            part = lines[step, i]
            for p in range(count):
                points[i, p] += move[p] * part


def sampled_log_share(
    cuts: Matrix, leading: Flags, inside: Vector, rng: np.random.Generator
) -> tuple[float, float]:
    """The log of the share of directions that satisfy every cut, and its standard error.

    Pull the `leading` cuts back along a direction `inside` the cone until they hold half of the points in
    the unit ball. Copy those, mix them, and push the cuts forward to halve them again, until the cuts are
    in place. Then do the same with any others that some point breaks, so that redundant cuts cost little.
    Islands never exchange points, so the spread of their answers gives the error.
    """
    walls = cuts / (cuts @ inside)[:, None]
    points, logs = in_ball(rng, ISLANDS * CHAINS, len(inside)), np.zeros(ISLANDS)
    placed, moving = np.zeros(len(cuts), np.bool_), leading
    while True:
        depths = (points @ walls[moving].T).min(axis=1, initial=0.0).reshape(ISLANDS, CHAINS)
        level = min(float(np.median(depths)), depths.max(axis=1).min())
        logs += np.log((depths >= level).mean(axis=1))
        if level == 0 and moving is not leading:
            break
        survivors = [np.resize(rng.permutation(np.flatnonzero(row >= level)), CHAINS) for row in depths]
        points = points[(np.array(survivors) + CHAINS * np.arange(ISLANDS)[:, None]).ravel()]
        points = _mixed(points, walls[placed | moving], np.where(moving, level, 0.0)[placed | moving], rng)
        if level == 0 or moving is not leading:
            placed = leading
            broken = [
                (part @ points.T).min(axis=1) < 0 for part in np.array_split(walls, len(walls) // 999 + 1)
            ]
            moving = (moving | np.concatenate(broken)) & ~placed
    # An island's share is unbiased and close to log-normal, so its log is low by half the variance.
    variance = logs.var(ddof=1)
    return float(logs.mean() + variance / 2), sqrt(variance / ISLANDS + variance**2 / (2 * (ISLANDS - 1)))


def _mixed(points: Matrix, walls: Matrix, floors: Vector, rng: np.random.Generator) -> Matrix:
    """Each half of the islands moves along the axes of the other half. Its own would bias it inwards."""
    halves = np.split(points, 2)
    for turn in range(2 * SWEEPS):
        guide = halves[1 - turn % 2]
        scatter = np.atleast_2d(np.cov(guide.T))
        scatter += np.diag(scatter.diagonal()) * (1e-14 if 3 * len(scatter) < len(guide) else 0.3)
        lines = rng.permutation(np.linalg.cholesky(scatter).T)
        halves[turn % 2] = hit_and_run(halves[turn % 2], walls, floors, 1.0, lines, rng)
    return np.vstack(halves)
