"""Maximum likelihood under a weak prior, and standard errors that do not trust the model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit
lazy from scipy.optimize import minimize
lazy from scipy.stats import qmc

from sim.core.arrays import Indices, Matrix, Vector
from sim.fitting.estimate import DRAWS

# For some parameters: the log-likelihood of each situation, and its gradient, which is called the score.
Likelihood = Callable[[Vector], tuple[Vector, Matrix]]


@dataclass(frozen=True)
class Sampling:
    """How the situations were sampled: each one's weight, with a mean of one, and who chose in it."""

    weights: Vector
    people: Indices | None = None

    @property
    def clusters(self) -> int:
        return len(self.weights) if self.people is None else int(self.people.max()) + 1

    @property
    def efficiency(self) -> float:
        """What unequal weights leave of the sample's size."""
        return float(1 / np.mean(self.weights**2))

    def among(self, situations: Indices) -> Sampling:
        return Sampling(self.weights[situations], None if self.people is None else self.people[situations])

    def totals(self, scores: Matrix) -> Matrix:
        """The weighted scores of each person or, if nobody is named, of each situation."""
        if self.people is None:
            return scores * self.weights[:, None]
        return sparse.csc_array((self.weights, self.people, np.arange(len(scores) + 1))) @ scores

    def information(self, scores: Matrix) -> Matrix:
        return scores.T @ (scores * self.weights[:, None])


@lru_cache(maxsize=8)
def standard_normals(count: int, dim: int) -> Matrix:
    """Sobol points, made normal and symmetric. They are the same in every fit, so no seed moves a figure."""
    half = ndtri(qmc.Sobol(dim, seed=0).random(count // 2))
    points = np.vstack([half, -half])
    return points @ power(points.T @ points / count, -0.5) if 4 * dim <= count else points


def power(matrix: Matrix, exponent: float) -> Matrix:
    """A power of a symmetric matrix. Directions with no variance stay at zero."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-15 * values.max(initial=0)
    return (vectors[:, kept] * values[kept] ** exponent) @ vectors[:, kept].T


def sandwich(information: Matrix, totals: Matrix) -> Matrix:
    """The robust covariance. It is never below the model's own, as it would be where scores vanish."""
    root = power(information, -0.5)
    values, vectors = np.linalg.eigh(root @ (totals.T @ totals) @ root)
    return root @ (vectors * values.clip(min=1)) @ vectors.T @ root


def draws_around(mean: Vector, covariance: Matrix, clusters: int) -> Matrix:
    """Normal draws, widened as Student's t is where the clusters are few."""
    widening = stdtrit(max(clusters - 1, 2), 0.975) / ndtri(0.975)
    return mean + widening * standard_normals(DRAWS, len(mean)) @ power(covariance, 0.5)


@dataclass(frozen=True)
class Optimum:
    parameters: Vector
    draws: Matrix
    log_likelihood: float


def maximize(
    likelihood: Likelihood, sampling: Sampling, start: Vector, mean: Vector, precision: Matrix
) -> Optimum:
    """By BFGS, from the curvature that the scores give, under a normal prior."""
    root = power(sampling.information(likelihood(start)[1]) + precision, -0.5)

    def loss(step: Vector) -> tuple[float, Vector]:
        parameters = start + root @ step
        logs, scores = likelihood(parameters)
        pull = precision @ (parameters - mean)
        value = (parameters - mean) @ pull / 2 - sampling.weights @ logs
        return float(value) if np.isfinite(value) else 1e300, root @ np.nan_to_num(
            pull - sampling.weights @ scores
        )

    options = {"gtol": 0.003, "maxiter": 200}  # The steps are in standard errors.
    best = start + root @ minimize(loss, np.zeros(len(start)), jac=True, method="BFGS", options=options).x
    logs, scores = likelihood(best)
    covariance = sandwich(sampling.information(scores) + precision, sampling.totals(scores))
    return Optimum(best, draws_around(best, covariance, sampling.clusters), float(sampling.weights @ logs))


def with_lapses(logs: Vector, scores: Matrix, sizes: Indices, log_odds: float) -> tuple[Vector, Matrix]:
    """A likelihood, once a share of the choices is made at random. Its log odds are the last parameter."""
    careless = -np.logaddexp(0, -log_odds)
    careful = logs + careless - log_odds
    mixed = np.logaddexp(careful, careless - np.log(sizes))
    heeded = np.exp(careful - mixed)
    return mixed, np.column_stack([scores * heeded[:, None], 1 - heeded - np.exp(careless)])
