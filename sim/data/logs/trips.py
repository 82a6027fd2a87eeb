"""Trips on a network: each as its nodes, as its links, or as its ends and its totals of some features."""

import re
import shlex
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from sim.core.arrays import Indices
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample, plain
from sim.data.logs.situations import Situations
from sim.data.roads.streets import Streets


class Ways:
    """The network's links in each direction in which they run: its arcs. The first are the links as listed.

    A trip's ends are *places*: nodes or, given the column of their ids, links.
    """

    def __init__(self, streets: Streets, ids: str | None, nodes: Path | None = None) -> None:
        self.streets, self.by_links, roads = streets, ids is not None, streets.roads
        directions = 1 if roads.directed else 2
        self.links: Indices = np.tile(np.arange(len(roads.links)), directions)
        self.tails, self.heads = np.vstack([roads.ends, roads.ends[:, ::-1]][:directions]).T
        self.places = self._ids(ids) if ids else list(roads.nodes)
        if self.by_links:
            self.of_arc = np.array([self._place_of[plain(str(each))] for each in self._labels])[self.links]
        self.points = streets.points(nodes)
        self._link = cache(streets.link)
        self._arcs = cache(self._arcs_of)

    def _ids(self, column: str) -> list:
        streets = self.streets
        key = next((key for key in streets.known if str(key).casefold() == column.casefold()), None)
        if key is None:
            raise InputError(
                f"{streets.source}: no link has a '{column}'. {did_you_mean(column, streets.known)}"
            )
        given = [link.get(key, "") for link in streets.attributes]
        self._labels = [
            int(each) if isinstance(each, float) and each.is_integer() else each for each in given
        ]
        places = {plain(str(label)): label for label in self._labels}
        self._place_of = {name: place for place, name in enumerate(places)}
        return list(places.values())

    def place(self, name: str) -> int:
        if not self.by_links:
            return self.streets.roads.nodes[self.streets.node(name)]
        if not name or plain(name) not in self._place_of:
            raise InputError(f"{self.streets.source} has no link {name}")
        return self._place_of[plain(name)]

    def _arcs_of(self, name: str) -> dict[int, tuple[int, int]]:
        """By its tail: each arc with this id, and its head. The two ways of a street may share one."""
        arcs = np.flatnonzero((self.of_arc == self.place(name)) & ~self.streets.impassable[self.links])
        if not len(arcs):
            raise InputError(f"the link {name} is impassable")
        return {int(self.tails[arc]): (int(arc), int(self.heads[arc])) for arc in arcs}

    def steps(self, text: str) -> list[str]:
        """From `1 > 2 > 3`, `1 2 3`, `[1, 2, 3]` or `1_2_3`."""
        names = self._place_of if self.by_links else self.streets.by_name
        if text in names:
            return [text]
        steps = re.split(r"-?>|→" if re.search("[>→]", text) else r"[\s,;|]+", text.strip("[]"))
        if len(steps) == 1 and "#" not in text:
            steps = steps[0].split("_" if "_" in text else "-")
        return list(filter(None, (step.strip(" '\"") for step in steps)))

    def route(self, steps: list[str]) -> list[int]:
        """The arcs that a route took."""
        arcs = self._along_links(steps) if self.by_links else self._through_nodes(steps)
        roads = self.streets.roads
        for node in self.tails[arcs[1:]][~roads.crossable[self.tails[arcs[1:]]]]:
            raise InputError(
                f"a route may start or end at node {list(roads.nodes)[node]}, but not pass through it"
            )
        return arcs

    def _along_links(self, steps: list[str]) -> list[int]:
        longest: list[int] = []
        for node in self._arcs(steps[0]):
            arcs = []
            for step in steps:
                if node not in (onward := self._arcs(step)):
                    break
                arc, node = onward[node]
                arcs.append(arc)
            longest = max(longest, arcs, key=len)
        if (reached := len(longest)) < len(steps):
            raise InputError(f"the link {steps[reached]} does not start where {steps[reached - 1]} ends")
        return longest

    def _through_nodes(self, steps: list[str]) -> list[int]:
        streets = self.streets
        # `7#1` is node 7, reached by the parallel link with the key 1.
        named = [(step, "") if step in streets.by_name else step.partition("#")[::2] for step in steps]
        nodes = [streets.node(name.strip()) for name, _ in named]
        links = map(self._link, nodes, nodes[1:], (key for _, key in named[1:]), strict=False)
        count = len(streets.links)
        return [
            link + count * (streets.links[link][0] != tail) for tail, link in zip(nodes, links, strict=False)
        ]

    def ends(self, arcs: list[int]) -> list[int]:
        first, last = (self.of_arc, self.of_arc) if self.by_links else (self.tails, self.heads)
        return [int(first[arcs[0]]), int(last[arcs[-1]])]

    def spelt(self, arcs: list[int]) -> list:
        """A route as the log gives its own."""
        if self.by_links:
            return [self.places[place] for place in self.of_arc[arcs]]
        keys = [self.streets.key_of(link).strip() for link in self.links[arcs]]
        heads = [self.places[head] for head in self.heads[arcs]]
        onward = [f"{head}{key}" if key else head for head, key in zip(heads, keys, strict=True)]
        return [self.places[tail] for tail in self.tails[arcs[:1]]] + onward


