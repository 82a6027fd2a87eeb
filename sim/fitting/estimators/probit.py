"""A probit whose weights change from one choice to the next, beside an error on each option, and lapses.

A choice's chance is that of an orthant of the normal distribution. Expectation propagation gives it with its
gradient and without simulation, also where the error on the options vanishes and the covariance is singular.
"""

from collections.abc import Iterator
from functools import partial
from math import erfc

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from sim.core.arrays import Indices, Matrix, Vector, unit
from sim.core.kernels import dot, inlined, kernel
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.inference import Sampling, maximize, with_lapses
from sim.fitting.estimators.logit import LAPSE_PRIOR, PRECISION, softmax, terms_at

GUMBEL = np.pi / np.sqrt(6)  # The deviation of a logit's error.
SIMULATIONS = 200
SETTLED = 5.0  # A rival that trails by so many deviations takes no chance from the choice.


def fit_probit(
    comparisons: Comparisons, pilot: Vector, kinship: float = 1.0, complete: bool = True
) -> Estimate:
    """From a logit's weights. `kinship` is how far the weights' errors may differ, in natural logarithms.

    The parameters are the weights, the logarithms of their errors and of the options', and the log odds of a
    lapse. If the rivals are `complete`, the approximation's bias is measured and taken out.
    """
    dim, sampling = comparisons.dim, comparisons.sampling
    information = terms_at(comparisons, pilot[None]).information[0] + PRECISION * np.eye(dim)
    mean, precision = _prior(pilot, information, kinship)
    found = maximize(partial(_likelihood, comparisons), sampling, mean, mean, precision)
    merit = sampling.efficiency * found.log_likelihood - dim - 1
    if complete and comparisons.sizes.max() > 4:  # It counts rivals that are alike twice over.
        bias = _expected_scores(comparisons, found.parameters)

        def unbiased(parameters: Vector) -> tuple[Vector, Matrix]:
            logs, scores = _likelihood(comparisons, parameters)
            return logs - bias @ parameters, scores - bias

        found = maximize(unbiased, sampling, found.parameters, mean, precision)
    errors, drawn = np.exp(found.parameters[dim:-1]), found.draws[:, dim:-1] - found.parameters[dim:-1]
    # More noise acts as smaller weights do, which lets the draws carry the doubt about its level.
    parts = errors**2 * np.append(information.diagonal(), comparisons.count / 2)
    louder = np.exp((drawn @ parts / parts.sum()).clip(-1, 1))
    noise = Noise(float(errors[-1]), float(expit(found.parameters[-1])), errors[:-1])
    return Estimate(
        "weights", found.parameters[:dim], found.draws[:, :dim] / louder[:, None], noise, merit=merit
    )


def _prior(pilot: Vector, information: Matrix, kinship: float) -> tuple[Vector, Matrix]:
    """Its mean and precision. Choices do not show the parameters' common scale, so it holds that."""
    dim, direction, level = len(pilot), unit(pilot), np.log(GUMBEL / max(np.linalg.norm(pilot), 0.01))
    mean = np.concatenate(
        [direction, np.full(dim, level - np.log(2 * dim) / 2), [level - 0.5, LAPSE_PRIOR[0]]]
    )
    # The scale is measured by the weights that the choices show best.
    surest = information @ direction / (direction @ information @ direction + 1e-300)
    of_weights = np.eye(dim) + 1e6 * np.outer(surest, surest)
    return mean, block_diag(of_weights, np.linalg.inv(kinship**2 * np.eye(dim) + 4), 0.25, LAPSE_PRIOR[1])


def _likelihood(comparisons: Comparisons, parameters: Vector) -> tuple[Vector, Matrix]:
    weights, errors = parameters[: comparisons.dim], np.exp(parameters[comparisons.dim : -1].clip(-12, 12))
    logs, scores = orthants(comparisons.leads, comparisons.starts, weights, errors[:-1], errors[-1])
    return with_lapses(logs, scores, comparisons.sizes, parameters[-1])


def _expected_scores(comparisons: Comparisons, parameters: Vector) -> Matrix:
    """Of the weights and their errors, over simulated choices. An exact likelihood's would be zero."""
    dim, starts = comparisons.dim, comparisons.starts + np.arange(comparisons.count + 1)
    options = np.insert(-comparisons.leads, comparisons.starts[:-1], 0, axis=0)
    marks = np.add.reduceat(np.tanh(options @ np.sqrt(np.arange(dim) + np.pi)), starts[:-1]).astype(
        np.float32
    )
    errors, lapse, rng = np.exp(parameters[dim:-1]), expit(parameters[-1]), np.random.default_rng(0)
    chances = _simulated(options, starts, np.argsort(marks), parameters[:dim], errors, rng)
    chances = (1 - lapse) * chances + lapse / comparisons.sizes.repeat(comparisons.sizes)
    expected = np.zeros((comparisons.count, len(parameters)))
    for situations, rows, each in _each_as_chosen(options, starts):
        expected[situations, :-2] += chances[rows, None] * _likelihood(each, parameters)[1][:, :-2]
    return expected


def _each_as_chosen(options: Matrix, starts: Indices) -> Iterator[tuple[Indices, Indices, Comparisons]]:
    """The first options, then the second ones, and so on: their situations, their rows, and their leads."""
    sizes = np.diff(starts)
    for place in range(sizes.max()):
        (situations,) = (is_there := sizes > place).nonzero()
        own = np.append(0, sizes[situations].cumsum())
        sampling = Sampling(np.ones(len(situations)))
        each = Comparisons.among(options[is_there.repeat(sizes)], own, own[:-1] + place, sampling)
        yield situations, starts[situations] + place, each


