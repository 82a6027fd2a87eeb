"""What baskets and routes with features share: choices whose chances are known only by simulating them."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from sim.core.arrays import Flags, Indices, Matrix, Sparse, Vector
from sim.core.errors import InputError
from sim.data.logs.sample import Sample
from sim.fitting.changes import Change
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.elements import Elements
from sim.fitting.estimators.moments import fit_moments
from sim.fitting.estimators.rivals import OracleRivals, fit_exact
from sim.fitting.models.base import NOT_EXACT, NOT_SHOWN, ChoiceModel, scores

EXACT_WEIGHTS = (
    200  # With more, a fit does not look for one objective that explains every choice, unless asked.
)
DRAWS = 32  # Of each choice, to score it.


class SimulatedModel(ChoiceModel):
    errs_by_factors = True
    labels: pd.Index  # Of the elements.
    units: Vector  # The features of `elements` are divided by these.
    positive: bool  # Whether no weight can be negative.

    @abstractmethod
    def elements(self, sample: Sample, change: Change = ()) -> Elements: ...

    @abstractmethod
    def start(self) -> Vector:
        """Weights of about the right size."""

    @abstractmethod
    def naive(self, elements: Elements, rounds: Indices) -> Matrix:
        """The baseline's actions."""

    @cached_property
    def _in_play(self) -> Flags:
        return self._present(self.elements(self.sample))

    def _present(self, elements: Elements) -> Flags:
        """The features that are not zero everywhere."""
        if elements.features is None:
            return np.ones(len(self.names), np.bool_)
        return np.asarray(elements.features.reshape(-1, len(self.names)).any(axis=0))

    def reported(self, weights: Matrix) -> Matrix:
        """A weight that multiplies nothing is arbitrary, and must not take length from the others."""
        return weights * self._in_play

    def estimate(self, errors: str) -> Estimate:
        elements, start = self.elements(self.sample), self.start()
        if errors == "none" or (errors == "auto" and len(start) <= EXACT_WEIGHTS):
            if exact := self._exact(elements, start):
                return exact.scaled(1 / self.units)
            if errors == "none":
                raise InputError(NOT_EXACT)
        return fit_moments(elements, self.sampling, start).scaled(1 / self.units)

    def _exact(self, elements: Elements, start: Vector) -> Estimate | None:
        def answer(objectives: Matrix) -> Matrix:
            return np.vstack(
                [elements.totals(elements.best(objectives[0], each), each) for each in elements.blocks()]
            )

        chosen = np.vstack(
            [elements.totals(elements.chosen[each].toarray(), each) for each in elements.blocks()]
        )
        rivals = OracleRivals(answer, chosen, self.positive)
        if self.positive:  # Then each weight's first guess is its unit.
            rivals.units = 1 / start
        rivals.ask((start * rivals.units)[None])
        found = fit_exact(rivals)
        return found and found.scaled(1 / rivals.units)

    def means(
        self,
        estimate: Estimate,
        elements: Elements,
        weights: Vector,
        draws: int,
        of: Callable[[Matrix], Matrix],
    ) -> Sparse:
        """For each round, the mean `of` its simulated actions."""
        standard, draws = (
            estimate.scaled(self.units),
            2 if elements.are_known and estimate.errors == "none" else draws,
        )
        blocks: dict[int, Sparse] = {}
        for rounds, actions in elements.simulate(standard, weights * self.units, draws):
            blocks[rounds[0]] = blocks.get(rounds[0], 0) + sparse.csr_array(of(actions) / draws)
        return sparse.vstack(list(blocks.values()), "csr")[np.argsort(elements.rounds)]

    def best(self, estimate: Estimate, elements: Elements) -> Sparse:
        blocks = [
            sparse.csr_array(elements.best(estimate.weights * self.units, each)) for each in elements.blocks()
        ]
        return sparse.vstack(blocks, "csr")[np.argsort(elements.rounds)]

    def score(self, estimate: Estimate, sample: Sample) -> dict[str, Vector]:
        """The log loss is that of whether each element was taken, summed over the elements."""
        elements = self.elements(sample)
        chances = self.means(estimate, elements, estimate.weights, DRAWS, lambda actions: actions != 0)
        best, found = self.best(estimate, elements), np.empty((4, len(sample)))
        for rounds in elements.blocks():
            chosen = elements.chosen[rounds].toarray()
            smoothed = (DRAWS * chances[rounds].toarray() + self._popularity) / (DRAWS + 1)
            for row, chance, guess in (
                (0, smoothed, best[rounds].toarray()),
                (2, self._popularity, self.naive(elements, rounds)),
            ):
                found[row, rounds] = -np.log(np.where(chosen != 0, chance, 1 - chance)).sum(axis=1)
                found[row + 1, rounds] = np.isclose(guess, chosen).all(axis=1)
        return scores(*found)

    @cached_property
    def _popularity(self) -> Vector:
        return ((self.elements(self.sample).chosen != 0).sum(axis=0) + 0.5) / (len(self.sample) + 1)

    def _shares(self, amounts: Sparse, sample: Sample) -> pd.Series:
        return pd.Series(sample.weights @ abs(amounts) / len(sample), self.labels)

    def observed(self, sample: Sample) -> pd.Series:
        return self._shares(self.elements(sample).chosen, sample)

    def forecast(self, estimate: Estimate, sample: Sample, change: Change) -> Callable[[Vector], pd.Series]:
        elements = self.elements(sample, change)
        if change and (self._present(elements) & ~self._in_play).any():
            raise InputError(NOT_SHOWN)
        return lambda weights: self._shares(
            self.means(estimate, elements, weights, elements.draws(1), np.abs), sample
        )


def by_content(*keys: np.ndarray) -> Indices:
    """An order that goes by the first key, then by the second, and is blind to rounding."""
    return np.lexsort([np.asarray(key, np.float32) for key in reversed(keys)])
