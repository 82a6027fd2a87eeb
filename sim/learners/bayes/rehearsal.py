"""Going over old cuts again, for the coordinates in the covariance's tail.

The dense block remembers its cuts, so later steps keep to them. The tail forgets, and so its mean is put back
inside the cuts that it has left.
"""

from math import log, sqrt

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import kernel, subroutine
from sim.learners.bayes.constants import GIVE, INSIDE, REHEARSED
from sim.learners.bayes.filter import reaches_tail
from sim.learners.bayes.gaussian import Gaussian
from sim.learners.bayes.history import LOG_CHANCE, ROWS, History, Round, round_at
from sim.learners.bayes.noise import OUTLIER


@kernel
def rehearse(
    gaussian: Gaussian, history: History, turn: int, rounds: int, noise: Vector, outliers: float, floor: float
) -> int:
    """Go on from row `turn`, for as long as so many new rounds pay for. Returns the row reached.

    `noise` is the variance of each weight's error. No coordinate goes below `floor`.
    """
    entries, scratch = 0, np.empty((4, len(noise)))
    for _ in range(rounds * history.used[ROWS]):
        turn = (turn + 1) % history.used[ROWS]
        seen, notes = round_at(history, turn), history.notes[turn]
        is_outlier = log(outliers) + notes[OUTLIER] - notes[LOG_CHANCE] > -1
        if reaches_tail(gaussian, seen) and not is_outlier:
            _restore(gaussian, seen, noise, floor, scratch)
        entries += seen.cuts.size
        if entries > rounds * REHEARSED:
            break
    return turn


@subroutine
def _restore(gaussian: Gaussian, seen: Round, noise: Vector, floor: float, scratch: Matrix) -> None:
    """A step of dual coordinate ascent for each cut, which gives way by the noise times its multiplier."""
    mean, head = gaussian.mean, len(gaussian.mean) - len(gaussian.own)
    columns, cuts, multipliers = seen.columns, seen.cuts, seen.shift  # Such a round has no site to store.
    for a, column in enumerate(columns):
        latent = len(gaussian.patterns) + column
        scratch[0, a], scratch[1, a] = mean[column], GIVE * noise[column]
        scratch[2, a] = gaussian.own[column - head] if column >= head else 0.0
        scratch[3, a] = 0.0 if column >= head else gaussian.block[latent, latent]
    for j in range(len(cuts)):
        margin = give = of_tail = of_head = 0.0
        for a in range(len(columns)):
            square = cuts[j, a] ** 2
            margin, give = margin + cuts[j, a] * scratch[0, a], give + square * scratch[1, a]
            of_tail, of_head = of_tail + square * scratch[2, a], of_head + square * scratch[3, a]
        short = INSIDE * sqrt(of_tail) - margin - give * multipliers[j]
        if of_tail == 0 or short <= INSIDE * sqrt(of_tail) / 2:
            continue
        step = short / (of_head + of_tail + give)
        multipliers[j] += step
        for a, column in enumerate(columns):
            if column >= head and cuts[j, a] != 0:
                push, partner = step * cuts[j, a], head + gaussian.partners[column - head]
                mean[column] = max(mean[column] + push * scratch[2, a], floor)
                mean[partner] = max(mean[partner] + push * gaussian.paired[column - head], floor)
        for a, column in enumerate(columns):
            scratch[0, a] = mean[column]
