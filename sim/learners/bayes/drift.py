"""Noticing that the belief lags behind.

The steps of a sound belief are uncorrelated. Steps that keep going the same way show that c* is moving, or
that the belief is too sure of itself. The cure for both is to loosen it a little in every round.
"""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, vector_kernel

MEMORY = 300  # In rounds.
ALARM = 3.0  # In standard deviations.


class Drift:
    def __init__(self, dim: int) -> None:
        self.rate = 0.0  # The variance of one round's move, relative to that of the agent's noise at level 1.
        self.trend = np.zeros(dim)
        # Fading sums of each step's agreement with the trend, and of its square; the cuts' mean variance.
        self.sums = np.zeros(3)

    def note(self, mean: Vector, push: Vector, images: Matrix, spread: Matrix, pull: Vector) -> None:
        _note(self.trend, self.sums, mean, push, images, spread, pull)

    def adjust(self) -> None:
        agreement, squares, variance = self.sums
        if agreement > ALARM * np.sqrt(squares):
            self.rate = max(2 * self.rate, variance / MEMORY)
        elif agreement < -ALARM / 2 * np.sqrt(squares):
            self.rate /= 2
        else:
            return
        self.sums[:2] = 0


@vector_kernel
def _note(
    trend: Vector, sums: Vector, mean: Vector, push: Vector, images: Matrix, spread: Matrix, pull: Vector
) -> None:
    agreement, fading = 0.0, 1 - 1 / MEMORY
    for j in range(len(pull)):
        if pull[j] != 0:
            agreement += pull[j] * dot(images[j], trend)
    outwards = dot(push, mean) / (dot(mean, mean) + 1e-300)  # Growing longer is no change of direction.
    for i in range(len(trend)):
        faded = fading * trend[i] if abs(trend[i]) > 1e-100 else 0.0  # Subnormal numbers are slow.
        trend[i] = faded + push[i] - outwards * mean[i]
    sums[0] = np.sqrt(fading) * sums[0] + agreement
    sums[1] = fading * sums[1] + agreement**2
    sums[2] = fading * sums[2] + (spread[0, 0] / MEMORY if sums[2] else spread[0, 0])
