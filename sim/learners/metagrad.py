from math import ceil, log2
from typing import Any

import numpy as np

from sim.core.arrays import Vector
from sim.core.state import stored
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.ons import NewtonStep

DEEPEST_HORIZON = 2**24  # Sets the grid of rates when the horizon is unknown.


def _experts(horizon: int | None) -> int:
    return ceil(log2(horizon or DEEPEST_HORIZON) / 2) + 1


@LEARNERS.register("metagrad")
@stored("metagrad", "width", "rates", "log_prior", "log_weights", "experts", "points")
class MetaGrad(Learner):
    """Newton steps at many rates, robust to suboptimal agents (van Erven, Koolen and van der Hoeven, 2021).

    Expert i has the rate η = 2⁻ⁱ/(5B), the weight π ∝ 1/((i+1)(i+2)) and the point w. Play
    ĉ = Σπηw / Σπη. With a = ⟨ĉ − w, g⟩, multiply π by exp(ηa − η²a²), and give the expert a Newton
    step with ∇ = η(1 − 2ηa)g and γ = 1/(1 + 2ηB)².
    """

    bound_on = "surrogate_regret"

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        return 8 * setting.dim**2 * _experts(setting.horizon)

    def start(self) -> None:
        levels = np.arange(_experts(self.setting.horizon))
        self.width = self.domain.diameter(self.dim)
        self.rates = 2.0**-levels / 5  # η·B, which stays the same while a tracked K grows.
        prior = 1 / ((levels + 1) * (levels + 2))
        self.log_prior = np.log(prior / prior.sum())
        self.log_weights = self.log_prior.copy()
        self.experts = [
            NewtonStep(self.domain, self.dim, 1 / (1 + 2 * rate) ** 2) for rate in self.rates.tolist()
        ]
        self.points = np.array([expert.point for expert in self.experts])

    def update(self, gradient: Vector) -> None:
        etas = self.rates / (self.width * self.diameter)
        leads = etas * ((self.estimate - self.points) @ gradient)
        self.log_weights += leads - leads**2
        gradients = np.outer(etas * (1 - 2 * leads), gradient)
        for index, expert in enumerate(self.experts):
            self.points[index] = expert.take(gradients[index])
        tilted = np.exp(self.log_weights - self.log_weights.max()) * self.rates
        self.estimate = tilted @ self.points / tilted.sum()

    def bound(self, rounds: Vector, variance: Vector) -> Vector | None:
        if self.setting.horizon is None:
            return None
        etas = self.rates / (self.width * self.diameter)
        limits = [
            (expert.regret(rounds, eta * (1 + 2 * rate) * self.diameter) - log_prior) / eta + eta * variance
            for expert, eta, rate, log_prior in zip(
                self.experts, etas, self.rates, self.log_prior, strict=True
            )
        ]
        return np.min(limits, axis=0)
