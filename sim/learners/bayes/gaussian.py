"""A Gaussian over c*: with a full covariance Σ, or with a structured one where that is too dear."""

from abc import ABC, abstractmethod

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import dot, vector_kernel
from sim.geometry.prior import Prior
from sim.learners.curvature import apply


class Gaussian(ABC):
    mean: Vector

    @abstractmethod
    def images(self, cuts: Matrix) -> Matrix:
        """GΣ."""

    @abstractmethod
    def absorb(self, cuts: Matrix, images: Matrix, spread: Matrix, pull: Vector, bend: Matrix) -> None:
        """mean += ΣGᵀ·pull, and Σ −= ΣGᵀ·bend·GΣ."""

    @abstractmethod
    def variances(self) -> Vector: ...

    @abstractmethod
    def loosen(self, variances: Vector) -> None:
        """Add independent noise to each coordinate."""

    @abstractmethod
    def rescale(self, factor: float) -> None: ...

    @abstractmethod
    def deviations(self, rng: np.random.Generator, count: int) -> Matrix:
        """Draws, less the mean."""


class Full(Gaussian):
    def __init__(self, mean: Vector, covariance: Matrix) -> None:
        self.mean = mean
        self.covariance = covariance

    @classmethod
    def of(cls, prior: Prior) -> "Full":
        covariance = np.diag(prior.spread**2) + prior.patterns.T @ prior.patterns
        covariance[np.arange(len(covariance)), prior.partners] += prior.with_partners()
        return cls(prior.mean.copy(), covariance)

    def images(self, cuts: Matrix) -> Matrix:
        return images_of(self.covariance, cuts)

    def absorb(self, cuts: Matrix, images: Matrix, spread: Matrix, pull: Vector, bend: Matrix) -> None:
        absorb(self.mean, self.covariance, images, spread, pull, bend)

    def variances(self) -> Vector:
        return self.covariance.diagonal()

    def loosen(self, variances: Vector) -> None:
        self.covariance.ravel()[:: len(self.mean) + 1] += variances

    def rescale(self, factor: float) -> None:
        self.mean *= factor
        self.covariance *= factor**2

    def deviations(self, rng: np.random.Generator, count: int) -> Matrix:
        try:
            root = np.linalg.cholesky(self.covariance)
        except np.linalg.LinAlgError:  # Rounding has eaten the narrowest directions.
            values, vectors = np.linalg.eigh(self.covariance)
            root = vectors * np.sqrt(np.abs(values))
        return rng.standard_normal((count, len(root))) @ root.T


class Structured(Gaussian):
    """Σ = diag(own), plus a covariance within each of the prior's pairs, plus PᵀCP for its patterns P.

    Each update forgets the correlations that do not fit.
    """

    def __init__(self, prior: Prior) -> None:
        self.mean = prior.mean.copy()
        self.own = prior.spread**2
        self.partners, self.paired = prior.partners, prior.with_partners()
        self.patterns = prior.patterns
        self.weights = Full(np.zeros(len(prior.patterns)), np.eye(len(prior.patterns)))

    def images(self, cuts: Matrix) -> Matrix:
        images = _own_images(cuts, self.own, self.partners, self.paired)
        if len(self.patterns):
            images += self.weights.images(self._along_patterns(cuts)) @ self.patterns
        return images

    def _along_patterns(self, cuts: Matrix) -> Matrix:
        used = np.flatnonzero(cuts.any(axis=0))
        return cuts[:, used] @ self.patterns[:, used].T

    def absorb(self, cuts: Matrix, images: Matrix, spread: Matrix, pull: Vector, bend: Matrix) -> None:
        self.mean += pull @ images
        _shrink(
            _own_images(cuts, self.own, self.partners, self.paired),
            bend,
            self.own,
            self.partners,
            self.paired,
        )
        if len(self.patterns):
            along = self._along_patterns(cuts)
            self.weights.absorb(along, self.weights.images(along), spread, pull, bend)

    def variances(self) -> Vector:
        return self.own + (self.weights.covariance @ self.patterns * self.patterns).sum(axis=0)

    def loosen(self, variances: Vector) -> None:
        self.own += variances

    def rescale(self, factor: float) -> None:
        self.mean *= factor
        self.own *= factor**2
        self.paired *= factor**2
        self.weights.rescale(factor)

    def deviations(self, rng: np.random.Generator, count: int) -> Matrix:
        deviation = np.sqrt(self.own)
        turn = np.arcsin(np.clip(self.paired / (deviation * deviation[self.partners]), -1, 1)) / 2
        normals = rng.standard_normal((count, len(self.mean)))
        own = deviation * (np.cos(turn) * normals + np.sin(turn) * normals[:, self.partners])
        return own + self.weights.deviations(rng, count) @ self.patterns


