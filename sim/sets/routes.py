"""Routes through a network. An action is minus what the route uses, so objectives are costs."""

from collections.abc import Hashable, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
lazy import networkx as nx
lazy from scipy.sparse.csgraph import connected_components

from sim.core.arrays import Flags, Indices, Matrix, Sparse, Vector
from sim.core.errors import InputError
from sim.sets.base import ActionSet, ActionSets, Cuts, Query, not_in_set, whole_numbers
from sim.sets.detours import Inlets, list_detours
from sim.sets.dijkstra import Arcs, count_routes, misjudge_route, new_search, scan_routes


def links_of(graph: nx.Graph) -> list[tuple[Any, ...]]:
    """The links in the order of their coordinates."""
    return list(graph.edges(keys=True) if graph.is_multigraph() else graph.edges)


class Roads:
    """A NetworkX graph compiled to arrays.

    `usage` says how much of each coordinate each link uses; by default a link is its own coordinate.
    An undirected link runs both ways. A node with `through=False` may only start or end a route.
    """

    def __init__(self, graph: nx.Graph, usage: Sparse | Matrix | None = None) -> None:
        self.nodes = {node: index for index, node in enumerate(graph)}
        self.links = links_of(graph)
        self.directed = graph.is_directed()
        self.crossable = np.array(
            [bool(flag) for _, flag in graph.nodes(data="through", default=True)], np.bool_
        )
        self.ends = np.array([(self.nodes[link[0]], self.nodes[link[1]]) for link in self.links], np.int64)
        if not self.links:
            raise InputError("the network has no links")
        self._use(usage)
        self._open(np.ones(len(self.links), np.bool_))

    def using(self, usage: Matrix | None) -> Roads:
        """The same roads, in which each link adds its row of `usage` to a route's action."""
        roads = copy(self)
        roads._use(usage)
        return roads

    def _use(self, usage: Sparse | Matrix | None) -> None:
        self.is_plain = usage is None
        self.usage = sparse.csr_array(
            sparse.eye_array(len(self.links)) if usage is None else usage, dtype=float
        )
        if self.usage.ndim != 2 or self.usage.shape[0] != len(self.links):
            raise InputError(f"the usage must have one row for each of the {len(self.links):,} links")
        self.dim: int = self.usage.shape[1]
        self.rows = (
            self.usage.indptr.astype(np.uint32),
            self.usage.indices.astype(np.uint32),
            self.usage.data,
        )

    def without(self, closed: Flags) -> Roads:
        """The same roads, with the flagged links closed."""
        roads = copy(self)
        roads._open(~closed)
        return roads

    def _open(self, is_open: Flags) -> None:
        (links,) = is_open.nonzero()
        tails, heads = self.ends[links].T
        if not self.directed:
            tails, heads, links = np.append(tails, heads), np.append(heads, tails), np.tile(links, 2)
        order = np.argsort(tails, kind="stable")
        starts = np.searchsorted(tails[order], np.arange(len(self.nodes) + 1))
        ids = [np.asarray(each, np.uint32) for each in (starts, tails[order], heads[order], links[order])]
        self.arcs: Arcs = (ids[0], ids[1], ids[2], ids[3], self.crossable)
        entering = np.argsort(ids[2], kind="stable")
        firsts = np.searchsorted(ids[2][entering], np.arange(len(self.nodes) + 1))
        self.inlets: Inlets = (firsts.astype(np.uint32), entering.astype(np.uint32))

    def node(self, node: Hashable) -> int:
        """The index of a node."""
        if node not in self.nodes:
            raise InputError(f"the network has no node {node!r}")
        return self.nodes[node]

    def between(self, tail: Hashable, head: Hashable) -> list[int]:
        """The links from one node to another: several where they run in parallel."""
        starts, _, heads, links, _ = self.arcs
        leaving = slice(starts[self.node(tail)], starts[self.node(tail) + 1])
        found = np.unique(links[leaving][heads[leaving] == self.node(head)]).tolist()
        if not found:
            raise InputError(f"the network has no link from {tail!r} to {head!r}")
        return found

    def is_route(self, crossings: Vector, origin: Hashable, destination: Hashable) -> bool:
        """Whether some walk crosses each link so many times. As real ones do, it may turn back or loop."""
        (used,), count = crossings.nonzero(), len(self.nodes)
        (tails, heads), start, end = self.ends[used].T, self.node(origin), self.node(destination)
        # With a link from its end back to its start, a walk is an Euler circuit.
        tails, heads, times = np.append(tails, end), np.append(heads, start), np.append(crossings[used], 1)
        leaving, entering = np.bincount(tails, times, count), np.bincount(heads, times, count)
        visits = (leaving + entering) / 2
        parts = connected_components(sparse.csr_array((times, (tails, heads)), (count, count)))[1]
        allowed = np.bincount([start, end], minlength=count)
        return bool(
            not (leaving - entering if self.directed else visits % 1).any()
            and (parts[tails] == parts[start]).all()
            and (self.crossable | (visits <= allowed)).all()
            and np.isin(used, self.arcs[3]).all()
        )

    def encode(self, route: Sequence[Any]) -> Vector:
        """The action of a route, given as nodes or, to tell parallel links apart, as (tail, head, key)."""
        as_links = any(isinstance(step, tuple) and step not in self.nodes for step in route)
        used = []
        for position, (tail, head, *key) in enumerate(route if as_links else pairwise(route)):
            found = [link for link in self.between(tail, head) if not key or [*self.links[link][2:]] == key]
            if not found:
                raise InputError(f"the network has no link {(tail, head, *key)!r}")
            if len(found) > 1:
                raise InputError(
                    f"{len(found)} parallel links join {tail!r} to {head!r}; "
                    "give the route as links (tail, head, key) to say which was taken"
                )
            if position and not self.crossable[self.node(tail)]:
                raise InputError(f"a route may start or end at node {tail!r}, but not pass through it")
            if position and as_links and route[position - 1][1] != tail:
                raise InputError(f"the route breaks between {route[position - 1][1]!r} and {tail!r}")
            used += found
        return 0.0 - np.bincount(np.array(used, np.int64), minlength=len(self.links)) @ self.usage


