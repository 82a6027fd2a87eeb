"""Compiled shortest paths: Dijkstra's search on a 4-ary heap, stopped at the destination.

A search is resumed while its origin and costs stay the same, and gives the route that a fresh one
would. Of equally cheap routes it keeps the first found, which is always a simple path.
"""

import numpy as np
from numpy.typing import NDArray

from sim.core.arrays import Flags, Indices, Vector
from sim.core.errors import InputError
from sim.core.kernels import inlined, kernel
from sim.sets.base import Query, scan_with

_BAD_COST = (
    "a link has a negative or infinite cost; shortest routes need costs of zero or more. "
    'A learner keeps to those on the domain "box" or "simplex"'
)

# Unsigned, which spares Numba a test for a negative index at every look-up.
type Ids = NDArray[np.uint32]

# Where each node's arcs start; each arc's tail, head and link; and whether routes may cross a node.
type Arcs = tuple[Ids, Ids, Ids, Ids, Flags]
# How much of each coordinate each link uses, as compressed rows.
type Usage = tuple[Ids, Ids, Vector]
# Link costs; distances; the arc into each node; the heap's keys and nodes; its size and the origin; and each
# node's slot in it.
type Search = tuple[Vector, Vector, Ids, Vector, Ids, Indices, Ids]
# With each round's origin and destination.
type Journeys = tuple[Arcs, Usage, Search, Indices]


def new_search(nodes: int, links: int) -> Search:
    heap = nodes + 8
    return (
        np.empty(links),
        np.empty(nodes),
        np.empty(nodes, np.uint32),
        np.empty(heap),
        np.empty(heap, np.uint32),
        np.array([0, -1]),
        np.empty(nodes, np.uint32),
    )


@inlined
def _lift(keys: Vector, nodes: Ids, slots: Ids, start: int | np.int64, key: float, node: int) -> None:
    """Give a node a lower key. It starts in its own slot, or past the end if it is new."""
    slot = np.uint64(start)
    while slot > 0:
        parent = (slot - np.uint64(1)) >> np.uint64(2)
        if keys[parent] <= key:
            break
        keys[slot], nodes[slot] = keys[parent], nodes[parent]
        slots[nodes[slot]], slot = slot, parent
    keys[slot], nodes[slot], slots[node] = key, node, slot


@inlined
def _drop_top(keys: Vector, nodes: Ids, slots: Ids, size: int) -> None:
    """`size` is the heap's size afterwards. Slots past it hold infinity, so no child is range-checked."""
    key, node = keys[size], nodes[size]
    keys[size : size + 4] = np.inf
    slot, one, two = np.uint64(0), np.uint64(1), np.uint64(2)
    while (slot << two) + one < np.uint64(size):
        child = (slot << two) + one
        left = child + np.uint64(keys[child + one] < keys[child])
        right = child + two + np.uint64(keys[child + two + one] < keys[child + two])
        least = right if keys[right] < keys[left] else left
        if keys[least] >= key:
            break
        keys[slot], nodes[slot] = keys[least], nodes[least]
        slots[nodes[slot]], slot = slot, least
    keys[slot], nodes[slot], slots[node] = key, node, slot


@kernel
def reach(arcs: Arcs, search: Search, origin: int, destination: int) -> bool:
    starts, _, heads, links, crossable = arcs
    costs, distances, arrivals, keys, nodes, state, slots = search
    if state[1] != origin:
        distances[:] = np.inf
        distances[origin] = 0.0
        keys[0], nodes[0] = 0.0, origin
        state[0], state[1] = 1, origin
    size = state[0]
    while size and keys[0] < distances[destination]:
        distance, node = keys[0], nodes[0]
        size -= 1
        _drop_top(keys, nodes, slots, size)
        if not (crossable[node] or node == origin):
            continue
        for arc in range(starts[node], starts[node + np.uint32(1)]):
            slot = np.uint64(arc)
            head, through = heads[slot], distance + costs[links[slot]]
            if through < distances[head]:
                is_new = distances[head] == np.inf
                distances[head], arrivals[head] = through, arc
                _lift(keys, nodes, slots, size if is_new else np.int64(slots[head]), through, head)
                size += is_new
    state[0] = size
    return distances[destination] < np.inf