def probit_chances(
    options: Matrix, starts: Indices, weights: Vector, deviations: Vector, option: float
) -> Vector:
    logs = np.empty(len(options))
    for _, rows, each in _each_as_chosen(options, starts):
        logs[rows] = orthants(each.leads, each.starts, weights, deviations, option)[0]
    return softmax(logs, starts)


@kernel
def _simulated(
    options: Matrix,
    starts: Indices,
    order: Indices,
    weights: Vector,
    errors: Vector,
    rng: np.random.Generator,
) -> Vector:
    """The share of simulated choices that take each option."""
    chances, drawn = np.zeros(len(options)), np.empty(len(weights))
    for t in order:
        for _ in range(SIMULATIONS):
            for i in range(len(weights)):
                drawn[i] = weights[i] + errors[i] * rng.standard_normal()
            best, top = starts[t], -np.inf
            for row in range(starts[t], starts[t + 1]):
                utility = dot(options[row], drawn) + errors[-1] * rng.standard_normal()
                if utility > top:
                    best, top = row, utility
            chances[best] += 1 / SIMULATIONS
    return chances


@kernel
def orthants(
    leads: Matrix, starts: Indices, weights: Vector, deviations: Vector, option: float
) -> tuple[Vector, Matrix]:
    """The log chance of each choice, and its gradient in the weights and the logarithms of the errors."""
    count, dim, most = len(starts) - 1, len(weights), np.diff(starts).max()
    logs, scores = np.zeros(count), np.zeros((count, 2 * dim + 1))
    covariance, work, rows = np.empty((most, most)), np.empty((6, most)), np.empty(most, np.int64)
    margins, precisions, slopes = work[0], work[1], work[2]
    for t in range(count):
        size = 0
        for row in range(starts[t], starts[t + 1]):
            margin, variance = 0.0, 2 * option**2
            for i in range(dim):
                margin += leads[row, i] * weights[i]
                variance += (leads[row, i] * deviations[i]) ** 2
            if margin < SETTLED * np.sqrt(variance):
                rows[size], margins[size] = row, margin
                size += 1
        for j in range(size):
            for k in range(j + 1):
                shared = option**2  # The chosen option's own error.
                for i in range(dim):
                    shared += leads[rows[j], i] * leads[rows[k], i] * deviations[i] ** 2
                covariance[j, k] = covariance[k, j] = shared
        logs[t] = _propagate(covariance, work, size, option**2)
        for i in range(dim):
            slope = curvature = 0.0
            for j in range(size):
                lead = leads[rows[j], i]
                slope += slopes[j] * lead
                curvature += precisions[j] * lead**2
                for k in range(size):
                    curvature -= precisions[j] * lead * covariance[j, k] * precisions[k] * leads[rows[k], i]
            scores[t, i], scores[t, dim + i] = slope, deviations[i] ** 2 * (slope**2 - curvature)
            scores[t, -1] -= weights[i] * slope + scores[t, dim + i]  # Scaling everything changes nothing.
    return logs, scores


@inlined
def _propagate(covariance: Matrix, work: Matrix, size: int, own: float) -> float:
    """log P(margin + shared error + own error > 0 for every rival).

    `work` brings the margins, and takes away the sites' precisions and the slope in each margin. The
    covariance of the shared errors becomes their posterior's.
    """
    margins, precisions, shifts, means, parts, column = work[0], work[1], work[2], work[3], work[4], work[5]
    for j in range(size):
        precisions[j] = shifts[j] = means[j] = 0.0
    determinant = 1.0
    for _ in range(12 if size > 1 else 1):
        change = 0.0
        for j in range(size):
            variance = covariance[j, j]
            cavity_variance = 1 / (1 / variance - precisions[j])
            cavity_mean = cavity_variance * (means[j] / variance - shifts[j])
            deviation = np.sqrt(cavity_variance + own)
            z = max((margins[j] + cavity_mean) / deviation, -30.0)
            chance = erfc(-z / np.sqrt(2)) / 2
            hazard = np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * chance)
            curvature = hazard * (z + hazard) / deviation**2
            kept = 1 - curvature * cavity_variance
            precision, shift = curvature / kept, (hazard / deviation + cavity_mean * curvature) / kept
            overlap = precision * cavity_mean**2 - 2 * cavity_mean * shift - shift**2 * cavity_variance
            parts[j] = np.log(chance / np.sqrt(kept)) + overlap * kept / 2
            growth = 1 + (precision - precisions[j]) * variance
            pace = (shift - shifts[j] - (precision - precisions[j]) * means[j]) / growth
            shrinkage = (precision - precisions[j]) / growth
            change = max(change, abs(pace) * np.sqrt(variance), abs(growth - 1))
            for k in range(size):
                column[k] = covariance[j, k]
            for k in range(size):
                means[k] += pace * column[k]
                for m in range(size):
                    covariance[k, m] -= shrinkage * column[k] * column[m]
            precisions[j], shifts[j] = precision, shift
            determinant *= growth
        if change < 1e-3:
            break
    total = -np.log(determinant) / 2
    for j in range(size):
        total += parts[j] + shifts[j] * means[j] / 2
        shifts[j] -= precisions[j] * means[j]
    return total
