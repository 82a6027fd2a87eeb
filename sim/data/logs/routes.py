"""A log of routes, as rounds."""

import numpy as np
from scipy import sparse

from sim.core.arrays import Flags, Indices, Matrix
from sim.core.errors import InputError
from sim.data.logs.recording import Recording
from sim.data.logs.sample import Sample
from sim.data.logs.trips import Ways
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Box
from sim.sets.routes import Routes


class Journeys(Recording):
    domain = Box()

    def __init__(self, sample: Sample, ways: Ways) -> None:
        super().__init__(sample)
        self.streets = streets = ways.streets
        self.names, self.units, self.prior = streets.names, streets.units, streets.prior
        arcs, starts = sample.rows["item"].to_numpy(), sample.starts
        self.crossings = sparse.csr_array(
            (np.ones(len(arcs)), ways.links[arcs], starts), shape=(self.count, len(streets.links))
        )
        self.amounts, self.travelled = self.crossings @ streets.roads.usage, np.diff(starts) > 0
        self.trips = sample.situations[["origin", "destination"]].to_numpy().copy()
        if ways.by_links and len(arcs):
            self.trips = np.column_stack([ways.tails[arcs[starts[:-1]]], ways.heads[arcs[starts[1:] - 1]]])
        if (totals := sample.situations.filter(like="total ").to_numpy()).size:
            self.travelled = ~np.isnan(totals[:, 0])
            self.amounts = sparse.csr_array(np.nan_to_num(totals) / streets.units)

    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Flags) -> Routes:
        return Routes(self.streets.open_roads(closed), self.trips[rounds])

    def choices(self, rounds: Indices, closed: Flags) -> Matrix:
        """What is closed depends on the scenario's events, so that part is checked only now."""
        empty = rounds[~self.travelled[rounds]]
        if len(empty):
            empty = empty[~Routes(self.streets.open_roads(closed), self.trips[empty]).unserved()]
        for wrong, cause in (
            (
                rounds[self.crossings[rounds] @ closed > 0],
                "the route takes a link that is closed at the time",
            ),
            (empty, "the route is missing, though the trip could be made"),
        ):
            if len(wrong):
                raise InputError(f"{self.sample.source} {self.sample.situations['line'][wrong[0]]}: {cause}")
        return 0.0 - self.amounts[rounds].toarray()

    def blind_spots(self) -> BlindSpots:
        return self.streets.blind_spots(self.trips)
