"""The conditional logit (McFadden 1974): a Gumbel error on each option. Also with lapses."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import inlined, vector_kernel
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.inference import draws_around, maximize, sandwich, with_lapses

PRECISION = 0.001  # Of the prior on each weight, per typical lead. It keeps a separable log's answer finite.
LAPSE_PRIOR = (-6.0, 0.16)  # The mean and the precision of the log odds of a lapse.
OUTLYING = 30.0  # In typical leads.


@dataclass(frozen=True)
class Derivatives:
    """The likelihood at some weights."""

    logs: Vector  # Of the chance of each situation's choice.
    scores: Matrix
    chances: Vector  # Those of the rivals.
    information: np.ndarray  # A matrix for each group.


def terms_at(
    comparisons: Comparisons, weights: Matrix, groups: Indices | None = None, curved: bool = True
) -> Derivatives:
    """Situation t is decided by the row `groups[t]` of `weights`, or else by its only row."""
    dim, shares = comparisons.dim, comparisons.sampling.weights
    groups = np.zeros(comparisons.count, np.int64) if groups is None else groups
    information = np.zeros((len(weights) if curved else 0, dim, dim))
    found = _terms(comparisons.leads, comparisons.starts, shares, groups, weights, information)
    return Derivatives(*found, information + np.triu(information, 1).swapaxes(1, 2))


@vector_kernel
def _terms(
    leads: Matrix, starts: Indices, shares: Vector, groups: Indices, weights: Matrix, information: np.ndarray
) -> tuple[Vector, Matrix, Vector]:
    count, dim = len(groups), leads.shape[1]
    logs, scores, chances = np.empty(count), np.zeros((count, dim)), np.empty(len(leads))
    for t in range(count):
        group, top = groups[t], 0.0
        for row in range(starts[t], starts[t + 1]):
            utility = 0.0
            for i in range(dim):
                utility -= leads[row, i] * weights[group, i]
            chances[row], top = utility, max(top, utility)
        total = np.exp(-top) if top else 1.0
        for row in range(starts[t], starts[t + 1]):
            chances[row] = np.exp(chances[row] - top)
            total += chances[row]
        logs[t] = -top - np.log(total)
        for row in range(starts[t], starts[t + 1]):
            chances[row] /= total
            for i in range(dim):
                scores[t, i] += chances[row] * leads[row, i]
        if len(information):
            for row in range(starts[t], starts[t + 1]):
                _add_square(information, group, leads, row, shares[t] * chances[row])
            _add_square(information, group, scores, t, -shares[t])
    return logs, scores, chances


@inlined
def _add_square(totals: np.ndarray, group: int, vectors: Matrix, row: int, factor: float) -> None:
    """To the upper triangle."""
    dim = np.uint64(vectors.shape[1])
    for i in range(dim):
        part = factor * vectors[row, i]
        if part != 0:
            for j in range(i, dim):
                totals[group, i, j] += part * vectors[row, j]


def newton(comparisons: Comparisons) -> tuple[Vector, Derivatives]:
    """The most probable weights. The likelihood is concave, so halving a step that overshoots is enough."""
    shares, weights = comparisons.sampling.weights, np.zeros(comparisons.dim)
    step, best = weights, -np.inf
    for _ in range(200):
        terms = terms_at(comparisons, (weights + step)[None])
        value = shares @ terms.logs - PRECISION * (weights + step) @ (weights + step) / 2
        if not value >= best - 1e-12 * abs(best):
            step = step / 2
            continue
        weights, best = weights + step, float(value)
        gradient = shares @ terms.scores - PRECISION * weights
        step = np.linalg.solve(terms.information[0] + PRECISION * np.eye(len(weights)), gradient)
        # Beside an outlier the curvature is so great that a step may gain little, far from the optimum.
        if (
            gradient @ step < 1e-4
            and np.abs(comparisons.leads @ step) @ terms.chances < 1e-4 * len(shares) ** 0.5
        ):
            break
    return weights + step, terms


def fit_logit(comparisons: Comparisons) -> tuple[Estimate, Derivatives]:
    weights, terms = newton(comparisons)
    sampling = comparisons.sampling
    covariance = sandwich(
        terms.information[0] + PRECISION * np.eye(len(weights)), sampling.totals(terms.scores)
    )
    draws = draws_around(weights, covariance, sampling.clusters)
    merit = sampling.efficiency * float(sampling.weights @ terms.logs)
    return Estimate("logit", weights, draws, Noise(option=1.0), merit=merit), terms


def fit_lapsing_logit(comparisons: Comparisons, logit: Estimate) -> Estimate:
    def likelihood(parameters: Vector) -> tuple[Vector, Matrix]:
        terms = terms_at(comparisons, parameters[None, :-1], curved=False)
        return with_lapses(terms.logs, terms.scores, comparisons.sizes, parameters[-1])

    start, leads = logit.weights, comparisons.leads
    if max(leads.max(), -leads.min()) > OUTLYING:  # One mistyped value can hold a logit's weight at zero.
        start = newton(replace(comparisons, leads=leads.clip(-OUTLYING, OUTLYING)))[0]
    mean = np.append(np.zeros_like(start), LAPSE_PRIOR[0])
    precision = np.diag(np.append(np.full(len(start), PRECISION), LAPSE_PRIOR[1]))
    found = maximize(likelihood, comparisons.sampling, np.append(start, -5.0), mean, precision)
    noise = Noise(option=1.0, lapse=float(expit(found.parameters[-1])))
    merit = comparisons.sampling.efficiency * found.log_likelihood - 1
    return Estimate("random", found.parameters[:-1], found.draws[:, :-1], noise, merit=merit)


def softmax(utilities: np.ndarray, starts: Indices) -> np.ndarray:
    """The logit's chances, within each situation's rows."""
    sizes = np.diff(starts)
    odds = np.exp(utilities - np.maximum.reduceat(utilities, starts[:-1]).repeat(sizes, axis=0))
    return odds / np.add.reduceat(odds, starts[:-1]).repeat(sizes, axis=0)
