"""What one round says about c*, worked out among its few cuts rather than in all n dimensions.

Each row of G is the action minus a rival, and under the cavity the margins Gc* are normal. With Z the chance
of the round, the answer is the gradient ∇ log Z and the curvature −∇² log Z in the mean of the margins, which
is all that matching moments needs.
"""

from math import exp, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, subroutine
from sim.geometry.normal import truncated
from sim.learners.bayes.constants import OWN_NOISE, REACH, REACH_IF_EXACT
from sim.learners.bayes.history import CUT_SHORT, LOG_CHANCE, Round
from sim.learners.bayes.noise import EXACT, KIND_LEVELS, KINDS, ON_OPTIONS, OUTLIER
from sim.learners.bayes.sites import product

LOGISTIC = sqrt(3) / pi  # The scale of a logistic error with unit variance.
NEGLIGIBLE = 2e-3  # A kind with less responsibility than this is left out of the update.
HOPELESS = 25.0  # A kind this many nats below chance is not worked out further.


class Errors(NamedTuple):
    """How the agent is believed to err."""

    shares: Vector  # Of the kinds of round.
    sizes: Vector  # The variance of each weight's error at level 1.
    unit: float  # The standard deviation of the error between two options at level 1.
    centre: Vector  # The mean of an outlier's objective.
    flattery: Vector  # The nats that each kind gains from a search cut short.
    scores: Matrix  # To which each round adds what it says of the sizes.


@subroutine
def tilt(
    seen: Round,
    copies: int,
    margins: Vector,
    covariance: Matrix,
    errors: Errors,
    may_widen: bool,
    notes: Vector,
) -> tuple[Vector, Matrix]:
    """The gradient and the curvature. Notes log Z, and the log likelihood of each kind of round."""
    count = len(margins)
    means, covariances = np.empty((KINDS, count)), np.zeros((ON_OPTIONS + 1, count, count))
    sites = np.zeros((KINDS, 3, count))
    _weigh_kinds(seen, copies, margins, covariance, errors, means, covariances, sites, notes)
    notes[LOG_CHANCE], responsibilities = _responsibilities(errors.shares, notes)
    gradients, gradient, curvature = np.zeros((KINDS, count)), np.zeros(count), np.zeros((count, count))
    by_overlap, on_weights = np.zeros((count, count)), 0.0  # Twice the derivative of log Z in the overlap.
    for kind in range(OUTLIER):
        share = responsibilities[kind]
        if share < NEGLIGIBLE:
            continue
        if kind < ON_OPTIONS:
            _sweep(means[kind], covariances[kind], sites[kind], -np.inf, _reach(kind))
            shares, on_weights = (share, share * KIND_LEVELS[kind] ** 2), on_weights + share * (kind != EXACT)
            _add_probit(
                means[kind], covariances[kind], sites[kind], shares, gradients[kind], curvature, by_overlap
            )
        else:
            _add_logit(sites[kind], covariance, share, gradients[kind], curvature)
        for j in range(count):
            gradient[j] += share * gradients[kind, j]
    _allow_for_doubt(covariance, responsibilities, gradients, gradient, curvature, may_widen)
    if on_weights:
        _add_scores(seen, by_overlap, errors.sizes, errors.scores)
    return gradient, curvature


