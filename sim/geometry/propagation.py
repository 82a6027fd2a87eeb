"""Expectation propagation (EP) for a standard normal vector that is confined to a cone.

After Cunningham, Hennig and Lacoste-Julien (2011). A Gaussian site exp(νx − τx²/2) in x = ⟨a, c⟩ stands
in for each cut. A long run's cone is 10⁷ times longer than it is wide, so all the work is done in
coordinates in which the present fit has unit covariance.
"""

from dataclasses import dataclass
from math import erfc, log, pi, sqrt

import numpy as np
lazy from scipy.linalg import lapack

from sim.core.ahead import expect
from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import dot, kernel, vector_kernel
from sim.geometry.cuts import THINNEST
from sim.geometry.normal import truncated

FAR = 3.5  # A cut this many standard deviations from the mean is left out.
SETTLED = 0.15  # The last sweep moves the mean by fewer standard deviations than this at every site.
ROUGH = 0.7  # The same for the fit by which the cuts are first chosen.
MOST_SWEEPS = 30
MOST_CHOICES = 6  # Which cuts count depends on the fit, so they are chosen again until few are missing.


@dataclass
class ConeFit:
    """c = frame·(centre + ξ), with ξ standard normal. Its arrays are replaced, and never changed."""

    frame: Matrix
    centre: Vector
    log_determinant: float = 0.0  # Of the frame.

    def __post_init__(self) -> None:
        expect(_distances, _sweep, _unshaded, _log_evidence)

    @classmethod
    def of_orthant(cls, dim: int) -> tuple[ConeFit, Matrix]:
        """The fit of the positive orthant, and the sites of its cuts."""
        _, mean, variance = truncated(0.0)
        fit = cls(sqrt(variance) * np.eye(dim), np.full(dim, mean / sqrt(variance)), dim * log(variance) / 2)
        return fit, np.tile([1 / variance - 1, mean / variance], (dim, 1))

    @property
    def mean(self) -> Vector:
        return self.frame @ self.centre

    def deviations(self, rng: np.random.Generator, count: int) -> Matrix:
        """Draws minus the mean, without their part along it, which changes no choice."""
        noise = rng.standard_normal((count, len(self.centre)))
        noise -= np.outer(noise @ self.centre, self.centre / (self.centre @ self.centre or 1.0))
        return noise @ self.frame.T

    def distances(self, cuts: Matrix) -> Vector:
        """How far inside each cut the mean lies, in standard deviations."""
        return _distances(cuts, self.frame, self.centre)

    def enter(self, cuts: Matrix, sites: Matrix, sweeps: int) -> bool:
        """Refine the rows (τ, ν) of `sites` until the mean is strictly inside every cut, if it gets there.

        That proves that the cone has an interior.
        """
        for sweep in range(sweeps):
            rows = np.flatnonzero((sites[:, 0] > 0) | (self.distances(cuts) < FAR))
            whitened = cuts[rows] @ self.frame
            moved = _sweep(whitened, sites, rows, self.centre)
            if not np.isfinite(sites).all():
                return False
            try:
                self._refresh(whitened, sites[rows])
            except np.linalg.LinAlgError:
                return False
            mean = self.mean
            if (moved < ROUGH or sweep == sweeps - 1) and (cuts @ mean > THINNEST * sqrt(mean @ mean)).all():
                return True
        return False

    def settle(self, cuts: Matrix, sites: Matrix) -> float:
        """After `enter`, converge on the cuts that count, and return the log of the cone's probability."""
        for choice in range(MOST_CHOICES):
            distances = self.distances(cuts)
            near = distances.argsort(kind="stable")[: (distances < FAR).sum()]
            wanted = near[_unshaded(cuts[near] @ self.frame, distances[near])]
            if choice > 1:  # From here on cuts only join, so that the choice cannot swing to and fro.
                wanted = np.union1d(wanted, np.flatnonzero(sites[:, 0]))
            bites, changed = np.exp(-(distances.clip(0) ** 2) / 2), sites[:, 0] > 0
            changed[wanted] ^= True
            if choice and bites[changed].sum() <= 0.15 * bites[wanted].sum():
                break
            rows, kept = wanted, sites[wanted]
            sites[:], sites[rows] = 0.0, kept
            whitened = self._refresh(cuts[rows] @ self.frame, kept)
            for _ in range(MOST_SWEEPS):
                moved = _sweep(whitened, sites, rows, self.centre)
                whitened = self._refresh(whitened, sites[rows])
                if moved < SETTLED:
                    break
        return _log_evidence(whitened, sites[rows], self.centre) + self.log_determinant

    def _refresh(self, whitened: Matrix, sites: Matrix) -> Matrix:
        """Become the prior times the sites. Returns their cuts in the new coordinates."""
        scaled = whitened * np.sqrt(sites[:, :1])
        root, failed = lapack.dpotrf(self.frame.T @ self.frame + scaled.T @ scaled)
        if failed:
            raise np.linalg.LinAlgError
        change = lapack.dtrtri(root)[0]
        self.frame, whitened = self.frame @ change, whitened @ change
        self.centre = sites[:, 1] @ whitened
        self.log_determinant -= float(np.log(root.diagonal()).sum())
        return whitened


