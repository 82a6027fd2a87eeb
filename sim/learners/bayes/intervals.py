"""How sure a belief is, as intervals for the coordinates of c*/‖c*‖."""

from typing import NamedTuple

import numpy as np

from sim.core.arrays import Matrix, Vector, unit
from sim.learners.base import Confidence
from sim.learners.bayes.belief import Belief
from sim.learners.bayes.constants import CAUTION, CROWDING, MISFIT, ONE_SIDED, TYPICAL
from sim.learners.bayes.gaussian import times
from sim.learners.bayes.noise import OUTLIER

Z_95 = 1.959964


class Doubt(NamedTuple):
    """A belief's Gaussian, widened for what its model leaves out: the covariance is factor·Σ + diag(more)."""

    belief: Belief
    factor: float
    more: Vector

    @classmethod
    def of(cls, belief: Belief, was_probed: bool, more: Vector) -> Doubt:
        # As in a sandwich estimator: steps that were larger than expected show that the model is too sure.
        moved, expected, cut_short = belief.record
        factor = CAUTION**was_probed
        if expected > 0:  # A search that ran out of room met many cuts that are alike, and each counted.
            factor *= max(moved / expected, 1.0) * (1 + CROWDING * cut_short / expected)
        misfit = was_probed * (MISFIT * min(belief.level, 0.5) * belief.gaussian.mean) ** 2
        # A coordinate that is bounded on one side only has a longer tail than a Gaussian can hold.
        tails = ONE_SIDED * (belief.trend.one_sidedness * belief.length * belief.premises.prior.spread) ** 2
        return cls(belief, min(factor, 10.0), more + misfit + tails)

    def draw(self, rng: np.random.Generator, count: int) -> Matrix:
        gaussian = self.belief.gaussian
        draws = gaussian.mean + np.sqrt(self.factor) * gaussian.deviations(rng, count)
        return draws + np.sqrt(self.more) * rng.standard_normal(draws.shape)

    def _least_sizes(self) -> Vector:
        """How small each weight may be, if those that are best known set the scale."""
        gaussian, image = self.belief.gaussian, np.empty(len(self.more))
        mean, variances = gaussian.mean, self.factor * gaussian.variances() + self.more
        gauge = mean / np.maximum(variances, 1e-100)
        gauge /= gauge @ mean or 1.0
        times(gaussian, gauge, image)
        image = self.factor * image + self.more * gauge
        left = variances - 2 * mean * image + mean**2 * (gauge @ image)
        return np.maximum(np.abs(mean) - Z_95 * np.sqrt(np.maximum(left, 0)), 0)

    def confidence(self, units: Vector | None) -> Confidence:
        """Normal intervals, linearized at the mean, that also allow for doubt about the length."""
        belief, gaussian = self.belief, self.belief.gaussian
        scale = np.ones(len(self.more)) if units is None else 1 / units
        mean, variances = scale * gaussian.mean, scale**2 * (self.factor * gaussian.variances() + self.more)
        direction, with_length = unit(mean), np.empty(len(mean))
        times(gaussian, scale * direction, with_length)
        with_length = scale * (self.factor * with_length + scale * self.more * direction)
        across = variances - 2 * direction * with_length + direction**2 * (direction @ with_length)
        across = np.maximum(across, 0)
        shortest, longest = _lengths(mean, across, scale * self._least_sizes())
        reach = Z_95 * np.sqrt(across)
        ends = np.array(
            [(mean + side * reach) / length for side in (-1, 1) for length in (shortest, longest)]
        )
        shown = unit(scale * belief.estimate)
        return Confidence(
            lower=np.clip(ends.min(axis=0), 0 if belief.premises.positive else -1, shown),
            upper=np.clip(ends.max(axis=0), shown, 1),
            noise=belief.level,
            outliers=float(belief.noise.shares[OUTLIER]),
            draw=lambda count: scale * self.draw(np.random.default_rng(0), count),
        )


def _lengths(mean: Vector, across: Vector, known: Vector) -> tuple[float, float]:
    """How long c* may be. Where a few unknown coordinates could make up most of it, the two are far apart."""
    square, reach = mean @ mean + across.sum(), Z_95 * np.sqrt(2 * across @ across)
    # A weight that is large only by its prior may be no larger than the others.
    squares = mean**2 + across
    modest = np.maximum(known**2, np.minimum(squares, TYPICAL * np.median(squares))).sum()
    least = float(np.max([min(square - reach, modest), known @ known, 1e-4 * square]))
    return float(np.sqrt(least)) or 1.0, float(np.sqrt(square + reach)) or 1.0
