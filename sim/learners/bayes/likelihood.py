"""What one round says about c*, worked out among its few cuts rather than in all n dimensions.

The round says that G(c* + σξ) ≥ 0, where each row of G is the action minus a rival. Under the belief, Gc* has
the mean `margins` and the covariance `spread`; Gξ has the covariance `overlap`. With Z the chance of the
round, the answer is `pull` = ∇ log Z and `bend` = −∇² log Z with respect to the margins, which is all that
matching moments needs.
"""

from math import erfc, exp, log, pi, sqrt

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, kernel, vector_kernel
from sim.learners.bayes.noise import KINDS, LEVELS, OUTLIER

OWN_NOISE = 0.02  # Each cut has a little noise of its own, so that even a dominated choice is possible.
SETTLED = 4.5  # A cut that holds by this many deviations is left out.
SETTLED_IF_EXACT = 3.0  # Without noise, a repeated cut is no news, so it should stop pushing sooner.
NEGLIGIBLE_SHARE = 2e-3
HOPELESS = 25.0  # A kind this many nats below chance is not worked out further.


@kernel
def truncated(z: float) -> tuple[float, float, float]:
    """For a standard normal kept above −z: the log of its chance, its mean, and 1 − its variance."""
    if z < -20:
        mean = -z - 1 / z + 2 / z**3
        return -z * z / 2 - log(mean * sqrt(2 * pi)), mean, 1 - 1 / z**2 + 6 / z**4
    chance = erfc(-z / sqrt(2)) / 2
    mean = exp(-z * z / 2) / sqrt(2 * pi) / chance
    return log(chance), mean, mean * (mean + z)


@vector_kernel
def _sweep(mean: Vector, covariance: Matrix, sites: Matrix, floor: float, settled: float) -> float:
    """A pass of expectation propagation towards all coordinates ≥ 0. The first returns that log chance.

    The rows of `sites` hold each coordinate's precision, its shift, and scratch space.
    """
    evidence = 0.0
    for j in range(len(mean)):
        variance = covariance[j, j]
        rest = 1 - variance * sites[0, j]
        if variance <= 0 or rest <= 1e-9:
            continue
        cavity_mean, cavity_variance = (mean[j] - variance * sites[1, j]) / rest, variance / rest
        deviation = sqrt(cavity_variance)
        if cavity_mean > settled * deviation and sites[0, j] == 0:
            continue
        log_chance, shift, shrink = truncated(cavity_mean / deviation)
        evidence += log_chance
        if evidence < floor:
            break
        shrink = min(shrink, 1 - 1e-6)
        new_mean, new_variance = cavity_mean + deviation * shift, cavity_variance * (1 - shrink)
        sites[0, j], sites[1, j] = (
            shrink / new_variance,
            new_mean / new_variance - cavity_mean / cavity_variance,
        )
        pull, bend = (new_mean - mean[j]) / variance, (variance - new_variance) / variance**2
        for i in range(len(mean)):
            sites[2, i] = covariance[j, i]
        for i in range(len(mean)):
            mean[i] += pull * sites[2, i]
            factor = bend * sites[2, i]
            for k in range(len(mean)):
                covariance[i, k] -= factor * sites[2, k]
    return evidence


@vector_kernel
def by_chance(cuts: Matrix, noise: Vector, centre: Vector) -> tuple[Matrix, float]:
    """The overlap for ξ with the variances `noise`, and the cuts' log chance for an objective centre + ξ."""
    count, dim = cuts.shape
    overlap, mean, weighted = np.empty((count, count)), np.empty(count), np.empty(dim)
    for i in range(count):
        mean[i] = dot(cuts[i], centre)
        for k in range(dim):
            weighted[k] = cuts[i, k] * noise[k]
        for j in range(i + 1):
            overlap[i, j] = overlap[j, i] = dot(weighted, cuts[j])
        overlap[i, i] *= 1 + OWN_NOISE
    return overlap, _sweep(mean, overlap.copy(), np.zeros((3, count)), -np.inf, SETTLED)


@vector_kernel
def weigh(
    margins: Vector, spread: Matrix, overlap: Matrix, chance: float, shares: Vector, may_widen: bool
) -> tuple[float, Vector, Vector, Matrix]:
    """Returns log Z, the log likelihood of each kind of round, and the pull and bend of their mixture."""
    count = len(margins)
    means, covariances = np.empty((OUTLIER, count)), np.empty((OUTLIER, count, count))
    sites, evidence = np.zeros((OUTLIER, 3, count)), np.full(KINDS, chance)
    for kind in range(OUTLIER):
        for i in range(count):
            means[kind, i] = margins[i]
            for j in range(count):
                covariances[kind, i, j] = spread[i, j] + LEVELS[kind] ** 2 * overlap[i, j]
        evidence[kind] = _sweep(
            means[kind],
            covariances[kind],
            sites[kind],
            chance - HOPELESS,
            SETTLED if kind else SETTLED_IF_EXACT,
        )

    blame, top, total = np.empty(KINDS), evidence.max(), 0.0
    for kind in range(KINDS):
        blame[kind] = shares[kind] * exp(evidence[kind] - top)
        total += blame[kind]
    pulls, pull, bend = np.zeros((KINDS, count)), np.zeros(count), np.zeros((count, count))
    for kind in range(KINDS):
        blame[kind] /= total
        if kind == OUTLIER or blame[kind] < NEGLIGIBLE_SHARE or evidence[kind] > -1e-4:
            continue
        _sweep(means[kind], covariances[kind], sites[kind], -np.inf, SETTLED if kind else SETTLED_IF_EXACT)
        for i in range(count):
            pulls[kind, i] = sites[kind, 1, i] - sites[kind, 0, i] * means[kind, i]
            pull[i] += blame[kind] * pulls[kind, i]
            factor = blame[kind] * sites[kind, 0, i]
            bend[i, i] += factor
            for j in range(count):
                bend[i, j] -= factor * covariances[kind, i, j] * sites[kind, 0, j]
    _allow_for_doubt(spread, blame, pulls, pull, bend, may_widen)
    return top + log(total), evidence, pull, bend


@vector_kernel
def _allow_for_doubt(
    spread: Matrix, blame: Vector, pulls: Matrix, pull: Vector, bend: Matrix, may_widen: bool
) -> None:
    """Not knowing the kind lessens the bend along the step.

    A round that may be taken back later must not widen the belief.
    """
    step = times(spread, pull)
    bent = times(bend, step)
    within, between = dot(bent, step), 0.0
    for kind in range(KINDS):
        between += blame[kind] * (dot(pulls[kind], step) - dot(pull, step)) ** 2
    if within > 1e-200:
        factor = min(between / within, np.inf if may_widen else 1.0) / within
        for i in range(len(pull)):
            for j in range(len(pull)):
                bend[i, j] -= factor * bent[i] * bent[j]


@vector_kernel
def times(matrix: Matrix, vector: Vector) -> Vector:
    product = np.empty(len(matrix))
    for i in range(len(matrix)):
        product[i] = dot(matrix[i], vector)
    return product
