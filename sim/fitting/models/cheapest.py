"""Routes of drivers who take the cheapest, by costs that they misjudge."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from sim.core.arrays import Indices, Matrix, Vector
from sim.data.logs.keys import LogKeys
from sim.data.logs.routes import Journeys
from sim.data.logs.sample import Sample
from sim.data.logs.trips import Ways
from sim.fitting.changes import Change
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.elements import Elements
from sim.fitting.models.network import NetworkModel
from sim.fitting.models.simulated import SimulatedModel, by_content
from sim.sets.routes import Roads, Routes


class CheapestRoutes(NetworkModel, SimulatedModel):
    errors: ClassVar = {
        "elements": "On each trip the drivers misjudge the cost of each link, independently.",
        "weights": "The drivers' weights change from one trip to the next.",
        "none": "The drivers never err: one objective explains every route.",
    }
    form, positive = "cheapest", True

    def __init__(self, keys: LogKeys, sample: Sample, ways: Ways) -> None:
        super().__init__(keys, sample, ways)
        assert self.streets.units is not None
        self.names, self.units = self.streets.names, self.streets.units
        self.identifiable = Journeys(sample, ways).blind_spots().identifiable
        self._order = by_content(self.crossings(sample), *(self.attributes.to_numpy() / self.units).T)

    @cached_property
    def _roads(self) -> Roads:
        return Roads(self.streets.graph)

    def start(self) -> Vector:
        return np.ones(len(self.names))

    def elements(self, sample: Sample, change: Change = ()) -> Elements:
        journeys, (attributes, is_open) = Journeys(sample, self.ways), self.after(change)
        chosen = sparse.csr_array(-journeys.crossings)
        rounds = by_content(chosen @ np.sqrt(np.argsort(self._order) + np.pi))
        sets = Routes(self._roads.without(~is_open), journeys.trips)
        return Elements(sets, chosen, attributes / self.units, self._order, rounds)

    def naive(self, elements: Elements, rounds: Indices) -> Matrix:
        """The shortest by the first feature."""
        return elements.best(np.eye(len(self.names))[0], rounds)

    def predict(self, estimate: Estimate, sample: Sample) -> Vector:
        """The share of simulated trips that take each route."""
        elements, hits, draws = self.elements(sample), np.zeros(len(sample)), 64
        for rounds, actions in elements.simulate(
            estimate.scaled(self.units), estimate.weights * self.units, draws
        ):
            hits[rounds] += (actions == elements.chosen[rounds].toarray()).all(axis=1)
        return hits / draws

    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        ways, routes, count = self.ways, [], len(self.labels)
        origins = sample.situations["origin"]
        for node, links in zip(origins, self.best(estimate, self.elements(sample)).tolil().rows, strict=True):
            either = links + [link + count for link in links if len(ways.links) > count]
            arcs: list[int] = []
            for _ in links:
                arcs += [
                    arc
                    for arc in either
                    if ways.tails[arc] == node and ways.links[arc] not in ways.links[arcs[-1:]]
                ]
                node = ways.heads[arcs[-1]]
            routes.append(ways.spelt(arcs))
        return routes
