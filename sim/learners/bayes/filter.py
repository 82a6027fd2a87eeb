"""Expectation propagation over the rounds of a history (Minka, 2001).

Learning a new round is assumed-density filtering. While its site is kept, the round can be taken out again,
and judged anew against the cavity: what all the other rounds say.
"""

from math import sqrt

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import dot, kernel, subroutine
from sim.geometry.normal import truncated
from sim.learners.bayes.constants import RARE
from sim.learners.bayes.gaussian import Gaussian, absorb, project
from sim.learners.bayes.history import (
    COPIES,
    DOUBT,
    EXPECTED,
    MOVED,
    ROWS,
    History,
    Round,
    round_at,
)
from sim.learners.bayes.likelihood import Errors, tilt
from sim.learners.bayes.noise import EXACT
from sim.learners.bayes.sites import cavity_of, change_to, product, site_of


@kernel
def propagate(gaussian: Gaussian, history: History, first: int, new: int, errors: Errors, keep: bool) -> None:
    """Match moments to each round from row `first` on. Those before row `new` have been learned already.

    With `keep`, the sites are kept.
    """
    for row in range(first, history.used[ROWS]):
        seen, notes, is_new = round_at(history, row), history.notes[row], row >= new
        has_site = keep and not reaches_tail(gaussian, seen)
        is_idle = errors.shares[EXACT] > 1 - RARE and notes[EXACT] == 0 and dot(seen.shift, seen.shift) == 0
        if not is_new and (is_idle or not has_site):
            continue
        margins, covariance, images = project(gaussian, seen.columns, seen.cuts)
        means, cavity = (margins, covariance) if is_new else cavity_of(margins, covariance, seen)
        if not (is_new or _is_wider(cavity, covariance)):
            continue  # Rounding has blurred this site; it stays as it is.
        # A round that may be taken back later must not widen the belief.
        gradient, curvature = tilt(seen, history.entries[row, COPIES], means, cavity, errors, not keep, notes)
        if is_new:
            _note_step(seen, gradient, curvature, covariance, errors.sizes, notes)
        _prune(curvature, cavity)
        if not _is_sound(curvature, cavity):
            curvature = np.zeros(curvature.shape)
        if has_site:
            shift, precision = site_of(means, cavity, gradient, curvature)
            if not is_new:
                gradient, curvature = change_to(margins, covariance, seen, shift, precision)
                if not (_matters(gradient, curvature, covariance) and _is_sound(curvature, covariance)):
                    continue
            _set_site(seen, shift, precision)
        absorb(gaussian, images, gradient, curvature)


@kernel
def keep_positive(gaussian: Gaussian, repairs: int) -> None:
    """No cost is negative: where the mean says otherwise, apply that as a cut."""
    lowest, cut = np.zeros(1, np.int64), np.empty((1, 1))
    for _ in range(repairs):
        for i in range(len(gaussian.mean)):
            lowest[0] = i if gaussian.mean[i] < gaussian.mean[lowest[0]] else lowest[0]
        if gaussian.mean[lowest[0]] >= 0:
            return
        cut[0, 0] = 1.0
        _impose(gaussian, lowest, cut)


@kernel
def keep_inside(gaussian: Gaussian, cuts: Matrix, repairs: int) -> None:
    """Apply the cuts that the mean has left, until it is inside all of them."""
    for _ in range(repairs):
        left = 0
        for j in range(len(cuts)):
            if dot(cuts[j], gaussian.mean) < 0:
                _impose(gaussian, np.arange(cuts.shape[1]), cuts[j : j + 1])
                left += 1
        if not left:
            return


@subroutine
def _impose(gaussian: Gaussian, columns: Indices, cut: Matrix) -> None:
    margins, covariance, images = project(gaussian, columns, cut)
    variance, gradient, curvature = max(covariance[0, 0], 1e-200), np.empty(1), np.empty((1, 1))
    _, mean, kept = truncated(margins[0] / sqrt(variance))
    gradient[0] = (mean * sqrt(variance) - margins[0]) / variance
    curvature[0, 0] = min(1 - kept, 0.5) / variance
    absorb(gaussian, images, gradient, curvature)


@subroutine
def reaches_tail(gaussian: Gaussian, seen: Round) -> bool:
    """Then part of its effect is forgotten, and it cannot be taken back."""
    return seen.columns[-1] >= len(gaussian.mean) - len(gaussian.own)


@subroutine
def _note_step(
    seen: Round, gradient: Vector, curvature: Matrix, covariance: Matrix, sizes: Vector, notes: Vector
) -> None:
    notes[MOVED], notes[EXPECTED], square = dot(gradient, product(covariance, gradient)), 0.0, 0.0
    for j in range(len(gradient)):
        seen.gradient[j], seen.shift[j] = gradient[j], 0.0
        notes[EXPECTED] += dot(curvature[j], covariance[j])
    for a, column in enumerate(seen.columns):
        square += seen.cuts[0, a] ** 2 * sizes[column]
    notes[DOUBT] = max(covariance[0, 0], 0.0) / square


@subroutine
def _prune(curvature: Matrix, covariance: Matrix) -> None:
    """Each cut in the curvature costs a pass over Σ, so those that hardly narrow it are left out.

    Beside a cut that narrows it greatly, that could leave a variance negative.
    """
    most = 0.0
    for j in range(len(curvature)):
        most = max(most, abs(curvature[j, j]) * covariance[j, j])
    for j in range(len(curvature)):
        if abs(curvature[j, j]) * covariance[j, j] <= (0.01 * most if most < 0.2 else 1e-6):
            for k in range(len(curvature)):
                curvature[j, k] = curvature[k, j] = 0.0


@subroutine
def _is_sound(curvature: Matrix, covariance: Matrix) -> bool:
    """Whether every margin would keep some variance. Nearly parallel cuts that disagree can leave none."""
    bound = 0.0
    for j in range(len(curvature)):
        for k in range(len(curvature)):
            bound += abs(curvature[j, k] * covariance[j, k])
    for j in range(0 if bound < 0.9 else len(curvature)):
        if not dot(covariance[j], product(curvature, covariance[j])) <= (1 - 1e-6) * covariance[j, j]:
            return False
    return True


@subroutine
def _matters(gradient: Vector, curvature: Matrix, covariance: Matrix) -> bool:
    change = dot(gradient, product(covariance, gradient))
    for j in range(len(gradient)):
        change += dot(curvature[j], covariance[j]) ** 2
    return change > 1e-4


@subroutine
def _is_wider(cavity: Matrix, covariance: Matrix) -> bool:
    wider = 0
    for j in range(len(covariance)):
        wider += cavity[j, j] >= 0.999 * covariance[j, j] > 0
    return wider == len(covariance)


@subroutine
def _set_site(seen: Round, shift: Vector, precision: Matrix) -> None:
    for j in range(len(shift)):
        seen.shift[j] = shift[j]
        for k in range(len(shift)):
            seen.precision[j, k] = precision[j, k]