@subroutine
def _weigh_kinds(
    seen: Round,
    copies: int,
    margins: Vector,
    covariance: Matrix,
    errors: Errors,
    means: Matrix,
    covariances: np.ndarray,
    sites: np.ndarray,
    evidence: Vector,
) -> None:
    """Fill in each kind's log likelihood, and leave its moments and sites in the other arrays."""
    chance = covariances[ON_OPTIONS]
    overlap, centre = _overlap(seen, errors)
    _with_error(centre, chance, overlap, 1.0, seen.offsets, means[OUTLIER], chance)
    evidence[OUTLIER] = _sweep(means[OUTLIER], chance, sites[OUTLIER], -np.inf, REACH)
    for kind in range(ON_OPTIONS):
        _with_error(
            margins, covariance, overlap, KIND_LEVELS[kind], seen.offsets, means[kind], covariances[kind]
        )
        floor = evidence[OUTLIER] - HOPELESS
        evidence[kind] = _sweep(means[kind], covariances[kind], sites[kind], floor, _reach(kind))
    for kind in range(ON_OPTIONS, OUTLIER):  # A logit's sum needs all the options.
        scale = LOGISTIC * KIND_LEVELS[kind] * errors.unit
        evidence[kind] = (
            _logit(margins, covariance, scale, seen.offsets, copies, sites[kind]) if copies > 0 else -np.inf
        )
    if copies == CUT_SHORT:  # The rivals that were not met would have counted against the larger errors.
        for kind in range(KINDS):
            evidence[kind] -= errors.flattery[kind]


@subroutine
def _reach(kind: int) -> float:
    return REACH_IF_EXACT if kind == EXACT else REACH


@subroutine
def _overlap(seen: Round, errors: Errors) -> tuple[Matrix, Vector]:
    """The covariance G·S·Gᵀ of an error of level 1 on the weights, and the margins of an outlier's mean."""
    count, width = seen.cuts.shape
    overlap, centre, weighted = np.empty((count, count)), np.zeros(count), np.empty(width)
    for j in range(count):
        for a, column in enumerate(seen.columns):
            weighted[a] = seen.cuts[j, a] * errors.sizes[column]
            centre[j] += seen.cuts[j, a] * errors.centre[column]
        for k in range(j + 1):
            overlap[j, k] = overlap[k, j] = dot(weighted, seen.cuts[k])
        overlap[j, j] *= 1 + OWN_NOISE
    return overlap, centre


@subroutine
def _with_error(
    margins: Vector,
    covariance: Matrix,
    overlap: Matrix,
    level: float,
    offsets: Vector,
    noisy_margins: Vector,
    noisy_covariance: Matrix,
) -> None:
    for j in range(len(margins)):
        noisy_margins[j] = margins[j] - offsets[j] * LOGISTIC * level * sqrt(overlap[j, j])
        for k in range(len(margins)):
            noisy_covariance[j, k] = covariance[j, k] + level**2 * overlap[j, k]


@subroutine
def _sweep(mean: Vector, covariance: Matrix, sites: Matrix, floor: float, reach: float) -> float:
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
        if cavity_mean > reach * deviation and sites[0, j] == 0:
            continue
        log_chance, kept_mean, kept_variance = truncated(cavity_mean / deviation)
        evidence += log_chance
        if evidence < floor:
            break
        new_mean, new_variance = deviation * kept_mean, cavity_variance * max(kept_variance, 1e-6)
        sites[0, j] = 1 / new_variance - 1 / cavity_variance
        sites[1, j] = new_mean / new_variance - cavity_mean / cavity_variance
        step, shrink = (new_mean - mean[j]) / variance, (variance - new_variance) / variance / variance
        for i in range(len(mean)):
            sites[2, i] = covariance[j, i]
        for i in range(len(mean)):
            mean[i] += step * sites[2, i]
            factor = shrink * sites[2, i]
            for k in range(len(mean)):
                covariance[i, k] -= factor * sites[2, k]
    return evidence


@subroutine
def _add_probit(
    mean: Vector,
    covariance: Matrix,
    sites: Matrix,
    shares: tuple[float, float],
    gradient: Vector,
    curvature: Matrix,
    by_overlap: Matrix,
) -> None:
    for j in range(len(mean)):
        gradient[j] = sites[1, j] - sites[0, j] * mean[j]
    for j in range(len(mean)):
        for k in range(len(mean)):
            entry = sites[0, j] * ((j == k) - covariance[j, k] * sites[0, k])
            curvature[j, k] += shares[0] * entry
            by_overlap[j, k] += shares[1] * (gradient[j] * gradient[k] - entry)


