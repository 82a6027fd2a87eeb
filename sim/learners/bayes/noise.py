"""What is believed about how the agent errs.

Each round is of one kind: the agent optimized c* + σξ for one of the `LEVELS` σ, or it optimized something
unrelated. A model says how common each kind is, and the belief is a distribution over a fixed list of models.
"""

from itertools import product

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import vector_kernel

LEVELS = np.array([1e-5, 0.04, 0.1, 0.22, 0.5, 1.2])
OUTLIER = len(LEVELS)
KINDS = OUTLIER + 1

SWITCHING = 1e-4  # The chance in each round that the agent changes its model.


def _models() -> tuple[Matrix, Vector]:
    """Each model's share of each kind, one model to a column; and the prior over models."""
    kinds = np.eye(KINDS)
    noisy = [*kinds[1:OUTLIER], *(kinds[1 : OUTLIER - 1] + kinds[2:OUTLIER]) / 2]
    manners = [(kinds[0], 50.0)]
    for kind, (share, odds) in product(noisy, ((1.0, 1.0), (0.5, 0.1), (0.2, 0.1))):
        manners.append((share * kind + (1 - share) * kinds[0], odds))
    outliers = ((1e-4, 90), (0.02, 4), (0.08, 2), (0.2, 2), (0.45, 1), (0.9, 1))
    models, prior = [], []
    for (manner, odds), (share, more_odds) in product(manners, outliers):
        tail = (1e-4 if manner[0] == 1 else 1e-3) * (manner.cumsum() >= 1)  # No level is ever ruled out.
        models.append((1 - share) * manner + share * kinds[OUTLIER] + tail)
        prior.append(odds * more_odds)
    return np.array([model / model.sum() for model in models]).T.copy(), np.array(prior) / sum(prior)


MODELS, MODEL_PRIOR = _models()
# Real choices fit many mixtures about equally well, each with other weights. These few give one fit in
# any order: one level, whose gaps the length of c makes up for, and hardly any outliers.
IS_PLAIN = MODELS[[0, 2, 4]].max(axis=0) > 0.95


class Noise:
    def __init__(self, steady: bool = False) -> None:
        self.steady = steady  # Then it has one plain model throughout.
        self.chances = MODEL_PRIOR * IS_PLAIN / (MODEL_PRIOR @ IS_PLAIN) if steady else MODEL_PRIOR.copy()
        self.shares = MODELS @ self.chances  # The chance that the next round is of each kind.

    def learn(self, evidence: Matrix) -> None:
        """Take some rounds in order, each a row with the log likelihood of each kind."""
        _filter(MODELS, MODEL_PRIOR, 0.0 if self.steady else SWITCHING, evidence, self.chances, self.shares)

    @property
    def level(self) -> float:
        """The root mean square of σ in the likeliest model, outliers and the tail aside."""
        shares = MODELS[:OUTLIER, self.chances.argmax()]
        return round(float(np.sqrt(np.average(LEVELS**2, weights=shares * (shares > 0.005)))), 4)

    def typical_levels(self, count: int) -> Vector:
        """Evenly spaced quantiles of σ."""
        below = self.shares[:OUTLIER].cumsum()
        return LEVELS[below.searchsorted((np.arange(count) + 0.5) * (below[-1] / count))]


@vector_kernel
def _filter(
    models: Matrix, prior: Vector, switching: float, evidence: Matrix, chances: Vector, shares: Vector
) -> None:
    likelihoods = np.empty(len(chances))
    for row in evidence:
        likelihoods[:] = 0.0
        top = row.max()
        for kind in range(KINDS):
            likelihood = np.exp(row[kind] - top)
            for model in range(len(chances)):
                likelihoods[model] += likelihood * models[kind, model]
        total = 0.0
        for model in range(len(chances)):
            total += likelihoods[model] * chances[model]
        kept = (1 - switching) / total
        for model in range(len(chances)):
            chances[model] = kept * likelihoods[model] * chances[model] + switching * prior[model]
    for kind in range(KINDS):
        total = 0.0
        for model in range(len(chances)):
            total += models[kind, model] * chances[model]
        shares[kind] = total
