"""What a belief takes as given: its priors, and the scales against which errors are measured."""

from dataclasses import dataclass, replace
from math import exp, log, sqrt

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import kernel
from sim.core.state import stored
from sim.geometry.prior import Prior
from sim.learners.bayes.constants import PINNED, SAME_SIZE
from sim.learners.bayes.gaussian import Gaussian
from sim.learners.bayes.history import ROWS, History, round_at
from sim.learners.bayes.noise import MODEL_PRIOR


@stored("bayes.premises")
@dataclass(frozen=True)
class Premises:
    prior: Prior
    models: Vector  # The prior over the models of the noise.
    positive: bool
    knows_units: bool  # Whether the prior was given, and so is in the units of the features.
    sizes: Vector  # The second moments of c*, against which errors on the weights are measured.
    centre: Vector  # The mean of an outlier's objective, which is much like a fresh draw from the prior.
    unit: float = 1.0  # The length of a typical cut, against which errors on the options are measured.

    @classmethod
    def of(cls, prior: Prior | None, dim: int, positive: bool) -> Premises:
        used = prior or _flat(np.ones(dim), positive)
        sizes = used.mean**2 + used.spread**2 + (used.patterns**2).sum(axis=0)
        return cls(used, MODEL_PRIOR, positive, prior is not None, sizes, used.mean / 1.2)

    def gaussian(self) -> Gaussian:
        """The belief to start from. Choices say nothing of the length, so the total of any costs is fixed.

        Otherwise routes that tie, as at an equilibrium, would let the mean slide to zero.
        """
        gaussian = Gaussian.of(self.prior)
        if self.positive and self.prior.mean.any() and not len(gaussian.own):
            along = self.prior.mean / self.sizes
            image = gaussian.block @ along
            gaussian.block[:] -= PINNED * np.outer(image, image) / (image @ along)
        return gaussian

    def in_units_of(self, history: History) -> Premises:
        """Fitted to the sizes of the cuts seen. It keeps its prior if those have changed little."""
        fitted, dim = self, len(self.sizes)
        if not self.knows_units:
            prior = _flat(1 / _feature_sizes(history, dim), self.positive)
            if not _alike(prior.spread, self.prior.spread):
                fitted = replace(Premises.of(prior, dim, self.positive), knows_units=False)
        unit = _typical_length(history, fitted.sizes)
        return fitted if _alike(unit, fitted.unit) else replace(fitted, unit=unit)


def _alike(new: Vector | float, old: Vector | float) -> bool:
    return bool(np.abs(np.log(new / old)).max() < log(SAME_SIZE))


def _flat(sizes: Vector, positive: bool) -> Prior:
    return Prior(sizes, 0.7 * sizes) if positive else Prior(0 * sizes, sizes)


def _feature_sizes(history: History, dim: int) -> Vector:
    """By how much each feature typically differs where it does, relative to the median feature.

    Features are taken to be alike unless the cuts clearly say otherwise.
    """
    totals, counts = _log_entries(history, dim)
    seen = counts > 0
    logs = totals[seen] / counts[seen]
    logs -= np.median(logs)
    sizes = np.ones(dim)
    sizes[seen] = np.exp(logs * (np.abs(logs) > log(SAME_SIZE) + 3 / np.sqrt(counts[seen])))
    return sizes


@kernel
def _log_entries(history: History, dim: int) -> Matrix:
    """For each coordinate, the sum and the count of the logarithms of its entries that are not zero."""
    sums = np.zeros((2, dim))
    for row in range(history.used[ROWS]):
        seen = round_at(history, row)
        for cut in seen.cuts[:4]:
            for a, column in enumerate(seen.columns):
                if cut[a] != 0:
                    sums[0, column] += log(abs(cut[a]))
                    sums[1, column] += 1
    return sums


@kernel
def _typical_length(history: History, sizes: Vector) -> float:
    """The geometric mean, over the rounds, of their cuts' root mean square length."""
    total = 0.0
    for row in range(history.used[ROWS]):
        seen, squares = round_at(history, row), 0.0
        for cut in seen.cuts:
            for a, column in enumerate(seen.columns):
                squares += cut[a] ** 2 * sizes[column]
        total += log(sqrt(squares / len(seen.cuts)))
    return exp(total / history.used[ROWS])
