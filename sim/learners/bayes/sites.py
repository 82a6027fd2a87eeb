"""The algebra of a site: the Gaussian factor in a round's margins that stands in for its likelihood."""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, subroutine
from sim.learners.bayes.history import Round


@subroutine
def product(matrix: Matrix, vector: Vector) -> Vector:
    result = np.empty(len(matrix))
    for i in range(len(matrix)):
        result[i] = dot(matrix[i], vector)
    return result


@subroutine
def _plus(start: Vector, sign: float, matrix: Matrix, vector: Vector) -> Vector:
    """start + sign·matrix·vector."""
    result = product(matrix, vector)
    for i in range(len(result)):
        result[i] = start[i] + sign * result[i]
    return result


@subroutine
def site_of(
    margins: Vector, covariance: Matrix, gradient: Vector, curvature: Matrix
) -> tuple[Vector, Matrix]:
    """The shift and precision of the site that has this gradient and curvature."""
    _, precision = _solve(curvature, covariance, -1.0, gradient)
    return _plus(gradient, 1.0, precision, _plus(margins, 1.0, covariance, gradient)), precision


@subroutine
def cavity_of(margins: Vector, covariance: Matrix, seen: Round) -> tuple[Vector, Matrix]:
    """The mean and covariance of the margins without the round's own site."""
    return _solve(covariance, seen.precision, -1.0, _plus(margins, -1.0, covariance, seen.shift))


@subroutine
def change_to(
    margins: Vector, covariance: Matrix, seen: Round, shift: Vector, precision: Matrix
) -> tuple[Vector, Matrix]:
    """The gradient and curvature that put another site in the place of the round's own."""
    more_shift, more_precision = np.empty(len(shift)), np.empty(precision.shape)
    for j in range(len(shift)):
        more_shift[j] = shift[j] - seen.shift[j]
        for k in range(len(shift)):
            more_precision[j, k] = precision[j, k] - seen.precision[j, k]
    return _solve(more_precision, covariance, 1.0, _plus(more_shift, -1.0, more_precision, margins))


@subroutine
def _solve(left: Matrix, right: Matrix, sign: float, vector: Vector) -> tuple[Vector, Matrix]:
    """M⁻¹·vector and the symmetric M⁻¹·left, for M = I + sign·left·right.

    By Gauss–Jordan elimination, since at this size a call to LAPACK costs several times the arithmetic.
    """
    size = len(vector)
    table = np.zeros((size, 2 * size + 1))
    for i in range(size):
        for k in range(size):
            table[i, size + k] = left[i, k]
            factor = sign * left[i, k]
            if factor != 0:
                for j in range(size):
                    table[i, j] += factor * right[k, j]
        table[i, i] += 1
        table[i, -1] = vector[i]
    pivot_row = np.empty(2 * size + 1)
    for column in range(size):
        pivot = column
        for i in range(column + 1, size):
            if abs(table[i, column]) > abs(table[pivot, column]):
                pivot = i
        factor = 1 / table[pivot, column]
        for j in range(len(pivot_row)):
            pivot_row[j] = factor * table[pivot, j]
            table[pivot, j] = table[column, j]
        for i in range(size):
            factor = table[i, column]
            if factor != 0:
                for j in range(len(pivot_row)):
                    table[i, j] -= factor * pivot_row[j]
        for j in range(len(pivot_row)):
            table[column, j] = pivot_row[j]
    solution, matrix = np.empty(size), np.empty((size, size))
    for i in range(size):
        solution[i] = table[i, -1]
        for j in range(size):
            matrix[i, j] = (table[i, size + j] + table[j, size + i]) / 2
    return solution, matrix
