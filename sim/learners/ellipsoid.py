from math import sqrt
from typing import Any

import numpy as np
lazy from scipy.optimize import nnls

from sim.core.arrays import Matrix, Vector, unit
from sim.core.kernels import dot, kernel
from sim.core.state import stored
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.positive import on_edge, repaired

_IN_SPAN = 1e-12
_FLATTEST = 1e-7  # The least cosine of a new cone's half-angle. W beyond it would swamp the eigenvalue μ₁.


@LEARNERS.register("ellipsoid")
@stored("ellipsoid", "spanning", "frame", "widths")
class EllipsoidalCone(Learner):
    """Ellipsoidal cones in a growing subspace, with regret O(n⁴ log T) (Besbes, Fonseca and Lobel, 2021).

    A mistake says ⟨c*, δ⟩ ≥ 0 for δ = −g/‖g‖. Keep the cone {y : Σ yᵢ²/Wᵢ ≤ y₁², y₁ ≥ 0} in a frame U of
    the span of some past δ's, and play its axis. A δ that sticks out of the span widens it. Any other
    cuts the cone's cross-section y₁ = 1, by one step of the ellipsoid method.
    """

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        return 8 * 8 * setting.dim**2

    def start(self) -> None:
        self.spanning = np.empty((0, self.dim))
        self.frame = np.empty((0, self.dim))  # The rows of Uᵀ, the axis first.
        self.widths = np.empty(0)  # W

    def update(self, gradient: Vector) -> None:
        axis = self._step(gradient)
        self.estimate = on_edge(
            repaired(axis, self._step, 1.0) if self.domain.positive else axis, self.domain
        )

    def _step(self, gradient: Vector) -> Vector:
        delta = gradient / -sqrt(dot(gradient, gradient))
        epsilon = self.dim / (self.setting.horizon or self.rounds + self.dim)
        eta = epsilon / (2 * self.dim)
        inside = self.frame @ delta
        outside = delta - inside @ self.frame
        excess = sqrt(dot(outside, outside))
        if excess > eta:
            self._span(np.vstack([self.spanning, delta]))
            return self.frame[0]

        depth = -inside[0] - (eta if excess > _IN_SPAN else 0.0)
        extent = sqrt(dot(inside[1:], self.widths * inside[1:]))
        if depth > extent:
            self.restarts += 1
            self._span(delta[None])
        elif extent > epsilon and depth / extent > -1 / (2 * len(self.widths)):
            form = _cut(self.widths, inside[1:], extent, depth / extent)
            values, vectors = np.linalg.eigh(form)
            vectors[:, -1] *= np.copysign(1, vectors[:, -1] @ form[0])
            self.frame = vectors[:, ::-1].T @ self.frame
            self.widths = np.abs(values[-2::-1] / values[-1])
        return self.frame[0]

    def _span(self, spanning: Matrix) -> None:
        """Start from the narrowest circular cone around {c : ⟨c, δ⟩ ≥ 0 for each spanning δ}."""
        count = len(spanning)
        basis, coordinates = np.linalg.qr(spanning.T)
        rays = unit(np.linalg.inv(coordinates))
        mixture = nnls(np.vstack([rays.T, np.ones(count)]), np.eye(count + 1)[-1], maxiter=30 * count)[0]
        nearest = mixture @ rays / mixture.sum()  # The point of least norm in the rays' hull.
        turn, length = np.linalg.qr(nearest[:, None], mode="complete")
        self.spanning = spanning
        self.frame = np.ascontiguousarray((basis @ turn).T * np.copysign(1, length[0, 0]))
        self.widths = np.full(count - 1, abs(1 / max(abs(length[0, 0]), _FLATTEST) ** 2 - 1))


@kernel
def _cut(widths: Vector, normal: Vector, extent: float, alpha: float) -> Matrix:
    """The quadratic form [[1, aᵀ], [a, aaᵀ − N]] of the cone over the new ellipsoid (a, N)."""
    m = len(widths)
    b = widths * normal / extent
    centre = (1 + m * alpha) / (m + 1) * b
    growth, squeeze = (1 - alpha) ** 2 / 4, 0.0
    if m > 1:
        growth = m**2 * (1 - alpha**2) / (m**2 - 1)
        squeeze = 2 * (1 + m * alpha) / ((m + 1) * (1 + alpha))
    form = np.ones((m + 1, m + 1))
    for i in range(m):
        form[0, i + 1] = form[i + 1, 0] = centre[i]
        for j in range(m):
            shape = growth * (widths[i] * (i == j) - squeeze * b[i] * b[j])
            form[i + 1, j + 1] = centre[i] * centre[j] - shape
    return form
