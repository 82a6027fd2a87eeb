from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.core.arrays import Indices, Vector
from sim.core.errors import InputError
from sim.data.readers.files import read_once
from sim.data.roads.keys import NetworkChanges
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Box
from sim.sets.routes import Routes, any_two
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.log_form import LogForm
from sim.worlds.network.keys import NetworkKeys

if TYPE_CHECKING:
    from sim.data.roads.streets import Streets


@WORLDS.register("network")
class Network(BlockWorld):
    """Routes through a road network, with a hidden cost on each link or hidden weights on link features."""

    class Params(NetworkKeys, BlockWorld.Params): ...

    class Changes(NetworkChanges): ...

    domain = Box()

    def start(self) -> None:
        from sim.data.roads.streets import streets_of

        self.streets = streets_of(self.params, self.streams["network"])
        self.dim, self.objective, self.units = self.streets.roads.dim, self.streets.costs, self.streets.units
        if self.params.file:
            self.streets.require_costs()
        self.prior = self.streets.prior
        self.closed = np.zeros(len(self.streets.links), np.bool_)
        self.change(NetworkChanges.model_construct(close=self.params.closed))
        self._places = self.streets.places(self.params.nodes)
        trips = self.params.trips
        if isinstance(trips, Path):
            self.trips, self.demand = _trips_in_file(trips, self.streets)
        elif trips:
            self.trips, self.demand = _trips(self.streets, trips, "trips")
        else:
            self.zones = self.streets.zones()

    def foresee(self, changes: NetworkChanges) -> None:
        self.streets.apply(changes, self.closed.copy())

    def change(self, changes: NetworkChanges) -> str:
        news = self.streets.apply(changes, self.closed)
        self.roads = self.streets.open_roads(self.closed)
        return news

    def action_sets(self, visit: Visit) -> Routes:
        if not self.params.trips:
            return Routes(self.roads, any_two(self.zones, visit.streams["trips"], visit.count))
        drawn = visit.streams["trips"].random(visit.count) * self.demand[-1]
        return Routes(self.roads, self.trips[self.demand.searchsorted(drawn, side="right")])

    def names(self) -> list[str]:
        return self.streets.names

    def places(self) -> dict[str, Vector]:
        return self._places

    def log_form(self) -> LogForm:
        from sim.worlds.network.export import RouteForm

        return RouteForm(self.streets, self.params.closed)

    def blind_spots(self) -> BlindSpots:
        return self._blind_spots

    @cached_property
    def _blind_spots(self) -> BlindSpots:
        return self.streets.blind_spots(*(self.trips.T if self.params.trips else (self.zones, self.zones)))


def _trips(streets: "Streets", listed: list[tuple[Any, Any, float]], source: str) -> tuple[Indices, Vector]:
    """The trips that go somewhere, and their cumulative demand."""
    going = [trip for trip in listed if trip[2] > 0 and trip[0] != trip[1]]
    if not going:
        raise InputError(f"{source}: no trip with any demand leads from one node to another")
    try:
        ends = [[streets.roads.nodes[streets.node(end)] for end in trip[:2]] for trip in going]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return np.array(ends, np.int64), np.cumsum([float(trip[2]) for trip in going])


@read_once
def _trips_in_file(path: Path, streets: "Streets") -> tuple[Indices, Vector]:
    from sim.data.readers.networks import read_trips

    return _trips(streets, read_trips(path), str(path))
