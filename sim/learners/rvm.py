from math import sqrt
from typing import Any

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, kernel
from sim.core.state import stored
from sim.learners.base import LEARNERS, Learner, Setting
from sim.learners.curvature import add_outer, apply
from sim.learners.positive import repaired

_LEAST_SIZE = 1e-12  # A smaller q is mostly rounding error, and could cost M its positive definiteness.


@LEARNERS.register("rvm")
@stored("rvm", "duration", "point", "metric", "stretches", "count")
class RevocableMetric(Learner):
    """A variable metric whose updates can be revoked, with regret O(√n) at every T (Gupta et al., 2026).

    On a mistake, move p with the velocity Mv for a time α = R/(3√n), where v = −g/‖g‖. Then add the
    stretch v of size q = vᵀMv, which slows later moves along v: M⁻¹ ← M⁻¹ + vvᵀ/(8q). A stretch is
    revoked at the instant when p has moved 4αq along it since it was made.
    """

    bound_on = "regret"
    bound_needs_optimal_agent = True

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        # Each stretch takes a ninth off det M, and none is added where M has shrunk to t⁻⁴.
        stretches = min(setting.horizon or np.inf, 34 * setting.dim * np.log(1 + (setting.horizon or 10**6)))
        return int(8 * setting.dim * (setting.dim + 2 * stretches))

    def start(self) -> None:
        self.duration = self.domain.reach(self.dim) / (3 * sqrt(self.dim))
        self.point = np.zeros(self.dim)
        self.metric = np.eye(self.dim)
        self.stretches = np.zeros((8, self.dim + 2))  # Rows of v, then q, then φ.
        self.count = 0
        self.estimate = self.point

    def update(self, gradient: Vector) -> None:
        point = self._step(gradient)
        self.estimate = repaired(point, self._step, 1.0) if self.domain.positive else point

    def _step(self, gradient: Vector) -> Vector:
        if self.count == len(self.stretches):
            self.stretches = np.concatenate([self.stretches, np.zeros_like(self.stretches)])
        smallest = (self.rounds + 1.0) ** -4
        self.point, self.count = _move(
            self.point, self.metric, self.stretches, self.count, gradient, self.duration, smallest
        )
        return self.point

    def bound(self, rounds: Vector, variance: Vector) -> Vector | None:
        if self.domain.positive:  # Cutting costs off at zero is no part of the method.
            return None
        return np.full(len(rounds), 51 / 8 * self.diameter * self.domain.reach(self.dim) * sqrt(self.dim))


@kernel
def _move(
    point: Vector,
    metric: Matrix,
    stretches: Matrix,
    count: int,
    gradient: Vector,
    alpha: float,
    smallest: float,
) -> tuple[Vector, int]:
    """Returns the new point, and the new number of stretches."""
    dim = len(point)
    sizes, progress, rates = stretches[:, dim], stretches[:, dim + 1], np.empty(count)
    direction, left = gradient / -sqrt(dot(gradient, gradient)), alpha
    while True:
        velocity, time, revoked = apply(metric, direction), left, -1
        for i in range(count):
            rates[i] = dot(velocity, stretches[i])
            room = 4 * alpha * sizes[i] - np.sign(rates[i]) * progress[i]
            if rates[i] != 0 and room <= time * abs(rates[i]):
                time, revoked = max(room / abs(rates[i]), 0.0), i
        point, left = point + time * velocity, left - time
        for i in range(count):
            progress[i] += time * rates[i]
        if revoked < 0:
            break
        image = apply(metric, stretches[revoked, :dim])
        add_outer(metric, 1 / (8 * sizes[revoked] - dot(image, stretches[revoked])), image)
        count -= 1
        for j in range(dim + 2):
            stretches[revoked, j] = stretches[count, j]

    size = dot(direction, velocity)
    if size <= max(smallest, _LEAST_SIZE):
        return point, count
    add_outer(metric, -1 / (9 * size), velocity)
    for j in range(dim):
        stretches[count, j] = direction[j]
    sizes[count], progress[count] = size, 0.0
    return point, count + 1
