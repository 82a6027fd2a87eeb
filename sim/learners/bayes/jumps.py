"""Noticing that the agent has changed: a fresh belief challenges the present one."""

from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from sim.core.arrays import IndexMatrix, Matrix, Vector
from sim.core.kernels import kernel
from sim.core.state import stored
from sim.learners.bayes.belief import Belief
from sim.learners.bayes.constants import ALARM, FLOOR, LEAST_SCORE, MEMORY, RISE, SLACK, TAKEOVER
from sim.learners.bayes.history import LOG_CHANCE, ROUND, WITNESS, History
from sim.learners.bayes.noise import OUTLIER
from sim.learners.bayes.premises import Premises

# The entries of a `chart`: the rows seen and the round of the last, the usual score and its variance, and the
# sums of how far the scores have lately been below and above it.
SEEN, LAST, USUAL, VARIANCE, BELOW, ABOVE = range(6)


@stored("bayes.challenge")
@dataclass
class Challenge:
    chart: Vector = field(default_factory=lambda: np.zeros(6))
    challenger: Belief | None = None
    lead: float = 0.0  # The log of the challenger's Bayes factor.
    floor: float = 0.0

    def winner(self, belief: Belief, batch: History, notes: Matrix, rounds: int, start: Premises) -> Belief:
        """The belief to go on with, given the `notes` that this one made on a batch of so many rounds."""
        first = 0
        if self.challenger is None:
            first = _alarm(batch.entries, notes, self.chart)
            if first < 0:
                return belief
            self.challenger, self.lead, self.floor = Belief.of(start), 0.0, FLOOR
            rounds = len(notes) - first
        witnesses = batch.entries[first : len(notes), WITNESS]
        theirs = self.challenger.learn(batch, first, rounds)
        self.lead += float((theirs[:, LOG_CHANCE] - notes[first:, LOG_CHANCE]) @ witnesses)
        self.floor += RISE * rounds
        if self.lead > TAKEOVER:
            # The old belief challenges in turn, in case this was only a run of outliers.
            belief, self.challenger = self.challenger, belief
            self.lead, self.floor, self.chart = 0.0, -2 * TAKEOVER, np.zeros(6)
        elif self.lead < self.floor:
            self.challenger = None
        return belief


@kernel
def _alarm(entries: IndexMatrix, notes: Matrix, chart: Vector) -> int:
    """A two-sided CUSUM (Page, 1954) of the score: how much better than chance the belief predicts.

    Returns the row at which an alarming run began, or −1.
    """
    first = 0
    for row in range(len(notes)):
        passed_over, chart[LAST] = entries[row, ROUND] - chart[LAST] - 1, entries[row, ROUND]
        if not entries[row, WITNESS]:
            continue
        excess = notes[row, LOG_CHANCE] - notes[row, OUTLIER] - chart[USUAL]
        shortfall = max(LEAST_SCORE - chart[USUAL], 0.0)
        z = (excess - shortfall) / sqrt(max(chart[VARIANCE], 1.0)) if chart[SEEN] >= 10 else 0.0
        for side, sign in ((BELOW, -1), (ABOVE, 1)):
            chart[side] = max(chart[side] - SLACK * passed_over, 0.0)
            first = row if chart[BELOW] + chart[ABOVE] == 0 else first
            chart[side] = max(chart[side] + sign * z - SLACK, 0.0)
        if max(chart[BELOW], chart[ABOVE]) > ALARM:
            chart[BELOW] = chart[ABOVE] = 0.0
            return first
        chart[SEEN] += 1
        weight = 1 / min(chart[SEEN] / 2 + 0.5, MEMORY)
        chart[USUAL] += weight * excess
        chart[VARIANCE] += weight * (excess**2 - chart[VARIANCE])
    return -1
