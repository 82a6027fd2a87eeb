"""The routes next to a shortest one: each follows the tree of shortest paths, and joins it by another arc."""

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import ROUNDING, differs, kernel
from sim.sets.base import note_cut
from sim.sets.dijkstra import Ids, Journeys, price_links, reach

type Inlets = tuple[Ids, Ids]  # Where the arcs into each node start, and those arcs.


@kernel
def list_detours(
    data: Journeys, inlets: Inlets, rounds: Indices, chosen: Matrix, objectives: Matrix, cuts: Matrix
) -> Flags:
    """Fill `cuts[row]` from the shortest route and its cheapest detours, and flag the places filled."""
    arcs, usage, search, trips = data
    filled = np.zeros((len(rounds), cuts.shape[1]), np.bool_)
    place, rival = np.full(len(search[1]), -1), np.empty(chosen.shape[1])
    joins, extras = np.empty(len(arcs[1]), np.int64), np.empty(len(arcs[1]))
    for turn, row in enumerate(np.argsort(trips[rounds, 0])):  # Trips from one origin share a search.
        if turn == 0 or len(objectives) > 1:
            price_links(usage, search, objectives[row % len(objectives)])
        origin, destination = trips[rounds[row], 0], trips[rounds[row], 1]
        if origin == destination or not reach(arcs, search, origin, destination):
            continue
        found = _joining_arcs(data, inlets, origin, destination, place, joins, extras)
        count, tied, last = 0, 0, 0.0
        for at in np.argsort(extras[:found]):
            if extras[at] > last + ROUNDING * search[1][destination]:
                tied, last = count, extras[at]
            if _trace(data, origin, destination, joins[at], place, rival):
                is_new = note_cut(chosen[row], rival, cuts[row, count])
                for other in range(tied, count):  # Routes that use the same amounts are one action.
                    is_new = is_new and differs(cuts[row, count], cuts[row, other])
                count += is_new
            if count == cuts.shape[1]:
                break
        filled[row, :count] = True
    return filled


@kernel
def _joining_arcs(
    data: Journeys, inlets: Inlets, origin: int, node: int, place: Indices, joins: Indices, extras: Vector
) -> int:
    """List the route's last arc and the other arcs into it, with what each adds to its cost.

    It also numbers the route's nodes in `place`, from the destination back.
    """
    arcs, _, search, _ = data
    tails, links, crossable, (costs, distances, arrivals) = arcs[1], arcs[3], arcs[4], search[:3]
    place[:], joins[0], extras[0], found, steps = -1, arrivals[node], -1.0, 1, 0
    while node != origin:
        place[node], steps = steps, steps + 1
        for arc in inlets[1][inlets[0][node] : inlets[0][node + 1]]:
            tail = int(tails[arc])
            if arc == arrivals[node] or not (crossable[tail] or tail == origin):
                continue
            if (search[5][0] and search[3][0] >= distances[tail]) or reach(arcs, search, origin, tail):
                joins[found], extras[found] = arc, distances[tail] + costs[links[arc]] - distances[node]
                found += 1
        node = tails[arrivals[node]]
    place[origin] = steps
    return found


@kernel
def _trace(data: Journeys, origin: int, node: int, join: int, place: Indices, action: Vector) -> bool:
    """Write the route that enters the shortest one by the arc `join`, unless it would visit a node twice."""
    (_, tails, heads, links, _), (starts, coordinates, amounts), search, _ = data
    action[:], has_left = 0.0, False
    while node != origin:
        if has_left and 0 <= place[node] <= place[heads[join]]:
            return False
        has_left |= node == heads[join]
        arc = join if node == heads[join] else np.int64(search[2][node])
        for entry in range(starts[links[arc]], starts[links[arc] + 1]):
            action[coordinates[entry]] -= amounts[entry]
        node = tails[arc]
    return True
