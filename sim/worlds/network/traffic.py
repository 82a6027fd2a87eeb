"""Congested links, and the flows on them from day to day."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from sim.core.arrays import Flags, Vector
from sim.core.errors import RunError
from sim.sets.routes import Roads
from sim.worlds.network.trips import TripTable


@dataclass(frozen=True)
class VolumeDelay:
    """The function of the Bureau of Public Roads: free_flow_time·(1 + b·(flow/capacity)^power)."""

    free_flow_time: Vector
    capacity: Vector
    b: Vector
    power: Vector

    def times(self, flows: Vector) -> Vector:
        loads = flows / np.where(self.capacity > 0, self.capacity, inf)
        with np.errstate(over="ignore", invalid="ignore"):
            times = self.free_flow_time * (1 + self.b * loads**self.power)
        if not times.max() < 1e200:
            raise RunError("a link's time is too large to count; check its `capacity` and `power`")
        return times

    def social(self) -> "VolumeDelay":
        """What one more driver adds to everyone's time: time + flow × d(time)/d(flow)."""
        return replace(self, b=self.b * (1 + self.power))


@dataclass(frozen=True, eq=False)
class Drivers:
    """A share of a table's trips, made by people who weigh links alike."""

    trips: TripTable
    share: float
    surcharges: Vector  # What each link costs them besides its time, in units of time.


class Traffic:
    """Each day, some drivers move to the routes that were best on the day before.

    So many move that the last of them gains nothing. That is a step of Frank and Wolfe's method, so the flows
    converge to the equilibrium, and follow it when the network changes.
    """

    def __init__(self, links: int) -> None:
        self.flows = np.zeros(links)
        self.gap = inf  # The share of their costs that drivers could have saved, before the latest day.
        self.unserved = 0.0
        # Each class's flows and unserved demand, as if it made all the trips of its table.
        self._habits: dict[Hashable, tuple[Vector, float]] = {}

    def advance(self, roads: Roads, delay: VolumeDelay, crowd: Mapping[Hashable, Drivers]) -> None:
        expected = delay.times(self.flows)
        usual, best, unserved = map(np.array, zip(*self._options(roads, expected, crowd), strict=True))
        shares = np.array([drivers.share for drivers in crowd.values()])
        surcharges = np.array([drivers.surcharges for drivers in crowd.values()])
        flows, moves = shares @ usual, best - usual
        move, surcharge = shares @ moves, shares @ (surcharges * moves).sum(axis=1)
        spent = expected @ flows + shares @ (surcharges * usual).sum(axis=1)
        self.gap = -(expected @ move + surcharge) / (spent or 1)
        after = usual + _moving_share(delay, flows, move, surcharge) * moves
        self._habits = dict(zip(crowd, zip(after, unserved, strict=True), strict=True))
        self.flows, self.unserved = shares @ after, float(shares @ unserved)

    def _options(
        self, roads: Roads, expected: Vector, crowd: Mapping[Hashable, Drivers]
    ) -> Iterator[tuple[Vector, Vector, float]]:
        """For each class: its flows if none move, those if all do, and its demand that has no route."""
        closed = np.bincount(roads.arcs[3], minlength=len(expected)) == 0
        loads: dict[tuple[TripTable, bytes], tuple[Vector, float]] = {}
        for name, drivers in crowd.items():
            costs = expected + drivers.surcharges
            if (alike := (drivers.trips, costs.tobytes())) not in loads:
                loads[alike] = drivers.trips.load(roads, costs)
            best, unserved = loads[alike]
            habit, was_unserved = self._habits.get(name, loads[alike])
            usual = _diverted(habit, roads, closed, costs) if unserved == was_unserved else None
            yield best if usual is None else usual, best, unserved


def _diverted(flows: Vector, roads: Roads, closed: Flags, costs: Vector) -> Vector | None:
    """The flows, with those of closed links on the cheapest way round each. None if one has no such way."""
    blocked = closed & (flows > 0)
    if not blocked.any():
        return flows
    detours, stranded = TripTable(roads.ends[blocked], flows[blocked]).load(roads, costs)
    return None if stranded else np.where(closed, 0.0, flows) + detours


def _moving_share(delay: VolumeDelay, flows: Vector, move: Vector, surcharge: float) -> float:
    from scipy.optimize import brentq

    def loss(share: float) -> float:
        """What moving costs the last who do."""
        return float(delay.times(np.maximum(flows + share * move, 0)) @ move + surcharge)

    return 0.0 if loss(0) >= 0 else 1.0 if loss(1) <= 0 else float(brentq(loss, 0, 1, disp=False))
