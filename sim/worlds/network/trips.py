"""Who travels from where to where."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sim.core import limits
from sim.core.arrays import Indices, Vector
from sim.core.errors import InputError
from sim.data.readers.files import read_once
from sim.sets.dijkstra import load_routes, new_search
from sim.sets.routes import Roads
lazy from sim.data.readers.networks import read_trips
lazy from sim.data.roads.streets import Streets


@dataclass(frozen=True, eq=False)
class TripTable:
    ends: Indices  # The origin and the destination of each trip.
    demand: Vector

    def draw(self, rng: np.random.Generator, count: int) -> Indices:
        return self.ends[self._running.searchsorted(rng.random(count) * self._running[-1], side="right")]

    def load(self, roads: Roads, costs: Vector) -> tuple[Vector, float]:
        """The flow on each link if all take their cheapest routes, and the demand that has no route."""
        search = new_search(len(roads.nodes), len(roads.links))
        return load_routes(roads.arcs, search, costs, *self._by_origin)

    @cached_property
    def _running(self) -> Vector:
        return self.demand.cumsum()

    @cached_property
    def _by_origin(self) -> tuple[Indices, Vector]:
        order = np.argsort(self.ends[:, 0], kind="stable")
        return self.ends[order], self.demand[order]


def trips_of(given: Any, streets: Streets) -> TripTable:
    """From a file or a list."""
    return _in_file(given, streets) if isinstance(given, Path) else _listed(streets, given, "trips")


def between_all(zones: Indices) -> TripTable:
    """One trip from each zone to each other."""
    if len(zones) > limits.ZONES:
        raise InputError(f"with `congestion` and more than {limits.ZONES:,} zones or nodes, give `trips`")
    ends = zones[np.argwhere(~np.eye(len(zones), dtype=np.bool_))]
    return TripTable(ends, np.ones(len(ends)))


def _listed(streets: Streets, listed: list[tuple[Any, Any, float]], source: str) -> TripTable:
    """The trips that go somewhere."""
    going = [trip for trip in listed if trip[2] > 0 and trip[0] != trip[1]]
    if not going:
        raise InputError(f"{source}: no trip with any demand leads from one node to another")
    try:
        ends = [[streets.roads.nodes[streets.node(end)] for end in trip[:2]] for trip in going]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return TripTable(np.array(ends, np.int64), np.array([trip[2] for trip in going], float))


@read_once
def _in_file(path: Path, streets: Streets) -> TripTable:
    return _listed(streets, read_trips(path), str(path))