@subroutine
def _add_scores(seen: Round, by_overlap: Matrix, sizes: Vector, scores: Matrix) -> None:
    """The derivative of log Z in the log of each weight's error variance, and its square."""
    count, width = seen.cuts.shape
    totals, row = np.zeros(width), np.empty(width)
    for j in range(count):
        for a in range(width):
            row[a] = 0.0
        for k in range(j + 1):
            factor = by_overlap[j, k] * (1.0 if k < j else 0.5)
            for a in range(width):
                row[a] += factor * seen.cuts[k, a]
        for a in range(width):
            totals[a] += row[a] * seen.cuts[j, a]
    for a, column in enumerate(seen.columns):
        scores[0, column] += totals[a] * sizes[column]
        scores[1, column] += (totals[a] * sizes[column]) ** 2


@subroutine
def _logit(
    margins: Vector, covariance: Matrix, scale: float, offsets: Vector, copies: int, softmax: Matrix
) -> float:
    """The log chance under Gumbel errors. Fills in each rival's chance, and its inverse temperature.

    Doubt about a margin acts as more noise on it (MacKay, 1992).
    """
    top = 0.0
    for j in range(len(margins)):
        softmax[1, j] = 1 / sqrt(scale**2 + pi / 8 * max(covariance[j, j], 0.0))
        softmax[0, j] = offsets[j] - margins[j] * softmax[1, j]
        top = max(top, softmax[0, j])
    total = copies * exp(-top)
    for j in range(len(margins)):
        softmax[0, j] = exp(softmax[0, j] - top)
        total += softmax[0, j]
    for j in range(len(margins)):
        softmax[0, j] /= total
    return log(copies / total) - top


@subroutine
def _add_logit(
    softmax: Matrix, covariance: Matrix, share: float, gradient: Vector, curvature: Matrix
) -> None:
    shrinkage = 0.0  # The trace of curvature·covariance. Below 1, no variance can turn negative.
    for j in range(len(gradient)):
        gradient[j] = softmax[0, j] * softmax[1, j]
        shrinkage += gradient[j] * softmax[1, j] * covariance[j, j]
    for j in range(len(gradient)):
        shrinkage -= gradient[j] * dot(covariance[j], gradient)
    share *= min(1.0, 0.9 / max(shrinkage, 1e-300))
    for j in range(len(gradient)):
        curvature[j, j] += share * gradient[j] * softmax[1, j]
        for k in range(len(gradient)):
            curvature[j, k] -= share * gradient[j] * gradient[k]


@subroutine
def _responsibilities(shares: Vector, evidence: Vector) -> tuple[float, Vector]:
    """The log chance of the round, and the chance that it was of each kind."""
    responsibilities, top, total = np.empty(KINDS), -np.inf, 0.0
    for kind in range(KINDS):
        top = max(top, evidence[kind])
    for kind in range(KINDS):
        responsibilities[kind] = shares[kind] * exp(evidence[kind] - top)
        total += responsibilities[kind]
    for kind in range(KINDS):
        responsibilities[kind] /= total
    return top + log(total), responsibilities


@subroutine
def _allow_for_doubt(
    covariance: Matrix,
    responsibilities: Vector,
    gradients: Matrix,
    gradient: Vector,
    curvature: Matrix,
    may_widen: bool,
) -> None:
    """Not knowing the kind lessens the curvature along the step."""
    step = product(covariance, gradient)
    curved = product(curvature, step)
    within, between = dot(curved, step), 0.0
    for kind in range(KINDS):
        between += responsibilities[kind] * (dot(gradients[kind], step) - dot(gradient, step)) ** 2
    if within > 1e-200:
        factor = min(between / within, np.inf if may_widen else 1.0) / within
        for j in range(len(gradient)):
            for k in range(len(gradient)):
                curvature[j, k] -= factor * curved[j] * curved[k]
