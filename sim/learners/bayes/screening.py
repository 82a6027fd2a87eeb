"""Passing over the rounds that teach nothing, and keeping the cuts that matter of the others."""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import ROUNDING, kernel, subroutine, vector_kernel
from sim.core.state import stored
from sim.learners.bayes.constants import AUDIT, FEWEST_CUTS, MOST_CUTS, REACH, SOME_CUTS
from sim.learners.bayes.history import COPIES, ROUND, WEIGHT, WITNESS, History, add_row, round_at


class Found(NamedTuple):
    """The rivals of some consecutive rounds."""

    cuts: Matrix
    owners: Indices  # The position of each cut's round.
    are_facets: bool  # Rather than those cuts that probes have met, which all matter.
    options: Indices  # Their number in each round whose set is a list, and zero or CUT_SHORT in the others.


@stored("bayes.sieve")
class Sieve(NamedTuple):
    """What tells an easy round. The variances are those of a margin, and the first two go by its length."""

    doubt: float  # The variance that comes from the belief,
    on_weights: float  # from errors on the weights,
    on_options: float  # and from errors on the options.
    fewest: int  # The cuts to keep of a round that is not easy.


@subroutine
def is_audit(number: int, is_noisy: bool) -> bool:
    """Whether a round is weighed however easy it is. At first all are, and then ever fewer."""
    return number % min(AUDIT[0] if is_noisy else AUDIT[1], 1 + number // AUDIT[0]) == 0


@subroutine
def evenly(number: int) -> float:
    """A stand-in for a uniform draw in each round: multiples of the golden ratio, which spread evenly."""
    return (number * 0.6180339887498949) % 1


@vector_kernel
def margin_of(cut: Vector, mean: Vector, sizes: Vector) -> tuple[float, float]:
    """By how much the cut holds, and its squared length in the units of the noise."""
    margin = square = 0.0
    for i in range(len(cut)):
        margin += cut[i] * mean[i]
        square += cut[i] * cut[i] * sizes[i]
    return margin, square


@kernel
def screen(
    found: Found,
    rounds: tuple[int, int, int],
    mean: Vector,
    sizes: Vector,
    sieve: Sieve,
    history: History,
    passed: int,
) -> tuple[int, int]:
    """Add to the history each round that has a cut within reach, or is audited.

    `rounds` has the position to start at, the number of the first round, and how many are witnesses. The
    next easy audit stands for the `passed` rounds too. Returns the position reached, and the new `passed`.
    """
    (cuts, owners, are_facets, options), (start, number, witnesses) = found, rounds
    distances, low = np.empty(len(cuts)), 0
    for position in range(start, len(options)):
        while low < len(owners) and owners[low] < position:
            low += 1
        high, near, broken = low, 0, 0
        while high < len(owners) and owners[high] == position:
            margin, square = margin_of(cuts[high], mean, sizes)
            distances[high] = margin / sqrt((sieve.doubt + sieve.on_weights) * square + sieve.on_options)
            high, near, broken = high + 1, near + (distances[high] < REACH), broken + (margin < 0)
        rivals, is_audited = high - low, is_audit(number + position, sieve.fewest > FEWEST_CUTS)
        if rivals and (near or is_audited or not are_facets):
            wanted = max(near, SOME_CUTS if is_audited else sieve.fewest) if are_facets else rivals
            row = _keep(cuts[low:high], distances[low:high], min(wanted, rivals), number + position, history)
            if row < 0:
                return position, passed
            entry, stands_for = (
                history.entries[row],
                passed * (is_audited and not (near if are_facets else broken)),
            )
            entry[ROUND], entry[WEIGHT], passed = number + position, 1 + stands_for, passed - stands_for
            entry[COPIES] = max(options[position] - rivals, min(options[position], 0))
            entry[WITNESS] = position < witnesses
        elif not is_audited and (rivals or not are_facets):
            passed += 1
    return len(options), passed


@subroutine
def _keep(cuts: Matrix, distances: Vector, wanted: int, number: int, history: History) -> int:
    """Store some cuts of one round, on the columns that they use. Returns the row, or −1 for want of room."""
    picked, offsets = np.empty(MOST_CUTS + 1, np.int64), np.zeros(MOST_CUTS + 1)
    count = (
        _sample(distances, number, picked, offsets)
        if wanted > MOST_CUTS
        else _nearest(distances, wanted, picked)
    )
    columns, width = np.empty(cuts.shape[1], np.int64), 0
    for i in range(cuts.shape[1]):
        for place in range(count):
            if cuts[picked[place], i] != 0:
                columns[width], width = i, width + 1
                break
    row = add_row(history, count, width)
    if row >= 0:
        kept = round_at(history, row)
        for a in range(width):
            kept.columns[a] = columns[a]
        for place in range(count):
            kept.offsets[place] = offsets[place]
            for a in range(width):
                kept.cuts[place, a] = cuts[picked[place], columns[a]]
    return row


@subroutine
def _nearest(distances: Vector, count: int, picked: Indices) -> int:
    for place in range(count):
        least = 0
        for j in range(len(distances)):  # Near ties go by position, so that rounding cannot reorder them.
            if distances[j] < distances[least] - ROUNDING:
                least = j
        picked[place], distances[least] = least, np.inf
    return count


@subroutine
def _sample(distances: Vector, number: int, picked: Indices, offsets: Vector) -> int:
    """Of a long list, a sample that favours the likely rivals, with the correction of McFadden (1978).

    The nearest rivals alone would make every choice look worse than it is.
    """
    importances, nearest, total = np.empty(len(distances)), 0.0, 0.0
    for distance in distances:
        nearest = min(nearest, distance)
    for j, distance in enumerate(distances):
        importances[j] = exp(2 * (nearest - distance))
        total += importances[j]
    least = 0.1 * total / len(distances)  # No rival is ruled out, in case the belief is wrong.
    factor = MOST_CUTS / (1.1 * total)
    for _ in range(8):  # Chances stop at 1, which leaves room for more of the others.
        total = 0.0
        for importance in importances:
            total += min(1.0, factor * (importance + least))
        factor *= MOST_CUTS / total
    own, mark, count = min(1.0, factor * (exp(2 * nearest) + least)), evenly(number), 0
    for j, importance in enumerate(importances):
        chance = min(1.0, factor * (importance + least))
        mark -= chance
        if mark < 0:
            picked[count], offsets[count] = j, log(own / chance)
            mark, count = mark + 1, min(count + 1, MOST_CUTS)
    return count
