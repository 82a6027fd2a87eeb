"""Choosers of baskets and routes, simulated."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sim.core.arrays import Indices, Matrix, Sparse, Vector
from sim.fitting.estimate import Estimate
from sim.sets.base import ActionSets

SIMULATED = 6000  # Choices in one simulation of a log, for ten weights or fewer.
WORK = 3 * 10**6  # Choices times elements.
BLOCK = 2**19  # Numbers at a time.


class Luck(NamedTuple):
    """The random numbers of some simulated choices."""

    elements: np.ndarray  # Standard normals,
    weights: Matrix
    sets: Vector  # and uniforms, for what the log does not say of the sets.


@dataclass(frozen=True)
class Elements:
    """Sets whose actions are amounts of links or products, each worth the weighted sum of its features.

    `features` has a row for each element, or such rows for each round. Without, each has its own weight.
    """

    sets: ActionSets
    chosen: Sparse
    features: Matrix | None
    order: Indices  # The elements and the rounds, by what the log says of them,
    rounds: Indices  # so that neither names nor rows decide which random numbers they meet.
    are_known: ClassVar = True  # Whether the log gives the sets in full, so that luck has no part in them.

    def draws(self, weights: int) -> int:
        """How often to simulate each choice. More weights need more, as far as the work allows."""
        wanted = max(SIMULATED, min(SIMULATED * weights // 10, WORK // self.sets.dim))
        return int(np.clip(wanted // len(self.rounds), 2, 64))

    def blocks(self) -> list[Indices]:
        return np.array_split(self.rounds, 1 + len(self.rounds) * self.sets.dim // BLOCK)

    def totals(self, actions: Matrix, rounds: Indices) -> Matrix:
        if self.features is None:
            return actions
        if self.features.ndim == 2:
            return actions @ self.features
        return np.einsum("re,ref->rf", actions, self.features[rounds])

    def values(self, weights: Matrix, rounds: Indices) -> Matrix:
        """Of each element, for a row of weights for each round."""
        if self.features is None:
            return weights.clip(min=0)
        if self.features.ndim == 2:
            return (weights @ self.features.T).clip(min=0)
        return np.einsum("rf,ref->re", weights, self.features[rounds]).clip(min=0)

    def best(self, weights: Vector, rounds: Indices) -> Matrix:
        return self.sets.solve(self.values(np.tile(weights, (len(rounds), 1)), rounds), rounds)

    def pilot(self, weights: Vector, rounds: Indices) -> Callable[[Matrix], Matrix]:
        """From some actions to the best ones of the sets that a log would show with them."""
        best = self.best(weights, rounds)
        return lambda actions: best

    def luck(self, count: int, dim: int, rng: np.random.Generator) -> Luck:
        own = rng.standard_normal((count, self.sets.dim), np.float32).take(np.argsort(self.order), axis=1)
        return Luck(own, rng.standard_normal((count, dim)) * (self.features is not None), rng.random(count))

    def act(self, parameters: Matrix, luck: Luck, rounds: Indices) -> Matrix:
        """A row of `parameters` has the weights, and then the levels of error on elements and on weights."""
        weights = parameters[:, :-2] * np.exp(parameters[:, -1:] * luck.weights)
        factors = np.exp(parameters[:, -2:-1].astype(np.float32) * luck.elements)
        return self._choose(self.values(weights, rounds) * factors, luck, rounds)

    def _choose(self, values: Matrix, luck: Luck, rounds: Indices) -> Matrix:
        return self.sets.solve(values, rounds)

    def simulate(self, estimate: Estimate, weights: Vector, draws: int) -> Iterator[tuple[Indices, Matrix]]:
        """Choices for blocks of rounds, `draws` times over, with the same random numbers at each call."""
        rng, deviations = np.random.default_rng(0), estimate.noise.weights
        level = 0.0 if deviations is None else np.linalg.norm(deviations) / np.linalg.norm(estimate.weights)
        parameters = np.append(weights, [estimate.noise.option, level])
        for rounds in self.blocks():
            for _ in range(draws):
                luck = self.luck(len(rounds), len(weights), rng)
                yield rounds, self.act(np.tile(parameters, (len(rounds), 1)), luck, rounds)
