"""A probit whose weights change from one choice to the next, beside an error on each option, and lapses.

A choice's chance is that of an orthant of the normal distribution. Expectation propagation gives it with its
gradient and without simulation, also where the error on the options vanishes and the covariance is singular.
"""

from math import erfc

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from sim.core.arrays import Indices, Matrix, Vector, unit
from sim.core.kernels import inlined, kernel
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.inference import maximize, with_lapses
from sim.fitting.estimators.logit import LAPSE_PRIOR

GUMBEL = np.pi / np.sqrt(6)  # The deviation of a logit's error.
SETTLED = 5.0  # A rival that trails by so many deviations takes no chance from the choice.


def fit_probit(comparisons: Comparisons, pilot: Vector, kinship: float = 1.0) -> Estimate:
    """From a logit's weights. `kinship` is how far the weights' errors may differ, in natural logarithms."""
    dim, direction, level = comparisons.dim, unit(pilot), np.log(GUMBEL / max(np.linalg.norm(pilot), 0.01))

    def likelihood(parameters: Vector) -> tuple[Vector, Matrix]:
        weights, deviations = parameters[:dim], np.exp(parameters[dim:-1].clip(-12, 12))
        logs, scores = orthants(
            comparisons.leads, comparisons.starts, weights, deviations[:-1], deviations[-1]
        )
        return with_lapses(logs, scores, comparisons.sizes, parameters[-1])

    # The parameters are the weights, the logarithms of their errors and of the options', and the log odds of
    # a lapse. Choices do not show their common scale, so the prior holds the weights' length.
    mean = np.concatenate(
        [direction, np.full(dim, level - np.log(2 * dim) / 2), [level - 0.5, LAPSE_PRIOR[0]]]
    )
    precision = block_diag(
        np.eye(dim) + 1e6 * np.outer(direction, direction),
        np.linalg.inv(kinship**2 * np.eye(dim) + 4),
        0.25,
        LAPSE_PRIOR[1],
    )
    found = maximize(likelihood, comparisons.sampling, mean, mean, precision)
    errors, drawn = np.exp(found.parameters[dim:-1]), found.draws[:, dim:-1] - found.parameters[dim:-1]
    # More noise acts as smaller weights do, which lets the draws carry the doubt about its level.
    louder = np.exp((drawn @ errors**2 / (errors @ errors)).clip(-3, 3))
    noise = Noise(float(errors[-1]), float(expit(found.parameters[-1])), errors[:-1])
    merit = comparisons.sampling.efficiency * found.log_likelihood - dim - 1
    return Estimate(
        "weights", found.parameters[:dim], found.draws[:, :dim] / louder[:, None], noise, merit=merit
    )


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
