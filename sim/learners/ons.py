from typing import Any, Literal

import numpy as np

from sim.core.arrays import Vector
from sim.core.params import Positive
from sim.core.state import stored
from sim.geometry.domains import Domain
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.curvature import add_curvature
from sim.learners.ladder import around, scales

PRESETS = {"default": (1 / 2, 2.0), "paper": (1 / 5, 25 / 49)}  # η·B and γ


@stored("newton step", "domain", "gamma", "epsilon", "point", "inverse")
class NewtonStep:
    """A ← A + ∇∇ᵀ, from A = εI; then move to the point nearest to point − A⁻¹∇/γ, in the A-norm."""

    def __init__(self, domain: Domain, dim: int, gamma: float, epsilon: float | None = None) -> None:
        self.domain = domain
        self.gamma = gamma
        self.epsilon = epsilon or dim / (domain.diameter(dim) * gamma) ** 2
        self.point = domain.centre(dim)
        self.inverse = np.eye(dim) / self.epsilon

    def take(self, gradient: Vector) -> Vector:
        direction = add_curvature(self.inverse, gradient)
        self.point = self.domain.project(self.point - direction / self.gamma, self.inverse)
        return self.point

    def regret(self, rounds: Vector, steepest: float) -> Vector:
        """Its regret on γ-exp-concave losses with ‖∇‖ ≤ steepest (Hazan, Agarwal and Kale, 2007)."""
        dim = len(self.point)
        start = self.gamma * self.epsilon * self.domain.diameter(dim) ** 2 / 2
        return start + dim * np.log1p(rounds * steepest**2 / (dim * self.epsilon)) / (2 * self.gamma)


@LEARNERS.register("ons")
@stored("ons", "width", "newton")
class OnlineNewtonStep(Learner):
    """The online Newton step on a quadratic surrogate (Sakaue, Tsuchiya, Bao and Oki, 2025).

    The surrogate −η⟨ĉ − c, g⟩ + η²⟨ĉ − c, g⟩² has the gradient ηg at ĉ.
    """

    class Params(Learner.Params):
        preset: Literal["default", "paper"] = "default"
        """`default` is η = 1/(2B) and γ = 2; `paper` is η = 1/(5B) and γ = 25/49. B is DK."""
        eta: Positive | None = None
        """η, in place of the preset's."""
        gamma: Positive | None = None
        """γ, in place of the preset's."""
        epsilon: Positive | None = None
        """ε. By default n/(Dγ)²."""

    bound_on = "surrogate_regret"
    bound_needs_optimal_agent = True

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        return 8 * setting.dim**2

    @classmethod
    def tuning(cls, setting: Setting) -> dict[str, list[float | None]]:
        width, diameter, _ = scales(setting)
        return {"eta": [None, *around(2 / (width * diameter))], "gamma": [None, 0.5, 8]}

    def start(self) -> None:
        self.width = self.domain.diameter(self.dim)
        gamma = self.params.gamma or PRESETS[self.params.preset][1]
        self.newton = NewtonStep(self.domain, self.dim, gamma, self.params.epsilon)

    def eta(self) -> float:
        return self.params.eta or PRESETS[self.params.preset][0] / (self.width * self.diameter)

    def update(self, gradient: Vector) -> None:
        self.estimate = self.newton.take(self.eta() * gradient)

    def bound(self, rounds: Vector, variance: Vector) -> Vector | None:
        eta = self.eta()
        room = 1 - eta * self.width * self.diameter
        if self.newton.gamma > 2 or room <= 0:
            return None
        return self.newton.regret(rounds, eta * self.diameter) / (eta * room)
