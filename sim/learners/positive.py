"""Admissible estimates, for the methods that have no projection of their own."""

from collections.abc import Callable

import numpy as np

from sim.core.arrays import Vector
from sim.core.kernels import ROUNDING
from sim.geometry.domains import Domain

MOST_REPAIRS = 8


def repaired(point: Vector, step: Callable[[Vector], Vector], diameter: float) -> Vector:
    """Feed the most negative cost to `step` as a mistake with g = −K·eᵢ, a few times; then cut off at zero.

    Such a mistake is a true one, since c* has no negative cost. `step` returns the method's new point.
    """
    for _ in range(MOST_REPAIRS):
        worst = point.argmin()
        if point[worst] >= -ROUNDING * point.max():
            break
        gradient = np.zeros(len(point))
        gradient[worst] = -diameter
        point = step(gradient)
    return np.maximum(point, 0.0)


def on_edge(direction: Vector, domain: Domain) -> Vector:
    """A direction at the size of the domain, for the methods that learn no length."""
    size = domain.gauge(direction)
    return direction / size if size > 0 else domain.centre(len(direction))