@kernel
def price_links(usage: Usage, search: Search, objective: Vector) -> None:
    starts, coordinates, amounts = usage
    costs, lowest, total = search[0], 0.0, 0.0
    for link in range(len(costs)):
        cost = 0.0
        for entry in range(starts[link], starts[link + 1]):
            cost += amounts[np.uint64(entry)] * objective[coordinates[np.uint64(entry)]]
        costs[link] = cost
        lowest, total = min(lowest, cost), total + cost
    if lowest < 0 or not np.isfinite(total):
        raise InputError(_BAD_COST)
    search[5][1] = -1


@inlined
def _best_route(data: Journeys, index: int, objective: Vector, is_new: bool, action: Vector) -> None:
    arcs, usage, search, trips = data
    if is_new:
        price_links(usage, search, objective)
    action[:] = 0.0
    origin, node = trips[index, 0], trips[index, 1]
    if reach(arcs, search, origin, node):
        while node != origin:
            arc = search[2][node]
            link, node = arcs[3][arc], arcs[1][arc]
            for entry in range(usage[0][link], usage[0][link + 1]):
                action[usage[1][entry]] -= usage[2][entry]


@kernel
def scan_routes(data: Journeys, query: Query, start: int, stop: int) -> int:
    return scan_with(_best_route, data, query, start, stop)


@kernel
def misjudge_route(data: Journeys, index: int, objective: Vector, factors: Vector, action: Vector) -> None:
    """The best route once each link's cost is multiplied by its factor."""
    price_links(data[1], data[2], objective)
    for link in range(len(factors)):
        data[2][0][link] *= factors[link]
    _best_route(data, index, objective, False, action)


@kernel
def load_routes(
    arcs: Arcs, search: Search, costs: Vector, trips: Indices, demand: Vector
) -> tuple[Vector, float]:
    """The links' flows when each trip's demand takes its best route, and the demand that has none."""
    flows, unserved = np.zeros(len(costs)), 0.0
    for link in range(len(costs)):
        search[0][link] = costs[link]
    search[5][1] = -1
    for trip in range(len(trips)):
        origin, node = trips[trip, 0], trips[trip, 1]
        if not reach(arcs, search, origin, node):
            unserved += demand[trip]
            continue
        while node != origin:
            arc = search[2][node]
            flows[arcs[3][arc]] += demand[trip]
            node = arcs[1][arc]
    return flows, unserved


@kernel
def count_routes(arcs: Arcs, search: Search, trips: Indices, order: Indices) -> Indices:
    """Whether each trip has 0, 1 or (at least) 2 routes: take one route, and look for a detour."""
    starts, tails, heads, _, crossable = arcs
    search[0][:], search[5][1] = 1.0, -1
    counts = np.zeros(len(trips), np.int64)
    on_route, seen = np.full(len(crossable), -1), np.full(len(crossable), -1)
    route, queue = np.empty(len(crossable), np.int64), np.empty(len(crossable) + 1, np.int64)
    for trip in order:
        origin, node = trips[trip, 0], trips[trip, 1]
        if not reach(arcs, search, origin, node):
            continue
        counts[trip], length = 1, 0
        while node != origin:
            on_route[node], route[length] = trip, search[2][node]
            node, length = tails[route[length]], length + 1
        seen[origin] = trip
        # Leave the route at each node in turn. Meeting a node still ahead on it is a detour.
        while length and counts[trip] == 1:
            length -= 1
            queue[0], done, queued = tails[route[length]], 0, 1
            while done < queued and counts[trip] == 1:
                for arc in range(starts[queue[done]], starts[queue[done] + 1]):
                    head = heads[arc]
                    if arc == route[length] or seen[head] == trip:
                        continue
                    if on_route[head] == trip:
                        counts[trip] = 2
                    elif crossable[head]:
                        seen[head], queue[queued] = trip, head
                        queued += 1
                done += 1
            seen[heads[route[length]]] = trip
    return counts
