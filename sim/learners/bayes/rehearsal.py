"""Going over old cuts again, for a structured covariance.

A full covariance remembers its cuts, so later steps keep to them. A structured one forgets, and so the mean
is put back inside those that it has left, a few of them in every round.
"""

import numpy as np
from numpy.typing import NDArray

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import kernel
from sim.learners.bayes.gaussian import Structured

MOST_ENTRIES = 2**22  # Past this many nonzero numbers, the older half of the cuts goes.
ENTRIES_PER_ROUND = 60_000
GIVE = 4.0  # Times the noise's variance: a cut has been counted once already.
INSIDE = 0.3  # How far inside a cut the mean is put, in standard deviations.


class Rehearsal:
    """The cuts are held as compressed sparse rows, in arrays with room to spare."""

    def __init__(self) -> None:
        self.starts = np.zeros(1, np.int64)
        self.coordinates, self.amounts = np.zeros(0, np.uint32), np.zeros(0)
        self.pulls = np.zeros(0)  # How hard each cut has pulled the mean so far.
        self.count = self.turn = 0

    def keep(self, cuts: Matrix) -> None:
        rows, coordinates = np.divmod(np.flatnonzero(cuts != 0), cuts.shape[1])
        if self.starts[self.count] + len(rows) > len(self.amounts):
            self._make_room(len(rows))
        end = self.starts[self.count]
        self.coordinates[end : end + len(rows)] = coordinates
        self.amounts[end : end + len(rows)] = cuts[rows, coordinates]
        self.starts[self.count + 1 :][: len(cuts)] = end + np.bincount(rows, minlength=len(cuts)).cumsum()
        self.pulls[self.count :][: len(cuts)] = 0
        self.count += len(cuts)

    def _make_room(self, entries: int) -> None:
        dropped = self.count // 2 if len(self.amounts) >= MOST_ENTRIES else 0
        first, end = self.starts[dropped], self.starts[self.count]
        room = max(min(2 * end, MOST_ENTRIES), end - first + entries)
        self.starts = np.resize(self.starts[dropped : self.count + 1] - first, room + 1)
        self.coordinates = np.resize(self.coordinates[first:end], room)
        self.amounts = np.resize(self.amounts[first:end], room)
        self.pulls = np.resize(self.pulls[dropped:], room)
        self.count -= dropped

    def go_over(self, gaussian: Structured, noise: float, floor: float) -> None:
        """`noise` is the variance of the agent's noise along a cut. No coordinate goes below `floor`."""
        cuts = (self.starts[: self.count + 1], self.coordinates, self.amounts, self.pulls)
        belief = (gaussian.mean, gaussian.own, gaussian.partners, gaussian.paired)
        self.turn = _go_over(cuts, belief, self.turn, noise, floor)


@kernel
def _go_over(
    cuts: tuple[Indices, NDArray[np.uint32], Vector, Vector],
    belief: tuple[Vector, Vector, Indices, Vector],
    turn: int,
    noise: float,
    floor: float,
) -> int:
    """Dual coordinate ascent: a cut gives way by the noise times its pull, so a slip cannot pull for ever."""
    starts, coordinates, amounts, pulls = cuts
    mean, own, partners, paired = belief
    entries = 0
    while entries < min(ENTRIES_PER_ROUND, starts[-1]):
        turn = (turn + 1) % (len(starts) - 1)
        used, cut = coordinates[starts[turn] : starts[turn + 1]], amounts[starts[turn] : starts[turn + 1]]
        entries += len(cut)
        margin = variance = 0.0
        for k in range(len(cut)):
            margin += cut[k] * mean[used[k]]
            variance += cut[k] ** 2 * own[used[k]]
        short = INSIDE * np.sqrt(variance) - margin - GIVE * noise * pulls[turn]
        if short > INSIDE * np.sqrt(variance) / 2:
            step = short / (variance + GIVE * noise)
            pulls[turn] += step
            for k, i in enumerate(used):
                mean[i] = max(mean[i] + step * cut[k] * own[i], floor)
                mean[partners[i]] = max(mean[partners[i]] + step * cut[k] * paired[i], floor)
    return turn
