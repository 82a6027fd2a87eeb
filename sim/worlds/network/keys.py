"""The keys of the `network` world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from sim.core.params import InputFile, Name, NonNegative, Params, complaint, one_of
from sim.data.roads.keys import Link, NetworkChanges, Node, StreetKeys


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
    congestion: Literal["bpr"] | None = None
    """Make every trip on every day, and let a link take free_flow_time·(1 + b·(flow/capacity)^power).

    The `features` are then by default `time`, which is that time, and `toll`.
    """

    @model_validator(mode="after")
    def _weighs_time(self) -> Self:
        if self.congestion and self.features and "time" not in map(str.casefold, self.features):
            raise complaint(("features",), "with `congestion`, list `time`, which is the congested time")
        return self


class LinkSetting(Params):
    """New attributes for a link, such as {link: [1, 2], toll: 3}."""

    model_config = ConfigDict(
        json_schema_extra={"additionalProperties": {"type": "number"}, "required": ["link"]}
    )

    link: Link
    """The link [from, to], with any that are parallel to it."""
    attributes: Annotated[dict[Name, Annotated[float, Field(ge=0, le=1e15)]], Field(min_length=1)]
    """Its features or, with `congestion`, its BPR columns. They may also stand beside `link`."""

    @model_validator(mode="before")
    @classmethod
    def _gathers_attributes(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "attributes" in given:
            return given
        attributes = {key: value for key, value in given.items() if key != "link"}
        return {key: given[key] for key in given.keys() & {"link"}} | {"attributes": attributes}

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if any(name.casefold() == "capacity" and not value for name, value in self.attributes.items()):
            raise complaint((), "a capacity must be above zero; to stop all traffic, `close` the link")
        return self


class LinkChanges(NetworkChanges):
    links: list[LinkSetting] | None = None
    """New tolls or other attributes, such as [{link: [1, 2], toll: 3, capacity: 900}]."""
