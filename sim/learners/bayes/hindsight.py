"""Second thoughts about the early rounds, by expectation propagation.

Early on, nobody can tell a slip from a fact. So each round's effect is kept as a site, the factor exp(⟨shift,
z⟩ − ⟨z, precision·z⟩/2) of its margins z, which can be taken out and judged again by all other rounds.
"""

from dataclasses import dataclass

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import kernel, vector_kernel
from sim.learners.bayes.gaussian import Full, absorb, among_cuts, images_of
from sim.learners.bayes.likelihood import times, weigh
from sim.learners.bayes.noise import KINDS, OUTLIER, Noise

ROUNDS_KEPT = 1000
GROWTH = 1.35  # The rounds are reviewed each time that their number has grown by this factor.
MOST_PASSES = 4


@dataclass
class Site:
    round: int
    cuts: Matrix
    overlap: Matrix
    shift: Vector
    precision: Matrix


class Hindsight:
    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.evidence = np.empty(
            (4, KINDS)
        )  # Each round's, given the others. A review is due when it is full.
        self.rounds = 0

    def keep(self, evidence: Vector, site: Site | None) -> None:
        self.evidence[self.rounds] = evidence
        self.rounds += 1
        if site:
            self.sites.append(site)

    @property
    def is_due(self) -> bool:
        return self.rounds == len(self.evidence)

    @property
    def is_over(self) -> bool:
        return len(self.evidence) > ROUNDS_KEPT

    def review(self, gaussian: Full, noise: Noise) -> Noise:
        """Revise the Gaussian and the noise in turn, until the noise stays put."""
        for _ in range(MOST_PASSES):
            for site in self.sites:
                factor = (site.cuts, site.overlap, site.shift, site.precision)
                _revise(gaussian.mean, gaussian.covariance, *factor, noise.shares, self.evidence[site.round])
            before, noise = noise, Noise(noise.steady)
            noise.learn(self.evidence)
            if np.abs(noise.shares - before.shares).sum() < 0.1:
                break
        self.evidence = np.resize(self.evidence, (int(GROWTH * self.rounds) + 2, KINDS))
        return noise


@kernel
def site_of(margins: Vector, spread: Matrix, pull: Vector, bend: Matrix) -> tuple[Vector, Matrix]:
    """The shift and precision of the site that has this pull and bend."""
    _, precision = _solve(bend, spread, -1.0, pull)
    return pull + times(precision, margins + times(spread, pull)), precision


@kernel
def _effect_of(margins: Vector, spread: Matrix, shift: Vector, precision: Matrix) -> tuple[Vector, Matrix]:
    """The pull and bend of a site."""
    return _solve(precision, spread, 1.0, shift - times(precision, margins))


@kernel
def _revise(
    mean: Vector,
    covariance: Matrix,
    cuts: Matrix,
    overlap: Matrix,
    shift: Vector,
    precision: Matrix,
    shares: Vector,
    evidence: Vector,
) -> None:
    images = images_of(covariance, cuts)
    margins, spread = among_cuts(mean, cuts, images)
    pull, bend = _effect_of(margins, spread, -shift, -precision)
    margins_without, spread_without = margins + times(spread, pull), spread - spread @ bend @ spread
    for i in range(len(cuts)):
        if not spread_without[i, i] >= 0.999 * spread[i, i] > 0:
            return  # Rounding has blurred this site; it stays as it is.
    _, new_evidence, pull, bend = weigh(
        margins_without, spread_without, overlap, evidence[OUTLIER], shares, False
    )
    new_shift, new_precision = site_of(margins_without, spread_without, pull, bend)
    pull, bend = _effect_of(margins, spread, new_shift - shift, new_precision - precision)
    absorb(mean, covariance, images, spread, pull, bend)
    for kind in range(KINDS):
        evidence[kind] = new_evidence[kind]
    for i in range(len(cuts)):
        shift[i] = new_shift[i]
        for j in range(len(cuts)):
            precision[i, j] = new_precision[i, j]


@vector_kernel
def _solve(left: Matrix, right: Matrix, sign: float, vector: Vector) -> tuple[Vector, Matrix]:
    """M⁻¹·vector and the symmetric M⁻¹·left, for M = I + sign·left·right.

    By Gauss–Jordan elimination, since at this size a call to LAPACK costs several times the arithmetic.
    """
    size = len(vector)
    table = np.zeros((size, 2 * size + 1))
    for i in range(size):
        for k in range(size):
            table[i, size + k] = left[i, k]
            factor = sign * left[i, k]
            if factor != 0:
                for j in range(size):
                    table[i, j] += factor * right[k, j]
        table[i, i] += 1
        table[i, -1] = vector[i]
    pivot_row = np.empty(2 * size + 1)
    for column in range(size):
        pivot = column
        for i in range(column + 1, size):
            if abs(table[i, column]) > abs(table[pivot, column]):
                pivot = i
        factor = 1 / table[pivot, column]
        for j in range(len(pivot_row)):
            pivot_row[j] = factor * table[pivot, j]
            table[pivot, j] = table[column, j]
        for i in range(size):
            factor = table[i, column]
            if factor != 0:
                for j in range(len(pivot_row)):
                    table[i, j] -= factor * pivot_row[j]
        for j in range(len(pivot_row)):
            table[column, j] = pivot_row[j]
    solution, matrix = np.empty(size), np.empty((size, size))
    for i in range(size):
        solution[i] = table[i, -1]
        for j in range(size):
            matrix[i, j] = (table[i, size + j] + table[j, size + i]) / 2
    return solution, matrix
