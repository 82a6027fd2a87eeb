"""The keys of the `network` world."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sim.core.params import InputFile, NonNegative, one_of
from sim.data.roads.keys import Link, Node, StreetKeys


def _weighted(trip: Any) -> Any:
    return (*trip, 1) if isinstance(trip, list | tuple) and len(trip) == 2 else trip


TripList = Annotated[
    list[Annotated[tuple[Node, Node, NonNegative], BeforeValidator(_weighted)]], Field(min_length=1)
]
Trips = Annotated[
    Any, one_of(lambda given: InputFile if isinstance(given, str | Path) else TripList, str | list[list[Any]])
]


class NetworkKeys(StreetKeys):
    trips: Trips | None = None
    """A TNTP file or a table of trips, or a list of [origin, destination, demand].

    The demand may be left out. By default any two zones, or any two nodes if there are no zones.
    """
    closed: list[Link] = Field(default=[])
    """The links [from, to] that are closed at the start."""