@vector_kernel
def _own_images(cuts: Matrix, own: Vector, partners: Indices, paired: Vector) -> Matrix:
    images = np.zeros(cuts.shape)
    for row in range(len(cuts)):
        for i in range(len(own)):
            if cuts[row, i] != 0:
                images[row, i] += own[i] * cuts[row, i]
                images[row, partners[i]] += paired[i] * cuts[row, i]
    return images


@vector_kernel
def _shrink(images: Matrix, bend: Matrix, own: Vector, partners: Indices, paired: Vector) -> None:
    for i in range(len(own)):
        of_own = of_pair = 0.0
        for a in range(len(images)):
            if images[a, i] != 0:
                for b in range(len(images)):
                    of_own += images[a, i] * bend[a, b] * images[b, i]
                    of_pair += images[a, i] * bend[a, b] * images[b, partners[i]]
        own[i] -= min(of_own, 0.99 * own[i])
        paired[i] -= of_pair * (partners[i] != i)


@vector_kernel
def images_of(covariance: Matrix, cuts: Matrix) -> Matrix:
    images = np.empty(cuts.shape)
    for row in range(len(cuts)):
        image = apply(covariance, cuts[row])
        for i in range(len(image)):
            images[row, i] = image[i]
    return images


@vector_kernel
def among_cuts(mean: Vector, cuts: Matrix, images: Matrix) -> tuple[Vector, Matrix]:
    """The margins Gμ and their spread GΣGᵀ."""
    margins, spread = np.empty(len(cuts)), np.empty((len(cuts), len(cuts)))
    for i in range(len(cuts)):
        margins[i] = dot(cuts[i], mean)
        for j in range(i + 1):
            spread[i, j] = spread[j, i] = dot(cuts[i], images[j])
    return margins, spread


@vector_kernel
def absorb(
    mean: Vector, covariance: Matrix, images: Matrix, spread: Matrix, pull: Vector, bend: Matrix
) -> None:
    """Only the cuts that matter are applied, four to each pass over Σ."""
    telling, count = np.empty(len(pull), np.int64), 0
    for j in range(len(pull)):
        if abs(bend[j, j]) * spread[j, j] > 1e-5 or pull[j] ** 2 * spread[j, j] > 1e-8:
            telling[count], count = j, count + 1
    if count == 0:
        return
    dim = len(mean)
    left, right = np.zeros((count + 3, dim)), np.zeros((count + 3, dim))
    for a in range(count):
        step, image = pull[telling[a]], images[telling[a]]
        for i in range(dim):
            left[a, i] = image[i]
            mean[i] += step * image[i]
        for b in range(count):
            factor = bend[telling[b], telling[a]]
            for i in range(dim):
                right[b, i] += factor * image[i]
    for i in range(dim):
        for a in range(0, count, 4):
            w, x, y, z = left[a, i], left[a + 1, i], left[a + 2, i], left[a + 3, i]
            if w != 0 or x != 0 or y != 0 or z != 0:
                for j in range(dim):
                    covariance[i, j] -= (
                        w * right[a, j] + x * right[a + 1, j] + y * right[a + 2, j] + z * right[a + 3, j]
                    )
