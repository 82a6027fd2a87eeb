"""Simulated time.

It is counted in whole ticks, so that 0.1 + 0.2 is the same instant as 0.3. At one instant, the world's own
calls, such as deliveries, come first, then the scenario's events as listed, then the operator, then the
agents as listed.
"""

from typing import Any

import numpy as np
import simpy
from simpy.events import EventPriority

from sim.core.arrays import Vector
from sim.scenario.arrivals import Arrivals

TICKS_PER_UNIT = 10**9

# SimPy's own events have the priorities 0 and 1, so mail is read before anything else happens.
MAIL_READ, PAUSE, CALL, EVENT, OPERATOR, FIRST_AGENT = range(2, 8)


def ticks(time: Any) -> Any:
    return np.rint(np.multiply(time, TICKS_PER_UNIT, dtype=np.float64))


class Moment(simpy.Event):
    """Like a timeout, but for a given tick, and with a rank among all else due then."""

    def __init__(self, env: simpy.Environment, tick: float, rank: int) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, EventPriority(rank), max(int(tick) - env.now, 0))


class Timetable:
    """The ticks at which one agent decides. Recorded `times` take the place of drawn ones."""

    def __init__(self, arrivals: Arrivals, rng: np.random.Generator, times: Vector | None = None) -> None:
        self.arrivals = arrivals
        self.rng = rng
        self._intervals = 0.0
        self._recorded = times is not None
        self._coming = np.empty(0) if times is None else ticks(times)

    def peek(self, count: int) -> Vector:
        missing = count - len(self._coming)
        if missing > 0 and not self._recorded:
            poisson = self.arrivals.kind == "poisson"
            gaps = self.rng.standard_exponential(missing) if poisson else np.ones(missing)
            gaps[0] += self._intervals
            intervals = gaps.cumsum()
            self._intervals = intervals[-1]
            coming = ticks(self.arrivals.start) + ticks(self.arrivals.elapsed(intervals))
            self._coming = np.concatenate([self._coming, coming])
        return self._coming[:count]

    def advance(self, count: int) -> None:
        self._coming = self._coming[count:]
