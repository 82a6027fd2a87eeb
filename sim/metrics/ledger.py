"""Running totals of regret and suboptimality, read off at a bounded number of rounds."""

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import vector_kernel


def curve_marks(expected_rounds: int, points: int) -> Indices:
    """The rounds to record: some evenly spaced, some geometric, and a few more should the run be longer."""
    even = np.linspace(0, expected_rounds, points * 5 // 8 + 1)[1:]
    early = np.geomspace(1, expected_rounds, points * 3 // 8)
    beyond = expected_rounds * 1.1 ** np.arange(1, 100)
    doublings = 2.0 ** np.arange(40)  # Where the cone is measured, in a run of any length.
    return np.unique(np.rint(np.concatenate([even, early, beyond, doublings])).clip(1).astype(np.int64))


class Ledger:
    """Sums of a few quantities that change only in some rounds.

    The terms are added one by one, so the sums are the same to the last bit whatever the block size.
    """

    def __init__(self, columns: int) -> None:
        self.totals = np.zeros(columns)
        self._readings: list[Matrix] = []

    def add(self, rounds: Indices, terms: Matrix, marks: Indices) -> Matrix:
        """Book the terms of some rounds of a block, and read off the totals after its marked rounds.

        Returns the totals after each term.
        """
        running = np.concatenate([self.totals[None], terms]).cumsum(axis=0)
        if len(marks):
            self._readings.append(running[rounds.searchsorted(marks, side="right")])
        self.totals = running[-1].copy()
        return running[1:]

    def curve(self) -> Matrix:
        """The totals at each mark so far, and now."""
        return np.concatenate([*self._readings, self.totals[None]])


@vector_kernel
def leads(objectives: Matrix, ahead: Matrix, behind: Matrix, rounds: Indices) -> Vector:
    """⟨c, ahead − behind⟩ in each of `rounds`, for one objective or one to a round."""
    values = np.empty(len(rounds))
    for position, row in enumerate(rounds):
        objective, total = objectives[row if len(objectives) > 1 else 0], 0.0
        for i in range(len(objective)):
            total += objective[i] * (ahead[row, i] - behind[row, i])
        values[position] = total
    return values
