"""The method of simulated moments (McFadden 1989), for choosers of baskets and routes.

They may misjudge each product or link by a log-normal factor, and each weight likewise. The weights and the
two levels of error are those with which simulated choices look like the real ones: in each feature's total,
and in how far they stray from the choice that a pilot estimate would make.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sim.core.arrays import Indices, Matrix, Sparse, Vector
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.inference import Sampling, draws_around, power
from sim.sets.base import ActionSets

SIMULATED = 6000  # Choices at each trial, though never under two for each real one.
BLOCK = 2**19  # Numbers at a time.
REACH = 0.5  # Of the trial steps that give the slopes, in units of the choosers' own error.
LEVEL = 0.2  # Of the errors, at first.


@dataclass(frozen=True)
class Elements:
    """Sets whose actions are amounts of links or products, each worth the weighted sum of its features."""

    sets: ActionSets
    chosen: Sparse
    features: (
        Matrix | None
    )  # A row for each element or, stacked, for each round's. None if it has its own weight.
    order: Indices  # The elements and the rounds, by what the log says of them.
    rounds: Indices  # So neither names nor rows decide which random numbers they meet.

    def totals(self, actions: Matrix, rounds: Indices) -> Matrix:
        if self.features is None:
            return actions
        return (
            actions @ self.features
            if self.features.ndim == 2
            else np.einsum("re,ref->rf", actions, self.features[rounds])
        )

    def values(self, weights: Matrix, rounds: Indices) -> Matrix:
        """Of each element, for a row of weights for each round."""
        if self.features is None:
            return weights.clip(min=0)
        values = (
            weights @ self.features.T
            if self.features.ndim == 2
            else np.einsum("rf,ref->re", weights, self.features[rounds])
        )
        return values.clip(min=0)

    def best(self, weights: Vector, rounds: Indices) -> Matrix:
        return self.sets.solve(self.values(np.tile(weights, (len(rounds), 1)), rounds), rounds)

    def blocks(self) -> Iterator[Indices]:
        return iter(np.array_split(self.rounds, 1 + len(self.rounds) * self.sets.dim // BLOCK))

    def errors(self, count: int, dim: int, rng: np.random.Generator) -> tuple[np.ndarray, Matrix]:
        """Standard normals: for each element, and for each weight."""
        own = np.empty((count, self.sets.dim), np.float32)
        own[:, self.order] = rng.standard_normal(own.shape, np.float32)
        return own, rng.standard_normal((count, dim)) * (self.features is not None)

    def act(self, parameters: Matrix, errors: tuple[Matrix, Matrix], rounds: Indices) -> Matrix:
        """A row of `parameters` has the weights, and then the levels of error on elements and on weights."""
        weights = parameters[:, :-2] * np.exp(parameters[:, -1:] * errors[1])
        factors = np.exp(parameters[:, -2:-1].astype(np.float32) * errors[0])
        return self.sets.solve(self.values(weights, rounds) * factors, rounds)

    def simulate(self, estimate: Estimate, weights: Vector, draws: int) -> Iterator[tuple[Indices, Matrix]]:
        """Choices for blocks of rounds, `draws` times over, with the same random numbers at each call."""
        rng, deviations = np.random.default_rng(0), estimate.noise.weights
        level = 0.0 if deviations is None else np.linalg.norm(deviations) / np.linalg.norm(estimate.weights)
        parameters = np.append(weights, [estimate.noise.option, level])
        for rounds in self.blocks():
            for _ in range(draws):
                errors = self.errors(len(rounds), len(weights), rng)
                yield rounds, self.act(np.tile(parameters, (len(rounds), 1)), errors, rounds)

    @property
    def draws(self) -> int:
        return int(np.clip(SIMULATED // len(self.rounds), 2, 64))


def _statistics(elements: Elements, actions: Matrix, pilot: Matrix, rounds: Indices) -> Matrix:
    totals = elements.totals(actions - pilot, rounds)
    strayed = np.abs(actions - pilot).sum(axis=1)
    return np.column_stack([totals, strayed > 0, np.sqrt(strayed), np.sqrt(np.abs(totals).sum(axis=1))])


def _trial(
    elements: Elements, sampling: Sampling, parameters: Vector, steps: Vector, seed: int
) -> tuple[Matrix, Matrix, Vector]:
    """Each round's observed less simulated statistics, the slopes of their total, and their variance.

    Every simulated choice is made again with each parameter a step up or down at random, so that two
    simulations give all the slopes, however many they are.
    """
    rng, size, draws = np.random.default_rng(seed), len(parameters), elements.draws
    gaps, slopes, squares = (
        np.zeros((len(elements.rounds), size + 1)),
        np.zeros((size + 1, size)),
        np.zeros(size + 1),
    )
    # The weights that are the elements' own take their turn in the elements' order.
    turns = (
        np.argsort([*elements.order, size - 2, size - 1]) if elements.features is None else np.arange(size)
    )
    for rounds in elements.blocks():
        pilot, shares = elements.best(parameters[:-2], rounds), sampling.weights[rounds, None] / draws
        observed = _statistics(elements, elements.chosen[rounds].toarray(), pilot, rounds)
        for _ in range(draws):
            errors, signs = (
                elements.errors(len(rounds), size - 2, rng),
                rng.choice([-1, 1], (len(rounds), size))[:, turns],
            )
            here, there = (
                _statistics(elements, elements.act(parameters + move * steps, errors, rounds), pilot, rounds)
                for move in (0 * signs, signs)
            )
            gaps[rounds] += (observed - here) / draws
            slopes += ((there - here) * shares).T @ signs / steps
            squares += ((observed - here) ** 2 * shares).sum(axis=0)
    return gaps, slopes, squares


def fit_moments(elements: Elements, sampling: Sampling, start: Vector) -> Estimate:
    """By Gauss–Newton, from weights of about the right size. A weak prior holds those never shown."""
    dim, sizes = len(start), np.append(np.abs(start).clip(min=np.abs(start).mean() / 4), [1.0, 1.0])
    mean = np.append(start, [LEVEL, 0.0])
    parameters, reach = np.append(start, [LEVEL, LEVEL / 2 * (elements.features is not None)]), 1.0
    last, shared = np.zeros(dim + 2), np.zeros((dim + 3, dim + 2))
    for turn in range(40):
        scales = np.append(np.hypot(parameters[:dim], sizes[:dim] / 10), [0.5, 0.5])
        steps = REACH * scales * np.hypot(*parameters[dim:])
        gaps, slopes, squares = _trial(elements, sampling, parameters, steps, turn)
        shared = slopes if np.abs(last / steps).max() > 1 else (shared + slopes) / 2
        # Choices do not show the weights' common scale, so the prior holds it.
        length = np.append(parameters[:dim] / sizes[:dim] ** 2, [0, 0]) / np.sum(
            (parameters / sizes)[:dim] ** 2
        )
        precision = np.diag(np.append(0.1 / sizes[:dim] ** 2, [1.0, 25.0]))
        weighted = shared.T / (squares + squares.mean() * 1e-6 + 1e-12)
        inverse = power(weighted @ shared + precision + 1e8 * np.outer(length, length), -1)
        step = inverse @ (weighted @ (sampling.weights @ gaps) - precision @ (parameters - mean))
        influences = sampling.totals(gaps) @ weighted.T @ inverse
        covariance = influences.T @ influences + inverse @ precision @ inverse
        reach = (
            reach / 2
            if step @ (last / scales**2) < 0 and np.abs(step / steps).max() > 2
            else min(1, 1.5 * reach)
        )
        last = reach * step.clip(-0.7 * scales, 0.7 * scales)
        last[dim:] = last[dim:].clip(-0.6 * parameters[dim:], 0.15)
        parameters = parameters + last
        if turn > 2 and np.mean(last**2 / covariance.diagonal()) < 0.6 and np.abs(last / steps).mean() < 1:
            break
    weights, (own, level) = parameters[:dim], parameters[dim:]
    noise = Noise(float(own), weights=None if elements.features is None else level * np.abs(weights))
    draws = draws_around(weights, covariance[:dim, :dim], sampling.clusters)
    return Estimate("weights" if level > 2 * own else "elements", weights, draws, noise)
