"""The mixed logit: each person keeps weights of their own, drawn from one normal distribution.

It is fitted by EM. A person's posterior is sampled by importance, from its Laplace approximation, and each
sample serves many steps, since only the prior changes between them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import chdtri, logsumexp, ndtr

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.memory import require_memory
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.inference import Sampling, draws_around, power, sandwich, standard_normals
from sim.fitting.estimators.logit import PRECISION, softmax, terms_at

FREEDOM = 6  # Of the Student proposal, whose tails cover those of a skewed posterior.
ROTATIONS = 511
PRIOR_PEOPLE = 3.0  # The covariance is shrunk toward its first guess as if by so many more people.
BLOCK = 2**18  # Numbers at a time.


def _quadrature(count: int, dim: int) -> tuple[Matrix, Vector]:
    """Draws from Student's t, and the log of each one's weight over the standard normal's kernel.

    They are adjusted to give a normal's moments exactly.
    """
    points = standard_normals(count, dim + 1)
    halves = np.tile(points[: count // 2, -1], 2)
    points = points[:, :-1] * np.sqrt(FREEDOM / chdtri(FREEDOM, ndtr(halves)))[:, None]
    squares = (points**2).sum(axis=1)
    logs = (FREEDOM + dim) / 2 * np.log1p(squares / FREEDOM) - squares / 2
    logs -= logsumexp(logs)
    points = points @ power((points.T * np.exp(logs)) @ points, -0.5)
    return points, logs + (points**2).sum(axis=1) / 2


def _rotations(comparisons: Comparisons, people: Indices, count: int) -> np.ndarray:
    """Each person turns the shared draws their own way, or the fit would bend toward the gaps among them.

    Which way goes by what they chose, and not by their name or their place in the log.
    """
    rng, dim = np.random.default_rng(0), comparisons.dim
    people = np.repeat(people, comparisons.sizes - 1)
    marks = np.bincount(people, np.tanh(comparisons.leads @ rng.random(dim)), count).astype(np.float32)
    ranks = np.unique(marks, return_inverse=True)[1]
    return np.linalg.qr(rng.standard_normal((ROTATIONS, dim, dim)))[0][ranks % ROTATIONS]


class Posteriors:
    """Weighted draws of each person's weights. One more row, the last, is for a stranger."""

    def __init__(self, comparisons: Comparisons, mean: Vector, tastes: Matrix) -> None:
        assert comparisons.sampling.people is not None
        self.people, dim = comparisons.sampling.people, comparisons.dim
        count = comparisons.sampling.clusters + 1
        draws = int(2 ** np.log2(2**24 / len(comparisons.leads)).clip(np.log2(8 * dim), 9).clip(6).round())
        require_memory(
            8 * count * (4 * draws + 8 * dim**2), f"{count - 1:,} people with {dim:,} weights each"
        )
        # A sampling weight says how much a person counts, and not how sure their choices are.
        self.comparisons = replace(comparisons, sampling=Sampling(np.ones(comparisons.count), self.people))
        self.normals, self._corrections = _quadrature(draws, dim)
        self._squares = (self.normals[:, :, None] * self.normals[:, None]).reshape(draws, -1)
        self._rotations = _rotations(comparisons, self.people, count)
        self.modes = np.tile(mean, (count, 1))
        self.resample(mean, tastes)

    def resample(self, mean: Vector, tastes: Matrix) -> None:
        curvatures = self._find_modes(mean, np.linalg.inv(tastes))
        roots = np.linalg.cholesky(np.linalg.inv(curvatures))
        self.roots, volumes = roots @ self._rotations, np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        self._evidence = volumes[:, None] + self._corrections
        leads, starts = self.comparisons.leads, self.comparisons.starts
        for situations, margins in self._utilities(-leads, starts, self.people):
            rivals = starts[situations.start : situations.stop + 1] - starts[situations.start]
            odds = np.exp(margins.clip(max=80, out=margins), out=margins)
            totals = sparse.csr_array((np.ones(len(odds), odds.dtype), np.arange(len(odds)), rivals)) @ odds
            present, places = np.unique(self.people[situations], return_inverse=True)
            self._evidence[present] -= Sampling(np.ones(len(places)), places).totals(np.log(1 + totals))
        self.reweigh(mean, tastes)

    def _find_modes(self, mean: Vector, precision: np.ndarray) -> np.ndarray:
        """Newton's method for everyone at once. Returns the curvatures."""
        count = len(self.modes)
        steps, best = np.zeros_like(self.modes), np.full(count, -np.inf)
        for _ in range(40):
            trial = self.modes + steps
            terms, pulls = terms_at(self.comparisons, trial, self.people), (trial - mean) @ precision
            values = np.bincount(self.people, terms.logs, count) - ((trial - mean) * pulls).sum(axis=1) / 2
            pulls[:-1] -= self.comparisons.sampling.totals(terms.scores)
            onward = -np.linalg.solve(terms.information + precision, pulls[..., None])[..., 0]
            better = values >= best - 1e-9
            self.modes[better], best[better] = trial[better], values[better]
            steps = np.where(better[:, None], onward, steps / 2)
            if better.all() and -(pulls * steps).sum(axis=1).min() < 0.25:
                break
        self.modes += steps
        return terms.information + precision

    def _utilities(self, rows: Matrix, starts: Indices, people: Indices) -> Iterator[tuple[slice, Matrix]]:
        """For blocks of situations: the value of each row to each draw of its person's weights."""
        stride = max(1, BLOCK * len(people) // ((len(self.normals) + rows.shape[1] ** 2) * len(rows)))
        normals = np.column_stack([self.normals, np.ones(len(self.normals))]).T.astype(np.float32)
        maps = np.concatenate([self.roots, self.modes[..., None]], axis=2)
        for first in range(0, len(people), stride):
            edges = starts[first : first + stride + 1]
            whose = people[first : first + stride].repeat(np.diff(edges))
            loadings = np.einsum("ri,rij->rj", rows[edges[0] : edges[-1]], maps[whose])
            yield slice(first, first + len(edges) - 1), loadings.astype(np.float32) @ normals

    def reweigh(self, mean: Vector, tastes: Matrix) -> None:
        """Weigh the draws for another population. Sets each person's `shares` and `log_likelihoods`."""
        whiten = np.linalg.inv(np.linalg.cholesky(tastes))
        centres, maps = (self.modes - mean) @ whiten.T, whiten @ self.roots
        logs = self._evidence - np.einsum("pi,pij->pj", centres, maps) @ self.normals.T
        logs -= (maps.swapaxes(1, 2) @ maps).reshape(len(maps), -1) @ self._squares.T / 2
        top = logs.max(axis=1)
        shares = np.exp(logs - top[:, None])
        totals = shares.sum(axis=1)
        self.shares = shares / totals[:, None]
        constant = np.log(whiten.diagonal()).sum()
        self.log_likelihoods = top + np.log(totals) - (centres**2).sum(axis=1) / 2 + constant

    def moments(self) -> tuple[Matrix, np.ndarray]:
        """The mean and the covariance of the weights of each person who chose."""
        shares, roots = self.shares[:-1], self.roots[:-1]
        first = shares @ self.normals
        second = (shares @ self._squares).reshape(roots.shape) - first[:, :, None] * first[:, None]
        return self.modes[:-1] + (roots @ first[..., None])[..., 0], roots @ second @ roots.swapaxes(1, 2)

    def chances(self, options: Matrix, starts: Indices, people: Indices, shift: Vector) -> Vector:
        """Of each option, once everyone's weights have moved by `shift`. The person −1 is a stranger."""
        options = options - options[starts[:-1]].repeat(np.diff(starts), axis=0)
        chances = np.empty(len(options))
        for situations, utilities in self._utilities(options, starts, people):
            edges = starts[situations.start : situations.stop + 1]
            rows, shares = slice(edges[0], edges[-1]), self.shares[people[situations].repeat(np.diff(edges))]
            drawn = softmax(utilities + (options[rows] @ shift)[:, None], edges - edges[0])
            chances[rows] = np.einsum("rd,rd->r", drawn, shares)
        return chances


def fit_mixed_logit(comparisons: Comparisons, logit: Estimate) -> Estimate:
    sampling, dim, mean = comparisons.sampling, comparisons.dim, logit.weights
    assert sampling.people is not None
    shares = np.bincount(sampling.people, sampling.weights) / np.bincount(sampling.people)
    shares /= shares.mean()
    tastes = guess = np.diag(mean**2 + np.mean(mean**2) + 0.1) / 8
    posteriors = Posteriors(comparisons, mean, tastes)
    for _ in range(20):
        before = shares @ posteriors.log_likelihoods[:-1]
        for _ in range(5):
            means, covariances = posteriors.moments()
            mean = shares @ means / len(shares)
            scatter = ((means - mean).T * shares) @ (means - mean) + np.tensordot(shares, covariances, 1)
            tastes = (scatter + PRIOR_PEOPLE * guess) / (len(shares) + PRIOR_PEOPLE)
            posteriors.reweigh(mean, tastes)
        if (reached := shares @ posteriors.log_likelihoods[:-1]) - before < 0.3:
            break
        posteriors.resample(mean, tastes)
    # Louis's formula: what the people's own weights would tell, less what is unknown of them.
    (means, covariances), precision = posteriors.moments(), np.linalg.inv(tastes)
    information = precision @ (len(shares) * tastes - np.tensordot(shares, covariances, 1)) @ precision
    scores = shares[:, None] * (means - mean) @ precision
    draws = draws_around(mean, sandwich(information + PRECISION * np.eye(dim), scores), len(shares))
    merit = sampling.efficiency * reached - dim * (dim + 1) / 2
    return Estimate("people", mean, draws, Noise(option=1.0), tastes, merit=merit)
