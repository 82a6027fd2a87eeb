"""Exact projections in the norm of a positive definite A, computed from H = A⁻¹ alone."""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.errors import RunError
from sim.core.kernels import dot, kernel


@kernel
def onto_ball(point: Vector, inverse: Matrix, radius: float) -> Vector:
    """The answer is x = (I + λH)⁻¹·point, for the λ ≥ 0 that gives ‖x‖ = radius.

    Newton's method on 1/‖x‖ rises to that λ from below (Moré and Sorensen, 1983).
    """
    nearest, multiplier = point.copy(), 0.0
    for _ in range(100):
        length = np.sqrt(dot(nearest, nearest))
        if length <= radius * (1 + 1e-13):
            break
        slope = dot(nearest, _solve_shifted(inverse, multiplier, inverse @ nearest))
        multiplier += (length / radius - 1) * length**2 / slope
        nearest = _solve_shifted(inverse, multiplier, point)
    return nearest * min(1.0, radius / np.sqrt(dot(nearest, nearest)))


@kernel
def _solve_shifted(matrix: Matrix, multiplier: float, target: Vector) -> Vector:
    """(I + λ·matrix)⁻¹·target by conjugate gradients. λ is small after one step, so a few O(n²) passes do."""
    solution, residual, direction = np.zeros(len(target)), target.copy(), target.copy()
    error = dot(residual, residual)
    enough = 1e-30 * error
    for _ in range(20 * len(target) + 20):
        if error <= enough:
            break
        image = matrix @ direction
        for i in range(len(image)):
            image[i] = direction[i] + multiplier * image[i]
        step = error / dot(direction, image)
        for i in range(len(image)):
            solution[i] += step * direction[i]
            residual[i] -= step * image[i]
        previous, error = error, dot(residual, residual)
        for i in range(len(image)):
            direction[i] = residual[i] + error / previous * direction[i]
    return solution


@kernel
def onto_box(point: Vector, inverse: Matrix, low: float, high: float) -> Vector:
    """The answer is point + H·pushes, where only coordinates held at a bound are pushed.

    Block principal pivoting finds which are held (Júdice and Pires, 1994): swap all that are wrong
    at once, and when that stops helping swap one at a time, which always ends.
    """
    dim = len(point)
    side = np.zeros(dim, np.int64)  # −1 where held at `low`, +1 at `high`.
    nearest, pushes = point.copy(), np.zeros(dim)
    slack = 1e-12 * np.abs(point).max()
    wrong, fewest, patience = np.empty(dim, np.int64), dim + 1, 0
    for _ in range(100 * dim + 1000):
        count = 0
        for i in range(dim):
            outside = nearest[i] < low - slack or nearest[i] > high + slack
            if (side[i] == 0 and outside) or side[i] * pushes[i] * inverse[i, i] > slack:
                wrong[count], count = i, count + 1
        if count == 0:
            return np.minimum(np.maximum(nearest, low), high)
        fewest, patience = (count, 10) if count < fewest else (fewest, patience - 1)
        for k in wrong[: count if patience > 0 else 1]:
            side[k] = 0 if side[k] else (-1 if nearest[k] < low else 1)

        held = np.flatnonzero(side)
        block, gaps = np.empty((len(held), len(held))), np.empty(len(held))
        for row, k in enumerate(held):
            gaps[row] = (low if side[k] < 0 else high) - point[k]
            for column in range(len(held)):
                block[row, column] = inverse[k, held[column]]
        nearest, pushes = point.copy(), np.zeros(dim)
        if len(held):
            for row, push in enumerate(np.linalg.solve(block, gaps)):
                pushes[held[row]] = push
                for j in range(dim):
                    nearest[j] += push * inverse[held[row], j]
    raise RunError("the projection onto the domain did not converge")


def onto_simplex(point: Vector, inverse: Matrix) -> Vector:
    """Move onto the plane Σx = 1, restrict H to that plane, and keep the coordinates at zero or more."""
    normal = inverse.sum(axis=0)
    tilt = normal / normal.sum()
    nearest = point + (1 - point.sum()) * tilt
    if nearest.min() < 0:
        nearest = onto_box(nearest, inverse - np.outer(normal, tilt), 0.0, np.inf)
    return nearest / nearest.sum()
