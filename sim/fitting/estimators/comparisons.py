"""Choices as comparisons: what each chosen option had more of than each of its rivals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import kernel
from sim.fitting.estimators.inference import Sampling


@dataclass(frozen=True)
class Comparisons:
    """Situation t has the rows `starts[t]` to `starts[t + 1]` of `leads`, one for each rival."""

    leads: Matrix
    starts: Indices
    sampling: Sampling

    @classmethod
    def among(cls, options: Matrix, starts: Indices, chosen: Indices, sampling: Sampling) -> Comparisons:
        """Of listed options, of which the rows `chosen` were taken."""
        return cls(_leads(options, starts, chosen), starts - np.arange(len(starts)), sampling)

    @property
    def dim(self) -> int:
        return self.leads.shape[1]

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Indices:
        """The options of each situation, with the chosen one."""
        return np.diff(self.starts) + 1


@kernel
def _leads(options: Matrix, starts: Indices, chosen: Indices) -> Matrix:
    leads, filled = np.empty((len(options) - len(chosen), options.shape[1])), 0
    for situation, taken in enumerate(chosen):
        for row in range(starts[situation], starts[situation + 1]):
            if row != taken:
                for i in range(options.shape[1]):
                    lead = options[taken, i] - options[row, i]
                    is_rounding = abs(lead) <= 1e-13 * abs(options[row, i])
                    leads[filled, i] = 0.0 if is_rounding else lead
                filled += 1
    return leads


@kernel
def typical_sizes(leads: Matrix) -> Vector:
    """The geometric mean of each column's sizes, zeros aside. Unlike a deviation, no outlier rules it."""
    dim = leads.shape[1]
    logs, products, counts = np.zeros(dim), np.ones(dim), np.zeros(dim)
    for row in range(len(leads)):
        for i in range(dim):
            if leads[row, i] != 0:
                counts[i] += 1
                products[i] *= abs(leads[row, i])
                if not 1e-100 < products[i] < 1e100:
                    logs[i] += np.log(products[i])
                    products[i] = 1.0
    return np.exp((logs + np.log(products)) / np.maximum(counts, 1))


def unseen_directions(leads: Matrix) -> Matrix:
    """Orthonormal rows that span the directions along which no options differ."""
    scatter = leads.T @ leads
    lengths = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), 1.0))
    variances, directions = np.linalg.eigh(scatter / np.outer(lengths, lengths))
    unseen = directions[:, variances < 1e-12 * len(variances)]
    return np.linalg.qr(np.where(np.abs(unseen) < 1e-6, 0, unseen) / lengths[:, None])[0].T
