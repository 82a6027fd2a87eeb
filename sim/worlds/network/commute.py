"""The days of a congested network: all its trips are made on each, and its agents are a sample of them."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from sim.core import limits
from sim.core.arrays import Indices, Matrix, Vector
from sim.sets.routes import Roads
from sim.worlds.network.links import TIME, TOLL, LinkAttributes
from sim.worlds.network.traffic import Drivers, Traffic
from sim.worlds.network.trips import TripTable, between_all

USUAL_LOAD = 0.6  # With no trips given: the mean of flow/capacity if all took their free-flow routes.
RECORDED_LINKS = limits.WORLD_SERIES // 2 - 500  # Each has a flow and a toll, and events need room too.


class Commute:
    """The agents who have travelled so far share their tables' demand equally, each with its own c*."""

    def __init__(self, links: LinkAttributes) -> None:
        self.links = links
        self.time = links.features.index(TIME)
        self.traffic = Traffic(len(links.impassable))
        self.outcomes: dict[str, float] = {}
        self._agents: dict[str, tuple[TripTable, Vector]] = {}
        self._has_tolls = False
        links.varied[:, self.time] = True

    def times(self) -> Vector:
        """Those of the latest day, which drivers expect again."""
        return self.links.delay.times(self.traffic.flows)

    def usual_trips(self) -> TripTable:
        streets, delay = self.links.streets, self.links.delay
        trips = between_all(streets.zones())
        flows, _ = trips.load(streets.open_roads(self.links.impassable), delay.free_flow_time)
        weights = delay.free_flow_time * (delay.capacity < np.inf)
        room = np.where(weights > 0, delay.capacity, 0) @ weights
        return TripTable(trips.ends, trips.demand * (USUAL_LOAD * room / (flows @ weights or 1) or 1))

    def meet(self, agent: str, trips: TripTable, objective: Vector) -> None:
        self._agents[agent] = trips, objective

    def pass_day(self, roads: Roads, amounts: Matrix, time_unit: float) -> None:
        if not self._agents:
            return
        besides_time = np.where(np.arange(amounts.shape[1]) == self.time, 0.0, amounts)
        members = Counter(trips for trips, _ in self._agents.values())
        crowd: dict[Hashable, Drivers] = {}
        for agent, (trips, objective) in self._agents.items():
            per_time = max(objective[self.time], 1e-9 * objective.max()) / time_unit
            crowd[agent] = Drivers(trips, 1 / members[trips], besides_time @ objective / per_time)
        self.traffic.advance(roads, self.links.delay, crowd)
        self.outcomes = {
            "travel_time": float(self.traffic.flows @ self.times()),
            "revenue": float(self.traffic.flows @ self.links.values[TOLL]),
            "unserved_trips": self.traffic.unserved,
        }

    def report(self, record: Callable[..., None]) -> None:
        """Tolls are recorded from the first day that has any."""
        if not self.outcomes:
            return
        record("travel_time", self.outcomes["travel_time"])
        self._has_tolls |= bool(self.links.values[TOLL].any())
        series = {"flow": self.traffic.flows} | ({TOLL: self.links.values[TOLL]} if self._has_tolls else {})
        links, names = self._recorded
        for quantity, values in series.items():
            for value, name in zip(values[links].tolist(), names, strict=True):
                record(quantity, value, name)

    @cached_property
    def _recorded(self) -> tuple[Indices, list[str]]:
        """If there are too many, the busiest of the first day."""
        links = np.sort(np.argsort(-self.traffic.flows, kind="stable")[:RECORDED_LINKS])
        return links, list(map(self.links.streets.link_name, links.tolist()))
