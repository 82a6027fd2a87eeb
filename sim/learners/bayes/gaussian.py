"""The Gaussian over c*, and its covariance Σ.

Σ is a dense block for the first coordinates, which up to `LARGEST_BLOCK` are all of them. Each further
coordinate, in the tail, keeps only its own variance and a covariance with its partner in the prior. The
prior's patterns then join the block as latent weights, so that c = (own parts) + patternsᵀ·weights.
"""

from typing import NamedTuple

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.kernels import subroutine, vector_kernel
from sim.core.state import stored
from sim.geometry.prior import Prior
from sim.learners.bayes.constants import LARGEST_BLOCK


def head_of(dim: int) -> int:
    """The coordinates in the block. They fall off gradually, since a small share of them is of little use."""
    return min(dim, LARGEST_BLOCK**2 // dim)


@stored("bayes.gaussian")
class Gaussian(NamedTuple):
    """The latent coordinates are the patterns' weights, and then the own part of each coordinate of c."""

    mean: Vector
    block: Matrix  # The covariance of the first latent coordinates.
    patterns: Matrix
    own: Vector  # For each latent coordinate in the tail: its variance,
    partners: Indices  # its partner's place in the tail,
    paired: Vector  # and its covariance with that.

    @classmethod
    def of(cls, prior: Prior) -> Gaussian:
        dim = len(prior.mean)
        head = head_of(dim)
        places = np.arange(dim)
        partners = np.where((prior.partners < head) == (places < head), prior.partners, places)
        paired = prior.with_partners() * (partners != places)
        block = np.diag(prior.spread[:head] ** 2)
        block[places[:head], partners[:head]] += paired[:head]
        patterns = prior.patterns
        if head == dim:
            block, patterns = block + patterns.T @ patterns, patterns[:0]
        elif count := len(patterns):
            block = np.block([[np.eye(count), np.zeros((count, head))], [np.zeros((head, count)), block]])
        tail = (prior.spread[head:] ** 2, partners[head:] - head, paired[head:])
        return cls(prior.mean.copy(), block, patterns, *tail)

    def variances(self) -> Vector:
        count = len(self.patterns)
        variances = np.append(self.block.diagonal()[count:], self.own)
        if count:
            shared = self.block[:count, :count] @ self.patterns
            shared[:, : len(self.block) - count] += 2 * self.block[:count, count:]
            variances += (shared * self.patterns).sum(axis=0)
        return np.maximum(variances, 0)

    def loosen(self, variances: Vector) -> None:
        """Add independent noise to each coordinate."""
        places = np.arange(len(self.patterns), len(self.block))
        self.block[places, places] += variances[: len(places)]
        self.own[:] += variances[len(places) :]

    def rescale(self, factor: float) -> None:
        self.mean[:] *= factor
        self.block[:] = (self.block + self.block.T) * (factor**2 / 2)  # No round would shrink an asymmetry.
        self.own[:] *= factor**2
        self.paired[:] *= factor**2

    def deviations(self, rng: np.random.Generator, count: int) -> Matrix:
        """Draws, less the mean."""
        try:
            root = np.linalg.cholesky(self.block)
        except np.linalg.LinAlgError:  # Rounding has eaten the narrowest directions.
            values, vectors = np.linalg.eigh(self.block)
            root = vectors * np.sqrt(np.abs(values))
        block = rng.standard_normal((count, len(root))) @ root.T
        if not len(self.own):
            return block
        deviation, normals = np.sqrt(self.own), rng.standard_normal((count, len(self.own)))
        turn = np.arcsin(np.clip(self.paired / (deviation * deviation[self.partners]), -1, 1)) / 2
        tail = deviation * (np.cos(turn) * normals + np.sin(turn) * normals[:, self.partners])
        weights, head = np.hsplit(block, [len(self.patterns)])
        return np.hstack([head, tail]) + weights @ self.patterns


@subroutine
def project(gaussian: Gaussian, columns: Indices, cuts: Matrix) -> tuple[Vector, Matrix, Matrix]:
    """For cuts G, given on some columns: the margins Gμ, their covariance GΣGᵀ, and that with the latents."""
    block, patterns = gaussian.block, gaussian.patterns
    count, size, shift = len(cuts), len(block), len(patterns)
    margins, loadings = np.zeros(count), np.zeros((count, shift))
    images = np.zeros((count, shift + len(gaussian.mean)))
    for j in range(count):
        for a, column in enumerate(columns):
            amount, latent = cuts[j, a], shift + column
            if amount == 0:
                continue
            margins[j] += amount * gaussian.mean[column]
            for pattern in range(shift):
                loadings[j, pattern] += amount * patterns[pattern, column]
            if latent < size:
                for i in range(size):
                    images[j, i] += amount * block[latent, i]
            else:
                images[j, latent] += amount * gaussian.own[latent - size]
                images[j, size + gaussian.partners[latent - size]] += amount * gaussian.paired[latent - size]
        for pattern in range(shift):
            for i in range(size):
                images[j, i] += loadings[j, pattern] * block[pattern, i]
    covariance, gathered = np.empty((count, count)), np.empty(len(columns))
    for j in range(count):
        for a, column in enumerate(columns):
            gathered[a] = images[j, shift + column]
        for k in range(j + 1):
            total = 0.0
            for a in range(len(columns)):
                total += cuts[k, a] * gathered[a]
            for pattern in range(shift):
                total += loadings[k, pattern] * images[j, pattern]
            covariance[j, k] = covariance[k, j] = total
    return margins, covariance, images


@subroutine
def _add_latents(gaussian: Gaussian, amounts: Vector, images: Matrix, objective: Vector) -> None:
    """objective += the combination of some rows of latents, as coordinates of c."""
    shift = len(gaussian.patterns)
    for j in range(len(amounts)):
        if amounts[j] != 0:
            own = images[j, shift:]
            for i in range(len(objective)):
                objective[i] += amounts[j] * own[i]
    for pattern in range(shift):
        weight = 0.0
        for j in range(len(amounts)):
            weight += amounts[j] * images[j, pattern]
        for i in range(len(objective)):
            objective[i] += weight * gaussian.patterns[pattern, i]


@vector_kernel
def times(gaussian: Gaussian, vector: Vector, product: Vector) -> None:
    """Write Σ·vector to `product`."""
    columns, entries, count = np.empty(len(vector), np.int64), np.empty(len(vector)), 0
    for i in range(len(vector)):
        columns[count], entries[count], product[i] = i, vector[i], 0.0
        count += vector[i] != 0
    images = project(gaussian, columns[:count], entries[:count].reshape((1, count)))[2]
    entries[0] = 1.0
    _add_latents(gaussian, entries[:1], images, product)


@subroutine
def absorb(gaussian: Gaussian, images: Matrix, gradient: Vector, curvature: Matrix) -> None:
    """μ += ΣGᵀ·gradient, and Σ −= ΣGᵀ·curvature·GΣ, without the covariances that are not kept."""
    _add_latents(gaussian, gradient, images, gaussian.mean)
    used, count = np.empty(len(gradient), np.int64), 0
    for j in range(len(gradient)):
        used[count] = j
        count += curvature[j, j] != 0
    left, right = np.zeros((count + 3, images.shape[1])), np.zeros((count + 3, images.shape[1]))
    for a in range(count):
        for i in range(images.shape[1]):
            left[a, i] = images[used[a], i]
        for b in range(count):
            factor = curvature[used[b], used[a]]
            for i in range(images.shape[1]):
                right[b, i] += factor * left[a, i]
    block, size = gaussian.block, len(gaussian.block)
    for i in range(size):
        for a in range(0, count, 4):  # Four cuts to each pass over a row.
            w, x, y, z = left[a, i], left[a + 1, i], left[a + 2, i], left[a + 3, i]
            if w != 0 or x != 0 or y != 0 or z != 0:
                for j in range(size):
                    block[i, j] -= (
                        w * right[a, j] + x * right[a + 1, j] + y * right[a + 2, j] + z * right[a + 3, j]
                    )
    for i, partner in enumerate(gaussian.partners):
        of_own = of_pair = 0.0
        for a in range(count):
            of_own += left[a, size + i] * right[a, size + i]
            of_pair += left[a, size + i] * right[a, size + partner]
        gaussian.own[i] -= min(of_own, 0.99 * gaussian.own[i])
        gaussian.paired[i] -= of_pair * (partner != i)
