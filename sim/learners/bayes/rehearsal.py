"""Going over old cuts again, for the coordinates in the covariance's tail.

The dense block remembers its cuts, so later steps keep to them. The tail forgets, and so its mean is put back
inside the cuts that it has left.
"""

from math import log, sqrt

from sim.core.arrays import Vector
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
    entries = 0
    for _ in range(rounds * history.used[ROWS]):
        turn = (turn + 1) % history.used[ROWS]
        seen, notes = round_at(history, turn), history.notes[turn]
        is_outlier = log(outliers) + notes[OUTLIER] - notes[LOG_CHANCE] > -1
        if reaches_tail(gaussian, seen) and not is_outlier:
            for j in range(len(seen.cuts)):
                _restore(gaussian, seen, j, noise, floor)
        entries += seen.cuts.size
        if entries > rounds * REHEARSED:
            break
    return turn


@subroutine
def _restore(gaussian: Gaussian, seen: Round, j: int, noise: Vector, floor: float) -> None:
    """A step of dual coordinate ascent. A cut gives way by the noise times its multiplier, its `shift`."""
    mean, head = gaussian.mean, len(gaussian.mean) - len(gaussian.own)
    margin = variance = of_tail = give = 0.0
    for a, column in enumerate(seen.columns):
        amount, latent = seen.cuts[j, a], len(gaussian.patterns) + column
        own = gaussian.own[column - head] if column >= head else gaussian.block[latent, latent]
        margin, give = margin + amount * mean[column], give + GIVE * amount**2 * noise[column]
        variance, of_tail = variance + amount**2 * own, of_tail + amount**2 * own * (column >= head)
    short = INSIDE * sqrt(of_tail) - margin - give * seen.shift[j]
    if of_tail == 0 or short <= INSIDE * sqrt(of_tail) / 2:
        return
    step = short / (variance + give)
    seen.shift[j] += step
    for a, column in enumerate(seen.columns):
        if column >= head:
            push, partner = step * seen.cuts[j, a], head + gaussian.partners[column - head]
            mean[column] = max(mean[column] + push * gaussian.own[column - head], floor)
            mean[partner] = max(mean[partner] + push * gaussian.paired[column - head], floor)