@vector_kernel
def _distances(cuts: Matrix, frame: Matrix, centre: Vector) -> Vector:
    """Row by row, which skips the zeros of routes and baskets, and gives the same bits in any batch."""
    distances, whitened = np.empty(len(cuts)), np.empty(len(centre))
    for row in range(len(cuts)):
        whitened[:] = 0.0
        for i in range(len(centre)):
            part = cuts[row, i]
            if part != 0:
                for j in range(len(centre)):
                    whitened[j] += part * frame[i, j]
        distances[row] = dot(whitened, centre) / sqrt(dot(whitened, whitened))
    return distances


@kernel
def _unshaded(whitened: Matrix, distances: Vector) -> Flags:
    """Of cuts sorted by distance, those whose point nearest to the mean is not cut off by another.

    EP counts a cut again for each copy of it. No redundant cut passes this test, and a facet that fails
    it has little of the cone behind it. A cut that is in the fit lies one deviation away or more.
    """
    kept, lengths = np.ones(len(whitened), np.bool_), np.empty(len(whitened))
    for i in range(len(whitened)):
        lengths[i] = sqrt(dot(whitened[i], whitened[i]))
        for j in range(i):
            cosine = dot(whitened[i], whitened[j]) / (lengths[i] * lengths[j])
            if max(distances[j], 1.0) < 1.001 * cosine * distances[i]:
                kept[i] = False
                break
    return kept


@vector_kernel
def _cavity(mean: float, variance: float, tau: float, nu: float) -> tuple[float, float]:
    """The mean and variance of x without its own site."""
    own = variance / max(1 - tau * variance, 1e-12)
    return own * (mean / variance - nu), own


@vector_kernel
def _sweep(whitened: Matrix, sites: Matrix, rows: Indices, centre: Vector) -> float:
    """Match the moments of each site in turn. Returns the largest move of the mean."""
    dim, largest = len(centre), 0.0
    mean, covariance, image = centre.copy(), np.eye(dim), np.zeros(dim)
    pending, weight = (
        np.zeros(dim),
        0.0,
    )  # Each change of the covariance is made during the next pass over it.
    for position, row in enumerate(rows):
        cut = whitened[position]
        for i in range(dim):
            total, factor = 0.0, weight * pending[i]
            for j in range(dim):
                entry = covariance[i, j] + factor * pending[j]
                covariance[i, j] = entry
                total += entry * cut[j]
            image[i] = total
        value, variance = dot(cut, mean), dot(cut, image)
        bare_mean, bare_variance = _cavity(value, variance, sites[row, 0], sites[row, 1])
        _, shift, shrink = truncated(bare_mean / sqrt(bare_variance))
        wanted_mean, wanted_variance = shift * sqrt(bare_variance), shrink * bare_variance
        sites[row, 0] = max(1 / wanted_variance - 1 / bare_variance, 0.0)
        sites[row, 1] = wanted_mean / wanted_variance - bare_mean / bare_variance
        largest = max(largest, abs(wanted_mean - value) / sqrt(variance))
        for i in range(dim):
            mean[i] += (wanted_mean - value) / variance * image[i]
            pending[i] = image[i]
        weight = (wanted_variance - variance) / variance**2
    return largest


@kernel
def _log_evidence(whitened: Matrix, sites: Matrix, centre: Vector) -> float:
    """EP's own figure, plus the correction for each pair of cuts of Opper, Paquet and Winther (2013)."""
    total = dot(centre, centre) / 2
    lengths, skews, peaks = np.empty(len(sites)), np.empty(len(sites)), np.empty(len(sites))
    for i in range(len(sites)):
        mean, variance = dot(whitened[i], centre), dot(whitened[i], whitened[i])
        bare_mean, bare_variance = _cavity(mean, variance, sites[i, 0], sites[i, 1])
        z = bare_mean / sqrt(bare_variance)
        total += log(erfc(-z / sqrt(2)) / 2) + z**2 / 2 if z > -25 else -log(-z * sqrt(2 * pi))
        total += (log(bare_variance / variance) - mean**2 / variance) / 2

        _, shift, shrink = truncated(max(z, -10.0))
        hazard = shift - max(z, -10.0)
        third = hazard * (shift**2 - shrink)
        fourth = -shift * third + hazard * (2 * shift * shrink - third)
        lengths[i], skews[i], peaks[i] = sqrt(variance), third / shrink**1.5, fourth / shrink**2
        for j in range(i):
            cosine = dot(whitened[i], whitened[j]) / (lengths[i] * lengths[j])
            total += cosine**3 * (skews[i] * skews[j] / 6 + cosine * peaks[i] * peaks[j] / 24)
    return total
