"""What is believed about an objective before any choice is seen."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sim.core.arrays import Indices, Matrix, Vector, as_floats, require_finite
from sim.core.errors import InputError
from sim.core.state import stored

PAIR_CORRELATION = 0.8


@stored("prior")
@dataclass(init=False)
class Prior:
    """A Gaussian over c*. Only its direction matters, so any overall scale will do.

    Each coordinate varies on its own by `spread`, and all vary together along each row of `patterns`:
    the covariance is diag(spread²) + patternsᵀ·patterns. The own parts of the two coordinates in each of
    `pairs`, such as the directions of one street, have a correlation of 0.8.
    """

    mean: Vector
    spread: Vector
    patterns: Matrix
    partners: Indices  # Each coordinate's other half, or itself.

    def __init__(
        self,
        mean: ArrayLike,
        spread: ArrayLike = 1.0,
        patterns: ArrayLike | None = None,
        pairs: Iterable[tuple[int, int]] = (),
    ) -> None:
        self.mean = _numbers(mean, "mean")
        spreads = _numbers(spread, "spread")
        if self.mean.ndim != 1 or spreads.shape not in ((1,), self.mean.shape) or spreads.min() <= 0:
            raise InputError("a prior needs a list of means, and one positive spread or one for each mean")
        self.spread = np.full(len(self.mean), spreads)
        self.patterns = np.empty((0, len(self.mean))) if patterns is None else _numbers(patterns, "patterns")
        if self.patterns.shape[1:] != self.mean.shape:
            raise InputError(f"the prior's patterns must be rows of {len(self.mean)} numbers")
        self.partners = np.arange(len(self.mean))
        for pair in pairs:
            if not all(0 <= index < len(self.mean) and self.partners[index] == index for index in pair):
                raise InputError(f"the prior's pair {pair} must be two coordinates that are in no other pair")
            self.partners[list(pair)] = pair[::-1]

    def with_partners(self) -> Vector:
        """The covariance of each coordinate's own part with its partner's."""
        is_paired = self.partners != np.arange(len(self.mean))
        return PAIR_CORRELATION * is_paired * self.spread * self.spread[self.partners]


def taste_prior(products: int) -> Prior:
    """For the values of products: the moments of |normal|, up to scale."""
    return Prior(np.ones(products), 0.75)


def _numbers(values: ArrayLike, key: str) -> Matrix:
    return require_finite(as_floats(values, f"the prior's {key}"), f"the prior's {key}")
