"""What every estimator returns."""

from dataclasses import dataclass, replace

import numpy as np

from sim.core.arrays import Matrix, Vector

DRAWS = 2048


@dataclass(frozen=True)
class Noise:
    """How far choices stray from the best."""

    option: float = 0.0  # The scale of an error on each option, or the relative one on each link or product.
    lapse: float = 0.0  # The share of choices that are made at random.
    weights: Vector | None = None  # The deviation of each weight from one choice to the next.


@dataclass(frozen=True)
class Estimate:
    errors: str  # The name of the model of errors.
    weights: Vector
    draws: Matrix  # Weights that the log allows as well. Every interval is a pair of their quantiles.
    noise: Noise
    tastes: Matrix | None = None  # The covariance of the weights between people.
    offsets: Matrix | None = (
        None  # On a network: what each arc and turn costs besides, on the way to each area.
    )
    merit: float = 0.0  # The log-likelihood, less one for each parameter: −½ of Akaike's criterion.

    @property
    def is_logit(self) -> bool:
        """Whether a standard Gumbel error gives the weights a scale."""
        return self.errors in ("logit", "random", "people")

    def scaled(self, factors: Vector) -> Estimate:
        """The same estimate, for features that are divided by `factors`."""
        deviations = self.noise.weights
        return replace(
            self,
            weights=self.weights * factors,
            draws=self.draws * factors,
            noise=replace(self.noise, weights=None if deviations is None else deviations * factors),
            tastes=None if self.tastes is None else self.tastes * np.outer(factors, factors),
        )


def interval(draws: Matrix) -> tuple[Vector, Vector]:
    """The ends of a 95% interval for each column."""
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return lower, upper
