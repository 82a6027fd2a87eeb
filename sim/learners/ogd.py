from math import sqrt

import numpy as np

from sim.core.arrays import Vector
from sim.core.params import Positive
from sim.core.state import stored
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.ladder import around, scales


@LEARNERS.register("ogd")
@stored("ogd", "width")
class GradientDescent(Learner):
    """Online gradient descent (Bärmann, Pokutta and Schneider, 2017).

    ĉ ← Proj(ĉ − step·g), from the centre of the domain.
    """

    class Params(Learner.Params):
        step: Positive | None = None
        """The step size. By default D/(K√T), or D/(K√t) without a horizon."""

    bound_on = "surrogate_regret"

    @classmethod
    def tuning(cls, setting: Setting) -> dict[str, list[float | None]]:
        width, diameter, rounds = scales(setting)
        return {"step": [None, *around(width / (diameter * sqrt(rounds)))]}

    def start(self) -> None:
        self.width = self.domain.diameter(self.dim)

    def step(self) -> float:
        return self.params.step or self.width / (self.diameter * sqrt(self.setting.horizon or self.rounds))

    def update(self, gradient: Vector) -> None:
        self.estimate = self.domain.project(self.estimate - self.step() * gradient)

    def bound(self, rounds: Vector, variance: Vector) -> Vector:
        if self.params.step is None and self.setting.horizon is None:
            return 1.5 * self.width * self.diameter * np.sqrt(rounds)
        # For any fixed step. The default step makes it DK√T at the horizon.
        return self.width**2 / (2 * self.step()) + self.step() * self.diameter**2 * rounds / 2
