"""The convex sets Θ in which objectives are known to lie."""

from abc import abstractmethod
from collections.abc import Mapping
from math import sqrt
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from sim.core.arrays import Matrix, Vector
from sim.core.errors import did_you_mean
from sim.core.kernels import ROUNDING, dot
from sim.core.params import Params, Positive, complaint
from sim.core.state import stored
from sim.geometry import projections


class Domain(Params):
    @property
    @abstractmethod
    def positive(self) -> bool:
        """Whether no objective in it has a negative coordinate."""

    @abstractmethod
    def centre(self, dim: int) -> Vector:
        """Where a learner starts."""

    @abstractmethod
    def diameter(self, dim: int) -> float:
        """D, the largest distance between two of its points."""

    @abstractmethod
    def reach(self, dim: int) -> float:
        """R, the largest norm of one of its points."""

    @abstractmethod
    def project(self, point: Vector, inverse: Matrix | None = None) -> Vector:
        """The nearest point in it: in the A-norm if `inverse` is A⁻¹, or else in the plain one."""

    @abstractmethod
    def gauge(self, objective: Vector) -> float:
        """The number to divide an objective by to put it on the outer edge, if it fits at all."""

    def fits(self, objective: Vector) -> bool:
        """Whether some positive multiple of an objective lies in it."""
        scale = self.gauge(objective)
        if not 0 < scale < np.inf:
            return False
        point = objective / scale
        return bool(np.abs(self.project(point) - point).max() <= ROUNDING * np.abs(point).max())


@stored("ball")
class Ball(Domain):
    """The objectives with ‖c‖ ≤ radius."""

    kind: Literal["ball"] = "ball"
    radius: Positive = 1.0

    @property
    def positive(self) -> bool:
        return False

    def centre(self, dim: int) -> Vector:
        return np.zeros(dim)

    def diameter(self, dim: int) -> float:
        return 2 * self.radius

    def reach(self, dim: int) -> float:
        return self.radius

    def project(self, point: Vector, inverse: Matrix | None = None) -> Vector:
        length = sqrt(dot(point, point))
        if length <= self.radius:
            return point
        if inverse is None:
            return point * (self.radius / length)
        return projections.onto_ball(point, inverse, self.radius)

    def gauge(self, objective: Vector) -> float:
        return sqrt(dot(objective, objective)) / self.radius


@stored("box")
class Box(Domain):
    """The objectives with every coordinate between low and high."""

    kind: Literal["box"] = "box"
    low: float = 0.0
    high: float = 1.0

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.low >= self.high:
            raise complaint(("high",), "high must be above low")
        return self

    @property
    def positive(self) -> bool:
        return self.low >= 0

    def centre(self, dim: int) -> Vector:
        return np.full(dim, (self.low + self.high) / 2)

    def diameter(self, dim: int) -> float:
        return (self.high - self.low) * sqrt(dim)

    def reach(self, dim: int) -> float:
        return max(-self.low, self.high) * sqrt(dim)

    def project(self, point: Vector, inverse: Matrix | None = None) -> Vector:
        if inverse is None:
            return np.minimum(np.maximum(point, self.low), self.high)
        return projections.onto_box(point, inverse, self.low, self.high)

    def gauge(self, objective: Vector) -> float:
        upwards = objective.max() / self.high if self.high > 0 else 0.0
        downwards = objective.min() / self.low if self.low < 0 else 0.0
        return float(max(upwards, downwards))


@stored("simplex")
class Simplex(Domain):
    """The objectives whose coordinates are zero or more and add up to one."""

    kind: Literal["simplex"] = "simplex"

    @property
    def positive(self) -> bool:
        return True

    def centre(self, dim: int) -> Vector:
        return np.full(dim, 1 / dim)

    def diameter(self, dim: int) -> float:
        return sqrt(2)

    def reach(self, dim: int) -> float:
        return 1.0

    def project(self, point: Vector, inverse: Matrix | None = None) -> Vector:
        if inverse is not None:
            return projections.onto_simplex(point, inverse)
        shifts = (np.sort(point)[::-1].cumsum() - 1) / np.arange(1, len(point) + 1)
        return np.maximum(point - shifts.max(), 0.0)

    def gauge(self, objective: Vector) -> float:
        return float(np.abs(objective).sum())


def as_domain(given: Any) -> Domain:
    """A domain, its name, or its keys."""
    if isinstance(given, Domain):
        return given
    keys = given if isinstance(given, Mapping) else {"kind": given}
    kinds: dict[str, type[Domain]] = {"ball": Ball, "box": Box, "simplex": Simplex}
    kind = str(keys.get("kind"))
    if kind not in kinds:
        raise complaint((), f"unknown domain '{kind}'. {did_you_mean(kind, kinds)}")
    return kinds[kind].model_validate(keys)


AnyDomain = Annotated[
    Any,
    PlainValidator(
        as_domain, json_schema_input_type=Literal["ball", "box", "simplex"] | Ball | Box | Simplex
    ),
]
