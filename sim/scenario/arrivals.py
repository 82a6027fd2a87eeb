"""When an agent decides."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sim.core.arrays import Vector
from sim.core.params import Params, complaint

Time = Annotated[float, Field(ge=0, le=1e15)]
Interval = Annotated[float, Field(ge=1e-6, le=1e12)]


class Arrivals(Params):
    """When an agent decides."""

    kind: Literal["periodic", "poisson"] = "periodic"
    """At even intervals, or at random."""
    rate: Annotated[float, Field(ge=1e-12, le=1e6)] | None = None
    """Decisions per time unit. By default 1."""
    every: Interval | None = None
    """The mean time between decisions, in place of `rate`."""
    start: Time = 0
    """The first decision comes one interval after this time."""
    profile: Annotated[list[Annotated[float, Field(ge=0, le=1e12)]], Field(max_length=10_000)] | None = None
    """How busy each equal part of a `period` is, such as the hours of a day. `rate` stays the mean."""
    period: Interval | None = None
    """The time after which the profile repeats, from time 0. By default each part lasts one time unit."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_kind(cls, given: Any) -> Any:
        return {"kind": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_one_pace(self) -> Self:
        if self.rate and self.every:
            raise complaint(("every",), "give `rate` or `every`, not both")
        if self.profile is not None and not any(self.profile):
            raise complaint(("profile",), "at least one part must be above zero")
        if self.period and self.profile is None:
            raise complaint(("period",), "give the `profile` that repeats")
        return self

    @property
    def interval(self) -> float:
        return self.every or 1 / (self.rate or 1)

    def intervals_by(self, time: float) -> float:
        """The mean number of decisions from `start` to a time."""
        return (self._busy_by(time) - self._busy_by(self.start)) / self.interval

    def elapsed(self, intervals: Any) -> Any:
        """The time after `start` at which so many mean intervals have passed."""
        if self.profile is None:
            return intervals * self.interval
        busy, period = self._busy, self._busy[-1]
        goal = self._busy_by(self.start) + intervals * self.interval
        slack = 1e-12 * np.maximum(goal, period)  # What is due at closing time does not wait for the morning.
        periods = np.maximum(np.ceil((goal - slack) / period) - 1, 0)
        rest = goal - periods * period
        part = busy.searchsorted(np.clip(rest - slack, 1e-300, period)) - 1
        parts = part + (rest - busy[part]) / np.diff(busy)[part]
        return (periods + parts / len(self.profile)) * period - self.start

    def _busy_by(self, time: float) -> float:
        """The time that the mean rate would take to give as many decisions as the profile does."""
        if self.profile is None:
            return time
        busy = self._busy
        periods, rest = divmod(time, busy[-1])
        return float(periods * busy[-1] + np.interp(rest, np.linspace(0, busy[-1], len(busy)), busy))

    @property
    def _busy(self) -> Vector:
        """`_busy_by` at the ends of the profile's parts. The last is the period."""
        sums = np.cumsum([0.0, *(self.profile or [1])])
        return sums / sums[-1] * (self.period or len(sums) - 1)
