"""What both models of routes know of a network."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.core.errors import InputError
from sim.core.streams import Streams
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample
from sim.data.logs.situations import Situations
from sim.data.logs.trips import Ways, read_trips
from sim.data.roads.streets import streets_of
from sim.fitting.changes import AVAILABLE, Change, changed
from sim.fitting.estimate import Estimate
from sim.fitting.keys import checked
from sim.fitting.models.base import ChoiceModel
from sim.fitting.models.junctions import CLASSES, STREETS
from sim.fitting.models.saved_networks import graph_from, written

READING = ("cost", "features", "missing")  # The keys that say how a network is read.


class NetworkModel(ChoiceModel):
    noun, items, meaning = "trip", "trips that take each link", "costs"
    baseline, predicts_actions = "the shortest route", True

    def __init__(self, keys: LogKeys, sample: Sample, ways: Ways) -> None:
        super().__init__(keys, sample)
        self.ways, self.streets = ways, ways.streets
        streets, links = ways.streets, range(len(ways.streets.links))
        named = ways.spelt(list(links)) if ways.by_links else map(streets.link_name, links)
        self.labels = pd.Index(list(named), name="link")
        columns = list(streets.features) or ([streets.cost_name] if streets.cost_name else [])
        self.attributes = pd.DataFrame(streets.values[:, : len(columns)], columns=columns)

    def of(self, sample: Sample) -> ChoiceModel:
        return type(self)(self.keys, sample, self.ways)

    @property
    def online_dim(self) -> int:
        return self.streets.roads.dim

    def setting(self) -> Any:
        wanted = {*map(str.casefold, [*self.attributes, self.keys.links or ""]), *CLASSES, *STREETS}
        return {key: getattr(self.keys.network, key) for key in READING} | written(self.ways, wanted)

    @classmethod
    def restored(cls, keys: dict[str, Any], sample: Sample, setting: Any) -> ChoiceModel:
        network = {key: setting[key] for key in READING} | {"graph": graph_from(setting)}
        known = checked(LogKeys, keys | {"network": network})
        return cls(known, sample, ways_of(known))

    def links(self, estimate: Estimate) -> pd.DataFrame:
        costs = self.attributes.to_numpy() @ estimate.weights[: self.attributes.shape[1]]
        trips = np.bincount(self.ways.links[self.sample.rows["item"]], minlength=len(self.labels))
        return pd.DataFrame({"cost": costs, "trips": trips}, self.labels)

    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        if not observed and not situations.table.first_of(keys.route or ""):
            ends = [keys.origin or "origin", keys.destination or "destination"]
            if not all(map(situations.table.first_of, ends)):
                raise InputError(
                    f"{situations.table.source}: give each trip's route in '{keys.route}', or its ends in "
                    f"'{ends[0]}' and '{ends[1]}'. The keys `origin` and `destination` name other columns"
                )
            keys = keys.model_copy(update={"route": None, "origin": ends[0], "destination": ends[1]})
        elif keys.route and not situations.table.first_of(keys.origin or ""):
            keys = keys.model_copy(update={"origin": None, "destination": None})
        return (
            travelled(situations, keys, self.ways)
            if observed
            else read_trips(situations, keys, self.ways, True)
        )

    def after(self, change: Change) -> tuple[Any, Any]:
        """The links' attributes, and which links are open."""
        values = changed(self.attributes, pd.Series(self.labels), change)
        if (values < 0).any(axis=None):
            raise InputError("the change gives a link a negative value")
        return values[self.attributes.columns].to_numpy(), (
            values[AVAILABLE].to_numpy() != 0
        ) & ~self.streets.impassable

    def crossings(self, sample: Sample) -> np.ndarray:
        """How often the sample's trips took each link, by their weights."""
        return np.bincount(
            self.ways.links[sample.rows["item"]], sample.weights[sample.owners], len(self.labels)
        )


def ways_of(keys: LogKeys) -> Ways:
    assert keys.network is not None
    return Ways(streets_of(keys.network, Streams(0)["network"]), keys.links, keys.network.nodes)


def travelled(situations: Situations, keys: LogKeys, ways: Ways) -> Sample:
    """Without the trips that could not be made, which show nothing."""
    sample = read_trips(situations, keys, ways)
    each = sample.situations
    (made,) = (each["size"] > 0 if keys.route else each["total 0"].notna()).to_numpy().nonzero()
    if not len(made):
        raise InputError(f"{situations.table.source}: no trip has a route")
    return replace(sample.take(made), kept=sample.kept)


def has_loops(sample: Sample, ways: Ways) -> bool:
    """Whether some route meets a node twice, as the cheapest route never does."""
    arcs = sample.rows["item"].to_numpy()
    nodes = np.append(ways.tails[arcs[sample.starts[:-1]]], ways.heads[arcs])
    visits = np.append(np.arange(len(sample)), sample.owners) * len(ways.streets.roads.nodes) + nodes
    return len(np.unique(visits)) < len(visits)
