from math import log, sqrt

import numpy as np

from sim.core.arrays import Vector
from sim.core.kernels import kernel
from sim.core.state import stored
from sim.geometry.domains import Simplex
from sim.learners.base import LEARNERS, Learner


@LEARNERS.register("mwu")
@stored("mwu", "entropy", "total")
class MultiplicativeWeights(Learner):
    """Multiplicative weights on the simplex (Bärmann, Pokutta and Schneider, 2017).

    ĉᵢ ∝ exp(−η Σ gᵢ), with η = √(2 ln n / T)/G, or √(ln n / t)/G without a horizon. G bounds every
    |gᵢ|, and is taken to be K.
    """

    default_domain = Simplex()
    domains = ("simplex",)
    bound_on = "surrogate_regret"

    def start(self) -> None:
        self.entropy = log(max(self.dim, 2))
        self.total = np.zeros(self.dim)

    def eta(self) -> float:
        horizon = self.setting.horizon
        return sqrt(self.entropy * (2 / horizon if horizon else 1 / (self.rounds + 1))) / self.diameter

    def update(self, gradient: Vector) -> None:
        self.total += gradient
        self.estimate = _weights(self.total, self.eta())

    def bound(self, rounds: Vector, variance: Vector) -> Vector:
        if self.setting.horizon is None:
            return 2 * self.diameter * np.sqrt(rounds * self.entropy)
        return self.entropy / self.eta() + self.eta() * self.diameter**2 * rounds / 2  # G√(2T ln n) at T.


@kernel
def _weights(total: Vector, eta: float) -> Vector:
    weights = np.exp(eta * (total.min() - total))
    return weights / weights.sum()
