"""Noticing that the belief lags behind.

The steps of a sound belief are uncorrelated, and as large as it expects. Larger steps that keep going the
same way show that c* is moving. The cure is process noise, as in an adaptive Kalman filter (Mehra, 1970).
"""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import kernel
from sim.core.state import stored
from sim.learners.bayes.constants import DRIFT_ALARM, DRIFT_GAIN, FADED, MEMORY
from sim.learners.bayes.history import EXPECTED, MOVED, ROWS, WITNESS, History, round_at

FADING = 1 - 1 / MEMORY


@stored("bayes.trend")
@dataclass
class Trend:
    direction: Vector  # A fading sum of the steps.
    pushes: Matrix  # How far the rounds have pushed each coordinate up, and down.
    agreement: float = 0.0  # A fading sum of each round's gradient along the direction,
    squares: float = 0.0  # and of its square.
    rate: float = 0.0  # The variance of one round's move, relative to that of noise at level 1.

    @classmethod
    def of(cls, dim: int) -> Trend:
        return cls(np.zeros(dim), np.zeros((2, dim)))

    @property
    def one_sidedness(self) -> Vector:
        """From 0 for a coordinate that is pushed both ways to 1 for one only ever pushed one way."""
        up, down = self.pushes
        return np.maximum(1 - 10 * np.minimum(up, down) / (up + down + 1e-300), 0) * (up + down > 0)

    def tally(self, history: History, first: int, rounds: int) -> None:
        """Take the rows from `first` on, which span so many rounds."""
        agreement, squares, excess = _agreement(history, first, self.direction, self.pushes)
        self.agreement = FADING ** (rounds / 2) * self.agreement + agreement
        self.squares = FADING**rounds * self.squares + squares
        self.rate *= exp(min(max(DRIFT_GAIN * excess, -0.7), 0.7))

    def follow(self, rounds: int, mean: Vector, before: Vector, doubt: float, age: int) -> None:
        """Take the step that those rounds caused, and adjust the rate."""
        self.direction = FADING**rounds * self.direction + (mean - before)
        # Growing longer is no change of direction.
        self.direction -= mean * (self.direction @ mean / (mean @ mean or 1.0))
        if self.rate * age < FADED * doubt:
            self.rate = 0.0  # Otherwise one false alarm would keep the batches short for ever.
        if self.agreement > DRIFT_ALARM * sqrt(self.squares):
            self.rate = max(2 * self.rate, doubt / MEMORY)
        elif self.agreement < -DRIFT_ALARM / 2 * sqrt(self.squares):
            self.rate /= 2
        else:
            return
        self.agreement = self.squares = 0.0


@kernel
def _agreement(history: History, first: int, direction: Vector, pushes: Matrix) -> tuple[float, float, float]:
    """Sums over the witnesses: of the gradient along the direction, of its square, and of the excess."""
    total = squares = excess = 0.0
    for row in range(first, history.used[ROWS]):
        seen, along = round_at(history, row), 0.0
        for a, column in enumerate(seen.columns):
            push = 0.0
            for j in range(len(seen.gradient)):
                push += seen.gradient[j] * seen.cuts[j, a]
            along += push * direction[column] * history.entries[row, WITNESS]
            pushes[int(push < 0), column] += abs(push)
        total, squares = total + along, squares + along**2
        larger = history.notes[row, MOVED] - history.notes[row, EXPECTED]
        excess += min(larger, 5.0) * history.entries[row, WITNESS]  # One slip should not count for much.
    return total, squares, excess
