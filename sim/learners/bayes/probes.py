"""The compiled steps of the search for rivals: aiming probes, and noting the cuts that they meet."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import ROUNDING, differs, dot, kernel, subroutine
from sim.learners.bayes.gaussian import Gaussian, times
from sim.learners.bayes.screening import evenly, is_audit


class Search(NamedTuple):
    """Of some rounds. Each has a probe for each of the `levels`, of which the last is the wide one."""

    gaussian: Gaussian
    sizes: Vector
    positive: bool
    deviations: Matrix
    errors: Matrix
    levels: Vector
    is_noisy: bool  # Then the wide probe goes with all others, and not only into audits.
    is_contested: bool  # Then all are audits, since rivals near the belief alone would flatter a challenger.
    number: int  # That of the first round.
    chosen: Matrix
    cuts: np.ndarray  # For each round: those found so far,
    images: np.ndarray  # Σ times each,
    counts: Indices  # their number,
    turns: Indices  # and that of its probes.
    tally: Vector  # The opening probes, and those that met a rival.


@kernel
def open_search(search: Search, rate: float, recommended: Matrix) -> tuple[Matrix, Indices]:
    """The probes, and the rows to ask first: `rate` of them on average, and all after a mistake."""
    each, (count, dim) = len(search.levels), search.chosen.shape
    probes, rows, used = np.empty((count * each, dim)), np.empty(count * each, np.int64), 0
    for owner in range(count):
        is_audited = search.is_contested or is_audit(search.number + owner, search.is_noisy)
        wanted, is_wide = max(int(rate + evenly(search.number + owner)), int(is_audited)), is_audited
        if differs(search.chosen[owner], recommended[owner]):
            _note(search, owner, search.chosen[owner], recommended[owner])
            wanted, is_wide = each - 1, is_audited or search.is_noisy
        else:
            search.tally[0] += wanted
        for place in range(each - 1 - wanted, each - 1 + is_wide):
            rows[used], used = owner * each + place, used + 1
    return probes, _aimed(search, probes, rows[:used])


@kernel
def steer(search: Search, probes: Matrix, rows: Indices, cuts: Matrix) -> Indices:
    """Fresh probes for each round that has just shown a new rival.

    The wide probe would go on for long, so it counts only in the audits of an agent that errs.
    """
    each, nothing = len(search.levels), np.zeros(cuts.shape[1])
    again, used = np.empty(len(probes), np.int64), 0
    for position, row in enumerate(rows):
        owner, is_wide = row // each, row % each == each - 1
        is_audited = search.is_contested or is_audit(search.number + owner, search.is_noisy)
        is_followed = not is_wide or (is_audited and search.is_noisy)
        is_new = _note(search, owner, cuts[position], nothing)
        if is_new and is_followed and (not used or again[used - 1] // each != owner):
            search.tally[1] += search.counts[owner] == 1
            for place in range(each - 1 + (search.is_noisy or is_audited)):
                again[used], used = owner * each + place, used + 1
    return _aimed(search, probes, again[:used])


@kernel
def note_rivals(search: Search, rivals: Matrix, each: int) -> None:
    for row in range(len(rivals)):
        _note(search, row // each, search.chosen[row // each], rivals[row])


@kernel
def packed(search: Search) -> tuple[Matrix, Indices]:
    """The cuts, and the position of the round of each."""
    total = 0
    for count in search.counts:
        total += count
    cuts, owners, row = np.empty((total, len(search.sizes))), np.empty(total, np.int64), 0
    for owner, count in enumerate(search.counts):
        for j in range(count):
            for i in range(len(search.sizes)):
                cuts[row, i] = search.cuts[owner, j, i]
            owners[row], row = owner, row + 1
    return cuts, owners


@subroutine
def _aimed(search: Search, probes: Matrix, rows: Indices) -> Indices:
    """Draw the probes of those rows whose rounds have room for another cut, and return these rows."""
    each, mean, kept = len(search.levels), search.gaussian.mean, 0
    for row in rows:
        owner, level, probe = row // each, search.levels[row % each], probes[row]
        if search.counts[owner] == search.cuts.shape[1]:
            continue
        turn = 7 * (search.number + owner) + search.turns[owner]
        lap, error = turn // len(search.deviations), search.errors[turn % len(search.errors)]
        sign, deviation = 1.0 - 2 * (lap % 2), search.deviations[turn % len(search.deviations)]
        for i in range(len(probe)):
            probe[i] = mean[i] + sign * deviation[i] + level * sqrt(search.sizes[i]) * error[i]
        _move_inside(
            probe, level, search.sizes, search.cuts[owner], search.images[owner], search.counts[owner]
        )
        for i in range(len(probe) * search.positive):
            probe[i] = max(probe[i], 0.0)
        search.turns[owner] += 1
        rows[kept], kept = row, kept + 1
    return rows[:kept]


@subroutine
def _move_inside(
    probe: Vector, level: float, sizes: Vector, cuts: Matrix, images: Matrix, count: int
) -> None:
    """Move a probe to just inside the cuts that it breaks, the way that conditioning would."""
    for _ in range(4):
        moved = False
        for j in range(count):
            short = -dot(cuts[j], probe)
            if short > 0:
                variance = max(dot(cuts[j], images[j]), 0.0) + level**2 * _overlap(cuts[j], cuts[j], sizes)
                inside = min(short, 1.5 * variance / (sqrt(variance) + short))
                step, moved = (short + inside) / variance, True
                for i in range(len(probe)):
                    probe[i] += step * (images[j, i] + level**2 * sizes[i] * cuts[j, i])
        if not moved:
            return


@subroutine
def _note(search: Search, owner: int, ahead: Vector, behind: Vector) -> bool:
    """Add a difference to the cuts of its round, if it is new and there is room."""
    cuts, count, sizes = search.cuts[owner], search.counts[owner], search.sizes
    if count == search.cuts.shape[1]:
        return False
    cut = cuts[count]
    for i in range(len(cut)):
        gap = ahead[i] - behind[i]
        cut[i] = gap if abs(gap) > ROUNDING * abs(search.chosen[owner, i]) else 0.0
    square = _overlap(cut, cut, sizes)
    for j in range(count):
        shared = _overlap(cuts[j], cut, sizes)
        if shared > 0 and shared**2 > (1 - ROUNDING) * square * _overlap(cuts[j], cuts[j], sizes):
            return False
    if square > 0:
        times(search.gaussian, cut, search.images[owner, count])
        search.counts[owner] += 1
    return square > 0


@subroutine
def _overlap(left: Vector, right: Vector, sizes: Vector) -> float:
    total = 0.0
    for i in range(len(sizes)):
        total += left[i] * right[i] * sizes[i]
    return total
