"""A short log that one objective explains: its choosers may err, and not have done so yet."""

import numpy as np

from sim.core.arrays import Matrix, Vector, unit
from sim.fitting.estimate import DRAWS
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.cone import CHAINS

SHORT = 25  # Choices for each weight. In a longer log, errors that matter would have shown.
SCALE = 2.5  # Of the Cauchy prior on the logit's weights, per typical lead.
STEPS = 25  # Between the draws that are kept.


def allowing_for_errors(comparisons: Comparisons, cone: Matrix) -> Matrix:
    """Directions from a logit's posterior, by Metropolis chains that start from those in the `cone`.

    The prior's tail is so long that it holds choosers who hardly err, and their posterior is the cone.
    """
    rng, dim = np.random.default_rng(0), comparisons.dim
    starts = comparisons.starts[:-1][comparisons.sizes > 1]

    def log_density(directions: Matrix, lengths: Vector) -> Vector:
        """Over directions and the logarithms of lengths."""
        odds = np.exp(np.minimum(-comparisons.leads @ directions.T * lengths, 100))
        prior = dim * np.log(lengths) - (dim + 1) / 2 * np.log1p((lengths / SCALE) ** 2)
        return prior - np.log1p(np.add.reduceat(odds, starts)).sum(axis=0)

    directions, lengths, kept = cone[-CHAINS:].copy(), np.full(CHAINS, SCALE * dim**0.5), []
    density = log_density(directions, lengths)
    for step in range(2 * STEPS * DRAWS // CHAINS):
        sizes = np.exp(rng.uniform(-4, 0, (CHAINS, 1))) / dim**0.5
        turned = unit(directions + sizes * rng.standard_normal(directions.shape))
        stretched = lengths * np.exp(0.5 * rng.standard_normal(CHAINS))
        proposed = log_density(turned, stretched)
        moves = proposed - density > -rng.exponential(size=CHAINS)
        directions[moves], lengths[moves], density[moves] = turned[moves], stretched[moves], proposed[moves]
        if (step + 1) % STEPS == 0:
            kept.append(directions.copy())
    return np.vstack(kept)[-DRAWS:]