class Routes(ActionSets):
    """Round t offers the routes from node `trips[t, 0]` to node `trips[t, 1]`, by their indices."""

    def __init__(self, roads: Roads, trips: Indices) -> None:
        super().__init__(len(trips), roads.dim)
        self.roads = roads
        self.trips = trips
        self.hides_elements = roads.dim != len(roads.links)
        self._search = new_search(len(roads.nodes), len(roads.links))
        self._data = (roads.arcs, roads.rows, self._search, trips)

    def scan(self, query: Query, start: int, stop: int) -> int:
        return scan_routes(self._data, query, start, stop)

    def solve(self, objectives: Matrix, rounds: Indices) -> Matrix:
        if len(objectives) == len(rounds):
            return super().solve(objectives, rounds)
        order = np.argsort(self.trips[rounds, 0])  # Trips from one origin then share one search.
        return super().solve(objectives, rounds[order])[np.argsort(order)]

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        actions = np.empty((len(rounds), self.dim))
        for row, index in enumerate(rounds.tolist()):
            factors = np.exp(level * rng.standard_normal(len(self.roads.links)))
            misjudge_route(self._data, index, objectives[row % len(objectives)], factors, actions[row])
        return actions

    def neighbours(self, rounds: Indices, chosen: Matrix, objectives: Matrix, most: int) -> Cuts:
        cuts = np.empty((len(rounds), most, self.dim))
        filled = list_detours(self._data, self.roads.inlets, rounds, chosen, objectives, cuts)
        return cuts[filled], filled.nonzero()[0]

    @property
    def kin(self) -> Hashable:
        return self.roads

    def joined(self, parts: Sequence[tuple[Self, Indices]]) -> tuple[ActionSets, Indices]:
        sets = Routes(self.roads, np.concatenate([each.trips[rounds] for each, rounds in parts]))
        return sets, sets.rounds

    @cached_property
    def _route_counts(self) -> Indices:
        return count_routes(self.roads.arcs, self._search, self.trips, np.argsort(self.trips[:, 0]))

    def forced(self) -> Flags:
        return self._route_counts < 2

    def unserved(self) -> Flags:
        return self._route_counts == 0


def any_two(nodes: Indices, rng: np.random.Generator, count: int) -> Indices:
    """Trips between two different nodes, drawn uniformly."""
    first, shift = (rng.random((count, 2)) * (len(nodes), len(nodes) - 1)).astype(np.int64).T
    return nodes[np.column_stack([first, (first + 1 + shift) % len(nodes)])]


class Paths(ActionSet):
    """The routes from `origin` to `destination`. Coordinates follow `graph.edges(keys=True)`.

    Pass `Roads(graph)` in place of the graph to compile it once for many trips.
    """

    def __init__(self, graph: nx.Graph | Roads, origin: Hashable, destination: Hashable) -> None:
        self.roads = graph if isinstance(graph, Roads) else Roads(graph)
        self.origin, self.destination = origin, destination
        super().__init__(
            Routes(self.roads, np.array([[self.roads.node(origin), self.roads.node(destination)]]))
        )
        if self.sets.unserved()[0]:
            raise InputError(f"no route leads from {origin!r} to {destination!r}")

    def vet(self, action: Vector) -> None:
        if action.max() > 0 and self.roads.usage.min() >= 0:
            raise InputError(
                "the action is not in the set. Check its sign: a route is minus the amount of each link "
                "that it uses, as `encode` gives it"
            )
        if self.roads.is_plain:
            crossings = whole_numbers(-action)
            if crossings is None or not self.roads.is_route(crossings, self.origin, self.destination):
                raise not_in_set(f"its links are no route from {self.origin!r} to {self.destination!r}")
        elif not action.any() and self.origin != self.destination and self.roads.usage.sum(axis=1).min() > 0:
            raise not_in_set("it is zero, though every link uses something")

    def encode(self, route: Sequence[Any]) -> Vector:
        """An observed route as an action. See `Roads.encode`."""
        action = self.roads.encode(route)
        ends = tuple(
            step if step in self.roads.nodes else step[side]
            for side, step in enumerate([*route[:1], *route[-1:]])
        )
        if ends != (self.origin, self.destination):
            raise InputError(f"the route must lead from {self.origin!r} to {self.destination!r}")
        return action
