"""A log of routes on a network: each as its nodes, or as its ends and its totals of the links' features."""

import re
from functools import cache

import numpy as np
from scipy import sparse

from sim.core.arrays import Flags, Indices, Matrix
from sim.core.errors import InputError
from sim.data.logs.base import Recording, Situations
from sim.data.logs.keys import LogKeys
from sim.data.roads.streets import Streets
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Box
from sim.sets.routes import Routes


class Journeys(Recording):
    domain = Box()

    def __init__(self, situations: Situations, keys: LogKeys, streets: Streets) -> None:
        self.streets, self.names, self.units, self.prior = (
            streets,
            streets.names,
            streets.units,
            streets.prior,
        )
        self._table = table = situations.table
        self._link = cache(streets.link)
        steps: list[list[str]] = [[] for _ in range(situations.count)]
        if keys.route:
            for situation, text in zip(situations.of_row.tolist(), table.words(keys.route), strict=True):
                steps[situation] += [text] if text in streets.by_name else _steps(text)
        ends = [table.words(column) for column in (keys.origin, keys.destination) if column]
        trips, used = np.zeros((situations.count, 2), np.int64), []
        for situation, row in enumerate(situations.first_rows.tolist()):
            try:
                trips[situation], links = self._trip(steps[situation], [words[row] for words in ends])
            except InputError as error:
                situations.reject(np.array([row]), keys.route, str(error))
                links = []
            used.append(links)
        starts = np.cumsum([0, *map(len, used)])
        crossings = sparse.csr_array(
            (np.ones(starts[-1]), np.fromiter((link for links in used for link in links), np.int64), starts),
            shape=(situations.count, len(streets.links)),
        )
        amounts, travelled = crossings @ streets.roads.usage, np.diff(starts) > 0
        if not keys.route and streets.units is not None:
            travelled = ~np.isnan(np.fmax.reduce([table.numbers(name) for name in streets.features]))
            totals = np.column_stack([situations.numbers(name, travelled) for name in streets.features])
            situations.reject(totals.min(axis=1) < 0, None, "a route's totals cannot be negative")
            amounts = sparse.csr_array(totals / streets.units)

        super().__init__(situations)
        self.trips, self.amounts, self.crossings = trips[self.kept], amounts[self.kept], crossings[self.kept]
        self.travelled, self._rows = travelled[self.kept], situations.first_rows[self.kept]

    def _trip(self, steps: list[str], ends: list[str]) -> tuple[list[int], list[int]]:
        """The indices of a trip's two ends, and of the links that it took."""
        streets = self.streets
        # `7#1` is node 7, reached by the parallel link with the key 1.
        named = [(step, "") if step in streets.by_name else step.partition("#")[::2] for step in steps]
        nodes = [streets.node(name.strip()) for name, _ in named]
        given = [streets.node(end) for end in ends] or nodes[:1] + nodes[-1:]
        if not given or given[0] == given[1]:
            raise InputError("a route must lead from one node to another")
        if nodes and [nodes[0], nodes[-1]] != given:
            raise InputError(f"the route does not lead from {given[0]} to {given[1]}")
        links = list(map(self._link, nodes, nodes[1:], (key for _, key in named[1:])))
        for node in nodes[1:-1]:
            if not streets.roads.crossable[streets.roads.nodes[node]]:
                raise InputError(f"a route may start or end at node {node}, but not pass through it")
        return [streets.roads.nodes[node] for node in given], links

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
                raise self._table.error(self._rows[wrong[0]], None, cause)
        return 0.0 - self.amounts[rounds].toarray()

    def blind_spots(self) -> BlindSpots:
        return self.streets.blind_spots(*self.trips.T)


def _steps(text: str) -> list[str]:
    """From `1 > 2 > 3`, `1 2 3` or `[1, 2, 3]`."""
    steps = re.split(r"-?>|→" if re.search("[>→]", text) else r"[\s,;|]+", text.strip("[]"))
    return list(filter(None, (step.strip(" '\"") for step in steps)))
