"""What is believed about how the agent errs.

Each round is of one kind: exact; with an error on the weights, or on each option, at one of the `LEVELS`; or
an outlier. A model says how common each kind is, and the belief is a distribution over a list of models.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import vector_kernel
from sim.core.state import stored
from sim.learners.bayes.constants import (
    EXACT_ODDS,
    FLATTERY,
    LAPSES,
    LEEWAY,
    LEVELS,
    OUTLIERS,
    RARE,
    SWITCHING,
)

# The kinds, in order: exact, on the weights, on the options, and the outlier.
EXACT, ON_WEIGHTS, ON_OPTIONS, OUTLIER = 0, 1, 1 + len(LEVELS), 1 + 2 * len(LEVELS)
KINDS = OUTLIER + 1
KIND_LEVELS = np.concatenate([[1e-5], LEVELS, LEVELS])


def _models() -> tuple[Matrix, Vector]:
    """Each model's share of each kind, one model to a column; and the prior over models."""
    kinds, errors = np.eye(KINDS), []
    for family in (kinds[ON_WEIGHTS:ON_OPTIONS], kinds[ON_OPTIONS:OUTLIER]):
        errors += [*family, *(family[:-1] + family[1:]) / 2]
    manners = [(kinds[EXACT], EXACT_ODDS)]
    manners += [
        (share * error + (1 - share) * kinds[EXACT], odds) for error, (share, odds) in product(errors, LAPSES)
    ]
    models, prior = [], []
    for (manner, odds), (share, more_odds) in product(manners, OUTLIERS):
        larger = np.append(KIND_LEVELS[manner[:OUTLIER] > 0].max() < KIND_LEVELS, False)
        models.append((1 - share) * manner + share * kinds[OUTLIER] + larger * LEEWAY[int(manner[EXACT] < 1)])
        prior.append(odds * more_odds)
    return np.array([model / model.sum() for model in models]).T.copy(), np.array(prior) / sum(prior)


MODELS, MODEL_PRIOR = _models()


@stored("bayes.noise")
@dataclass
class NoiseModel:
    prior: Vector  # Over the models.
    posterior: Vector
    shares: Vector  # The chance that the next round is of each kind.

    @classmethod
    def of(cls, prior: Vector) -> NoiseModel:
        return cls(prior, prior.copy(), MODELS @ prior)

    def learn(self, evidence: Matrix, weights: Indices) -> None:
        """Take rounds in order: the log likelihood of each kind, and how many rounds each row stands for."""
        _filter(MODELS, self.prior, evidence, weights, self.posterior, self.shares)

    def level(self, on_options: float = 1.0) -> float:
        """The root mean square of the level in the likeliest model, outliers and leeway aside.

        `on_options` is a factor on the levels of the errors there.
        """
        shares = MODELS[:OUTLIER, self.posterior.argmax()]
        levels = np.append(KIND_LEVELS[:ON_OPTIONS], on_options * LEVELS)
        return round(float(np.sqrt(np.average(levels**2, weights=shares * (shares > 0.005)))), 4)

    @property
    def flattery(self) -> Vector:
        """The nats that each kind gains, at full doubt, from a search for rivals that was cut short."""
        return np.append(FLATTERY[0] * KIND_LEVELS, FLATTERY[1] * self.shares[OUTLIER])

    @property
    def is_exact(self) -> bool:
        return bool(self.shares[EXACT] > 1 - RARE)

    @property
    def largest_levels(self) -> list[float]:
        """The largest that are not rare: on the weights, and on the options."""
        common = self.shares[ON_WEIGHTS:OUTLIER].reshape(2, -1) > 2 * RARE
        return (common * LEVELS).max(axis=1).tolist()

    def typical_levels(self, count: int) -> Vector:
        """Evenly spaced quantiles of the level."""
        below = np.append(self.shares[EXACT], self.shares[ON_WEIGHTS:OUTLIER].reshape(2, -1).sum(axis=0))
        below = below.cumsum()
        return KIND_LEVELS[below.searchsorted((np.arange(count) + 0.5) * (below[-1] / count))]


@vector_kernel
def _filter(
    models: Matrix, prior: Vector, evidence: Matrix, weights: Indices, posterior: Vector, shares: Vector
) -> None:
    for row in range(len(weights)):
        likelihoods, top = np.zeros(len(posterior)), -np.inf
        for kind in range(KINDS):
            top = max(top, evidence[row, kind])
        for kind in range(KINDS):
            likelihood = np.exp(evidence[row, kind] - top)
            for model in range(len(posterior)):
                likelihoods[model] += likelihood * models[kind, model]
        for bit in range(64):  # A row of many rounds is taken in powers of two.
            if weights[row] >> bit & 1:
                total, switching = 0.0, SWITCHING * (1 << bit)
                for model in range(len(posterior)):
                    total += likelihoods[model] * posterior[model]
                kept = (1 - switching) / total
                for model in range(len(posterior)):
                    posterior[model] = kept * likelihoods[model] * posterior[model] + switching * prior[model]
            if weights[row] >> bit <= 1:
                break
            for model in range(len(posterior)):
                likelihoods[model] **= 2
    for kind in range(KINDS):
        total = 0.0
        for model in range(len(posterior)):
            total += models[kind, model] * posterior[model]
        shares[kind] = total
