"""The attributes of a network's links, as events and operators change them."""

from dataclasses import fields

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.data.roads.costs import usual_column
from sim.worlds.network.keys import LinkSetting
from sim.worlds.network.traffic import VolumeDelay
lazy from sim.data.roads.streets import Streets

TIME, TOLL = "time", "toll"
USUAL_TIMES = ("free_flow_time", "travel_time", "time")
USUAL = {"b": 0.15, "power": 4.0, TOLL: 0.0}  # Where a congested network has no such column.


class LinkAttributes:
    """Holds `values` by name, in lower case. Those of the `features` are what drivers weigh."""

    def __init__(self, streets: Streets, features: list[str]) -> None:
        self.streets, self.features = streets, [name.casefold() for name in features]
        self.values = dict(zip(self.features, streets.values.T.copy(), strict=False))
        self.impassable: Flags = streets.impassable
        self.varied = np.zeros((len(streets.links), len(features)), np.bool_)  # Which amounts have changed.

    def read_for_congestion(self, free_flow_time: str | None) -> None:
        streets = self.streets
        present = {str(name).casefold() for name in streets.known}
        times = free_flow_time or usual_column(streets.known, USUAL_TIMES, streets.source) or USUAL_TIMES[0]
        columns = {name: name for name in ("capacity", *USUAL, *self.features) if name != TIME}
        self.values = {}
        for name, column in (columns | {"free_flow_time": times}).items():
            is_read = name in present or name not in USUAL
            self.values[name] = (
                streets.column(column) if is_read else np.full(len(streets.links), USUAL[name])
            )
            if name != "capacity" or streets.skip_missing:  # Otherwise it is a capacity without limit.
                self.impassable = self.impassable | np.isinf(self.values[name])
        for values in self.values.values():
            values[self.impassable] = 0
        delay = self.delay
        for link in np.flatnonzero((delay.capacity == 0) & (delay.b * delay.free_flow_time > 0))[:1]:
            raise InputError(f"{streets.source}: the link {streets.link_name(link)} has a `capacity` of zero")

    @property
    def delay(self) -> VolumeDelay:
        return VolumeDelay(*(self.values[field.name] for field in fields(VolumeDelay)))

    def amounts(self, times: Vector | None = None) -> Matrix:
        """Each link's features. Under congestion, `time` is not stored but given."""
        return np.column_stack([self.values.get(name, times) for name in self.features])  # type: ignore[misc]

    def locate(self, setting: LinkSetting) -> list[int]:
        """The links that an event names, once it is known to suit this network."""
        for name in setting.attributes:
            if not self.values:
                raise InputError(
                    f"here a link has only its hidden cost. To set its '{name}', give the world `features`"
                )
            if name.casefold() not in self.values:
                raise InputError(f"drivers heed no '{name}' of a link. {did_you_mean(name, self.values)}")
        return self.streets.roads.between(*map(self.streets.node, setting.link))

    def set(self, name: str, links: list[int] | Indices, values: float | Vector) -> None:
        if name in self.features:
            self.varied[links, self.features.index(name)] |= self.values[name][links] != values
        self.values[name][links] = values
