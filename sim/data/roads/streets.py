"""A road network as a world uses it: what is hidden on its links, and what routes can reveal of that."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
lazy from scipy.linalg import null_space

from sim.core import limits
from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.data.readers.files import LARGEST, read_once
from sim.data.readers.networks import read_network, read_nodes
from sim.data.roads.blind_spots import hidden_costs
from sim.data.roads.costs import USUAL_COSTS, usual_column
from sim.data.roads.generated import generate
from sim.data.roads.keys import Generator, NetworkChanges, StreetKeys
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import Prior
from sim.sets.routes import Roads, links_of

_LIKE_A_COST = re.compile(
    "cost|time|weight|length|dist|duration|minutes|seconds|miles|km|toll", re.IGNORECASE
)


class Streets:
    """Has one coordinate for each link or, given `features`, one for each feature, standardized.

    A link with an infinite cost or feature is impassable. So is one without a value, if `skip_missing`.
    """

    def __init__(
        self, graph: nx.Graph, source: str, cost: str | None, features: Sequence[str], skip_missing: bool
    ) -> None:
        self.graph, self.source, self.features, self.skip_missing = graph, source, features, skip_missing
        self.links = links_of(graph)
        if not self.links:
            raise InputError(f"{source}: the network has no links")
        if not features and len(self.links) > limits.DIMENSION:
            raise InputError(
                f"{source}: above {limits.DIMENSION:,} links, give `features` in place of a cost for each"
            )
        self.attributes = [attributes for *_, attributes in graph.edges(data=True)]
        self.known = dict.fromkeys(chain(graph.graph.get("columns", ()), *self.attributes))
        self.known.pop("source_line", None)
        self.cost_name = cost = None if features else cost or usual_column(self.known, USUAL_COSTS, source)
        columns = [self.column(name) for name in features or ([cost] if cost else [])]
        values = np.column_stack(columns or [np.zeros(len(self.links))])
        self.impassable: Flags = np.isinf(values.max(axis=1))
        values[self.impassable] = 0
        self.costs = values[:, 0] if cost else None
        self.units = np.where(values.any(axis=0), values.mean(axis=0), 1.0) if features else None
        self.roads = Roads(graph, None if self.units is None else values / self.units)
        self.values = values
        self._by_link: dict[bytes, BlindSpots] = {}
        self.prior = Prior(np.ones(self.roads.dim), 0.7, pairs=() if features else _two_way(self.links))
        self.by_name = {str(node): node for node in graph}

    def column(self, name: str) -> Vector:
        alike = [key for key in self.known if str(key).casefold() == name.casefold()]
        if not alike:
            raise InputError(f"{self.source}: no link has a '{name}'. {did_you_mean(name, self.known)}")
        if len(alike) > 1 and name not in alike:
            raise InputError(f"{self.source}: '{name}' may mean '{alike[0]}' or '{alike[1]}'")
        key = name if name in alike else alike[0]
        if complaint := self.graph.graph.get("unreadable", {}).get(key):
            raise InputError(complaint)
        return np.array([self._number(link, key) for link in range(len(self.links))])

    def _number(self, link: int, key: str) -> float:
        given = self.attributes[link].get(key, np.nan)
        try:
            number = float(given)
        except TypeError, ValueError, OverflowError:
            number = -1.0
        if LARGEST < number < np.inf:  # Some programs write their largest number for infinity.
            return np.inf
        if number >= 0 or (np.isnan(number) and self.skip_missing):
            return number if number >= 0 else np.inf
        line = self.attributes[link].get("source_line")
        where = f"{self.source}{f', line {line}' if line else ''}: the link {self.link_name(link)}"
        if np.isnan(number):
            raise InputError(f"{where} has no '{key}'. To leave such links out, set `missing: close`")
        raise InputError(f"{where} has the '{key}' {given!r}, which is not a number of zero or more")

    def require_costs(self) -> None:
        """Costs are drawn by chance only where the links have nothing that looks like them."""
        for name in self.known if self.costs is None and not self.features else ():
            if _LIKE_A_COST.search(str(name)):
                raise InputError(f"{self.source}: say which attribute holds the costs, as in `cost: {name}`")

    def node(self, name: Any) -> Hashable:
        """The node that a scenario or a file means, whether the graph holds it as a number or as text."""
        if str(name) not in self.by_name:
            raise InputError(f"{self.source} has no node {name}")
        return self.by_name[str(name)]

    def link(self, tail: Hashable, head: Hashable, key: str) -> int:
        """The link that a route took. Among parallel ones, `key` must say which."""
        found = self.roads.between(tail, head)
        fitting = [link for link in found if not key or key.strip() == str(self.links[link][-1])]
        passable = [link for link in fitting if not self.impassable[link]]
        if fitting and not passable:
            raise InputError(f"the link {self.link_name(fitting[0])} is impassable")
        if len(passable) != 1:
            choices = " or ".join(f"{head}#{self.links[link][-1]}" for link in found)
            raise InputError(f"to say which link was taken from {tail}, write {choices}")
        return passable[0]

    def apply(self, changes: NetworkChanges, closed: Flags) -> str:
        """Set the flags of the links that an event closes or reopens, and say what happened."""
        news = []
        for pairs, verb in ((changes.reopen, "reopened"), (changes.close, "closed")):
            if links := [link for pair in pairs for link in self.roads.between(*map(self.node, pair))]:
                closed[links] = verb == "closed"
                news.append(f"{', '.join(map(self.link_name, links))} {verb}")
        return "; ".join(news)

    def zones(self) -> Indices:
        """Where trips start and end unless they are listed: at the zones or, with none, at any node."""
        marked = np.array([flag is True for _, flag in self.graph.nodes(data="zone")])
        (zones,) = (marked if marked.any() else ~self.roads.crossable).nonzero()
        return zones if len(zones) > 1 else np.arange(len(marked))

    def open_roads(self, closed: Flags) -> Roads:
        return self.roads.without(closed | self.impassable)

    def key_of(self, link: int) -> str:
        """What tells a link from those parallel to it, if there are any."""
        tail, head, *key = self.links[link]
        return f" #{key[0]}" if key and self.graph.number_of_edges(tail, head) > 1 else ""

    def link_name(self, link: int) -> str:
        tail, head, *_ = self.links[link]
        return f"{tail}{'->' if self.graph.is_directed() else '--'}{head}{self.key_of(link)}"

    @cached_property
    def names(self) -> list[str]:
        return list(self.features) or [self.link_name(link) for link in range(len(self.links))]

    def points(self, nodes: Path | None) -> Matrix:
        """Each node's x and y, from a file of `nodes` or else its own. NaN where they are unknown."""
        own = {
            str(node): (at["x"], at["y"]) for node, at in self.graph.nodes.items() if {"x", "y"} <= at.keys()
        }
        known = _places_in(nodes) if nodes else own
        missing = [node for node in self.graph if str(node) not in known]
        if nodes and 2 * len(missing) > len(self.graph):  # It is another network's file.
            raise InputError(
                f"{nodes}: {len(missing):,} nodes of {self.source} are missing, such as {missing[0]}"
            )
        return np.array([known.get(str(node), (np.nan, np.nan)) for node in self.graph], dtype=float)

    def places(self, nodes: Path | None) -> dict[str, Vector]:
        """The ends of each link, if the nodes have coordinates."""
        if self.features or np.isnan(points := self.points(nodes)).all():
            return {}
        return dict(zip(("x0", "y0", "x1", "y1"), points[self.roads.ends].reshape(-1, 4).T, strict=True))

    def blind_spots(
        self, ends: Indices, closed: Flags | None = None, usage: Matrix | None = None
    ) -> BlindSpots:
        """For the trips between `ends`. Any `usage` takes the place of the links' own features."""
        shut = self.impassable if closed is None else closed | self.impassable
        if (key := shut.tobytes() + ends.tobytes()) not in self._by_link:  # Its runs share one search.
            self._by_link = {key: BlindSpots(len(self.links), hidden_costs(self.roads, shut, ends))}
        by_link = self._by_link[key]
        if usage is None and not self.features:
            return by_link
        amounts = (self.roads.usage.toarray() if usage is None else usage).T * ~shut
        telling = by_link.remove(amounts)
        gram = telling @ telling.T
        gram[np.abs(gram) < 1e-12 * (amounts**2).sum()] = 0
        return BlindSpots(len(amounts), null_space(gram, rcond=1e-10).T)


def _two_way(links: list[tuple[Any, ...]]) -> list[tuple[int, int]]:
    """The pairs of links that are the two directions of one street."""
    index = {link: position for position, link in enumerate(links)}
    back = (index.get((head, tail, *key), -1) for tail, head, *key in links)
    return [(there, home) for there, home in enumerate(back) if there < home]


def streets_of(keys: StreetKeys, rng: np.random.Generator) -> Streets:
    reading = (keys.cost, tuple(keys.features), keys.missing == "close")
    if keys.file:
        return _from_file(keys.file, *reading)
    if keys.graph is not None:
        return Streets(keys.graph, "the graph", *reading)
    return Streets(generate(keys.generator or Generator(), rng), "the generated network", *reading)


@read_once
def _from_file(path: Path, cost: str | None, features: tuple[str, ...], skip_missing: bool) -> Streets:
    return Streets(read_network(path), str(path), cost, features, skip_missing)


@read_once
def _places_in(path: Path) -> dict[str, tuple[float, float]]:
    return {str(node): place for node, place in read_nodes(path).items()}