def read_trips(situations: Situations, keys: LogKeys, ways: Ways, only_ends: bool = False) -> Sample:
    """A row for each arc that a trip took. A trip has its `origin` and `destination`, which are places."""
    table, streets = situations.table, ways.streets
    steps: list[list[str]] = [[] for _ in range(situations.count)]
    if keys.route:
        for situation, text in zip(situations.of_row.tolist(), table.words(keys.route), strict=True):
            steps[situation] += ways.steps(text)
    ends = [table.words(column) for column in (keys.origin, keys.destination) if column]
    trips, routes = np.zeros((situations.count, 2), np.int64), []
    for situation, row in enumerate(situations.first_rows.tolist()):
        given = [words[row] for words in ends]
        arcs: list[int] = []
        try:
            trips[situation], arcs = _trip(ways, steps[situation], given, only_ends)
        except InputError as error:
            if (
                keys.route
                and not situation
                and (column := _column_of_ids(ways, table.words(keys.route)[:20]))
            ):
                advice = f"The routes are lists of links, so add --links {shlex.quote(column)}"
                raise table.error(row, keys.route, f"{error}. {advice}") from None
            situations.reject(np.array([row]), keys.route, str(error))
        routes.append(arcs)
    situations.each |= {"origin": trips[:, 0], "destination": trips[:, 1]}
    if not keys.route and not only_ends:
        travelled = ~np.isnan(np.fmax.reduce([table.numbers(name) for name in streets.features]))
        totals = np.array([situations.numbers(name, travelled) for name in streets.features])
        situations.reject(totals.min(axis=0) < 0, None, "a route's totals cannot be negative")
        situations.each |= {f"total {i}": np.where(travelled, each, np.nan) for i, each in enumerate(totals)}
    situations.each["line"] = table.lines[situations.first_rows]
    owners = np.arange(situations.count).repeat(list(map(len, routes)))
    return situations.sample(owners, {"item": np.fromiter(chain(*routes), np.int64)}, {})


def _trip(ways: Ways, steps: list[str], ends: list[str], only_ends: bool) -> tuple[list[int], list[int]]:
    """The two places, and the arcs between them."""
    if only_ends:
        ends = (
            ends
            if all(ends) and ends
            else [step.partition("#")[0].strip() for step in steps[:1] + steps[-1:]]
        )
    given = list(map(ways.place, ends))
    arcs = ways.route(steps) if steps and not only_ends else []
    if arcs and given not in ([], ways.ends(arcs)):
        raise InputError(f"the route does not lead from {ends[0]} to {ends[1]}")
    if not arcs and (not given or (not only_ends and (steps or given[0] == given[1]))):
        raise InputError("a route must lead from one node to another")
    return given or ways.ends(arcs), arcs


def _column_of_ids(ways: Ways, texts: list[str]) -> str | None:
    """The attribute of the links by which these are routes."""
    for column in map(str, ways.streets.known):
        with suppress(InputError, IndexError):
            trial = Ways(ways.streets, column)
            if max(len(trial.route(trial.steps(text))) for text in texts) > 1:
                return column
    return None
