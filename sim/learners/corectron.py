from typing import Any, ClassVar

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, kernel
from sim.core.params import Positive
from sim.core.state import stored
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.curvature import add_curvature
from sim.learners.positive import repaired


@LEARNERS.register("corectron")
@stored("corectron", "regularizer", "inverse", "point")
class CoRectron(Learner):
    """A second-order perceptron with no projection (Sakaue, 2026).

    A = λI + Σ g gᵀ and ĉ = −A⁻¹ Σ g.
    """

    class Params(Learner.Params):
        regularizer: Positive | None = None
        """λ, in the units of g². By default `relative_regularizer`·K²."""
        relative_regularizer: Positive = 0.1
        """λ/K², which suits any units. Where K is tracked, λ follows it each time that K² has doubled."""

    tuning: ClassVar = {"relative_regularizer": [0.1, 1e-4, 1e-3, 0.01, 1, 10, 100]}

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        return 8 * setting.dim**2 * (1 if setting.diameter or params.regularizer else 4)

    def start(self) -> None:
        self.regularizer = 0.0
        self.inverse: np.ndarray = np.eye(self.dim)
        self.point: np.ndarray = np.zeros(self.dim)
        self.estimate = self.point

    def update(self, gradient: Vector) -> None:
        wanted = self.params.regularizer or self.params.relative_regularizer * self.diameter**2
        if wanted >= 2 * self.regularizer:
            self._regularize(wanted)
        point = self._step(gradient)
        self.estimate = repaired(point, self._step, self.diameter) if self.domain.positive else point

    def _step(self, gradient: Vector) -> Vector:
        self.point = _corrected(self.inverse, self.point, gradient)
        return self.point

    def _regularize(self, wanted: float) -> None:
        if self.regularizer:  # (A + δI)⁻¹ = (I + δA⁻¹)⁻¹A⁻¹
            shift = np.eye(self.dim) + (wanted - self.regularizer) * self.inverse
            self.point = np.linalg.solve(shift, self.point)
            self.inverse = np.linalg.solve(shift, self.inverse)
            self.inverse = (self.inverse + self.inverse.T) / 2
        else:
            self.inverse /= wanted
        self.regularizer = wanted


@kernel
def _corrected(inverse: Matrix, point: Vector, gradient: Vector) -> Vector:
    """−A⁻¹ Σ g after one more g, from its value before: recursive least squares."""
    return point - (1 + dot(point, gradient)) * add_curvature(inverse, gradient)
