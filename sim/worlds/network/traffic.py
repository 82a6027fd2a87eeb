"""Congested links, and the flows on them from day to day."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq

from sim.core.arrays import Flags, Matrix, Vector
from sim.core.errors import RunError
from sim.sets.routes import Roads
from sim.worlds.network.trips import TripTable

SETTLING = 20  # Steps taken at once by drivers with no habits, who would else all jam the same few links.


@dataclass(frozen=True)
class VolumeDelay:
    """The function of the Bureau of Public Roads: free_flow_time·(1 + b·(flow/capacity)^power)."""

    free_flow_time: Vector
    capacity: Vector
    b: Vector
    power: Vector

    def times(self, flows: Vector) -> Vector:
        loads = np.maximum(flows, 0) / np.where(self.capacity > 0, self.capacity, inf)
        with np.errstate(over="ignore", invalid="ignore"):
            times = self.free_flow_time * (1 + self.b * loads**self.power)
        if not times.max() < 1e200:
            raise RunError("a link's time is too large to count; check its `capacity` and `power`")
        return times

    def delays_to_others(self, flows: Vector) -> Vector:
        """Flow × d(time)/d(flow)."""
        return self.power * (self.times(flows) - self.free_flow_time)

    def slopes(self, flows: Vector) -> Vector:
        return self.delays_to_others(flows) / np.where(flows > 0, flows, inf)

    def social(self) -> VolumeDelay:
        """What one more driver adds to everyone's time: their own, and the delay to others."""
        return replace(self, b=self.b * (1 + self.power))


@dataclass(frozen=True, eq=False)
class Drivers:
    """A share of a table's trips, made by people who weigh links alike."""

    trips: TripTable
    share: float
    surcharges: Vector  # What each link costs them besides its time, in units of time.


class Habit(NamedTuple):
    """Of one class, as if it made all the trips of its table."""

    flows: Vector
    goal: Vector  # The flows if all did as those who last moved.
    unserved: float


class Traffic:
    """Each day, some drivers move: to the best routes of the day before, or after those who moved then.

    So many move that the last of them gains nothing. That is a step of the conjugate Frank–Wolfe method, so
    the flows converge to the equilibrium, and follow it when the network changes.
    """

    def __init__(self, links: int) -> None:
        self.flows = np.zeros(links)
        self.gap = inf  # The share of their costs that drivers could have saved, before the latest day.
        self.unserved = 0.0
        self._habits: dict[Hashable, Habit] = {}

    def advance(self, roads: Roads, delay: VolumeDelay, crowd: Mapping[Hashable, Drivers]) -> None:
        for _ in range(SETTLING if self._step(roads, delay, crowd) else 0):
            self._step(roads, delay, crowd)

    def _step(self, roads: Roads, delay: VolumeDelay, crowd: Mapping[Hashable, Drivers]) -> bool:
        """True if some drivers had no habits to start from."""
        expected = delay.times(self.flows)
        habits, best, afresh = zip(*self._options(roads, expected, crowd), strict=True)
        usual, goals, unserved = map(np.array, zip(*habits, strict=True))
        shares = np.array([drivers.share for drivers in crowd.values()])
        surcharges = np.array([drivers.surcharges for drivers in crowd.values()])
        flows = shares @ usual

        def cost(loads: Matrix, times: Vector = expected) -> float:
            return float(shares @ (loads * (times + surcharges)).sum(axis=1))

        def loss(share: float) -> float:
            """What moving costs the last who do."""
            return cost(moves, delay.times(shares @ (usual + share * moves)))

        direct = best - usual
        self.gap = -cost(direct) / (cost(usual) or 1)
        following = _following(delay.slopes(flows), shares @ (goals - usual), shares @ direct)
        moves = following * (goals - usual) + (1 - following) * direct
        if loss(0) >= 0:  # Since yesterday, the tolls or the drivers have changed.
            moves = direct
        after = usual + _root(loss) * moves
        self._habits = dict(zip(crowd, map(Habit, after, usual + moves, unserved, strict=True), strict=True))
        self.flows, self.unserved = shares @ after, float(shares @ unserved)
        return any(afresh)

    def _options(
        self, roads: Roads, expected: Vector, crowd: Mapping[Hashable, Drivers]
    ) -> Iterator[tuple[Habit, Vector, bool]]:
        """For each class: its habit on today's roads, its flows on the best routes, and if it is new."""
        closed = np.bincount(roads.arcs[3], minlength=len(expected)) == 0
        loads: dict[tuple[TripTable, bytes], tuple[Vector, float]] = {}
        for name, drivers in crowd.items():
            costs = expected + drivers.surcharges
            if (alike := (drivers.trips, costs.tobytes())) not in loads:
                loads[alike] = drivers.trips.load(roads, costs)
            (best, unserved), habit = loads[alike], self._habits.get(name)
            kept = _diverted(habit, roads, closed, costs) if habit and habit.unserved == unserved else None
            yield kept or Habit(best, best, unserved), best, kept is None


def _diverted(habit: Habit, roads: Roads, closed: Flags, costs: Vector) -> Habit | None:
    """With the flows of closed links on the cheapest way round each. None if one has no such way."""
    if not (habit.flows + habit.goal)[closed].any():
        return habit
    detours, stranded = TripTable(roads.ends[closed], habit.flows[closed]).load(roads, costs)
    flows = np.where(closed, 0.0, habit.flows) + detours
    return None if stranded else Habit(flows, flows, habit.unserved)


def _following(slopes: Vector, onward: Vector, direct: Vector) -> float:
    """The part of yesterday's move in today's that makes the two conjugate, so that none is undone."""
    share = onward * slopes @ direct / (onward * slopes @ (direct - onward) or inf)
    return float(share) if 0 < share < 0.99 else 0.0


def _root(loss: Callable[[float], float]) -> float:
    return 0.0 if loss(0) >= 0 else 1.0 if loss(1) <= 0 else float(brentq(loss, 0, 1, disp=False))
