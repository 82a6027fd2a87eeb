"""The changes to the costs of links that add the same to every route of a trip, so that no choice shows them.

`ends` has the origin and the destination of each trip. The nodes with a trip to themselves are zones, and
stand for trips between any two of them.
"""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sim.core.arrays import Flags, Indices, Matrix, Sparse
from sim.sets.routes import Roads, Routes

MOST_LINKS_SEARCHED = 1000  # The search takes O(links³) time.
DRAWS = 4  # Of trips, in each batch of the search.
FEWEST_TRIPS = 64  # In a draw. Each has costs of its own.
IDLE_BATCHES = 8  # It ends after so many in a row have shown no new direction.


def hidden_costs(roads: Roads, closed: Flags, ends: Indices) -> Sparse:
    """Independent rows that span them."""
    usable, potentials = ~closed & ~_forced(roads, closed), sparse.csr_array((0, len(closed)))
    if roads.directed:
        tails, heads, reached = _junctions(roads, closed, ends)
        usable &= reached
        potentials = _potentials(tails, heads, usable)
    known = sparse.vstack([potentials, sparse.eye_array(len(closed), format="csr")[~usable]], format="csr")
    if len(closed) > MOST_LINKS_SEARCHED:
        return known
    others = _never_varied(roads.using(None).without(closed), ends, known)
    return sparse.vstack([known, sparse.csr_array(others)], format="csr")


def _forced(roads: Roads, closed: Flags) -> Flags:
    """Loops, and bridges with no link beside them, are in all the routes of a trip or in none."""
    bridges = set(map(frozenset, nx.bridges(nx.Graph(roads.ends[~closed].tolist()))))
    ways = roads.ends if roads.directed else np.sort(roads.ends, axis=1)
    _, way = np.unique(ways @ [len(roads.nodes), 1], return_inverse=True)
    is_bridge = np.array([frozenset(pair) in bridges for pair in ways.tolist()])
    return (ways[:, 0] == ways[:, 1]) | (is_bridge & (np.bincount(way, ~closed)[way] == 1))


def _junctions(roads: Roads, closed: Flags, ends: Indices) -> tuple[Indices, Indices, Flags]:
    """The junction at each link's tail and head, and whether some trip can reach the link and go on.

    A junction is a part of a node within which routes can turn. They never turn back, so a node in the
    middle of a two-way street has one for each direction.
    """
    count, nodes, (tails, heads) = len(closed), len(roads.nodes), roads.ends.T
    links = np.flatnonzero(~closed & (tails != heads))
    passing = links[roads.crossable[heads[links]]]
    size = max(count, nodes)
    before, after = (_pairs(passing, heads[passing], size) @ _pairs(tails[links], links, size)).nonzero()
    onward = tails[before] != heads[after]
    # Number the links' tails, then their heads, then the nodes as origins, and then as destinations.
    first, last = links[np.isin(tails[links], ends[:, 0])], links[np.isin(heads[links], ends[:, 1])]
    origins, destinations = 2 * count + np.arange(2 * nodes).reshape(2, -1)
    meeting = _pairs(
        np.concatenate([count + before[onward], first, count + last]),
        np.concatenate([after[onward], origins[tails[first]], destinations[heads[last]]]),
        2 * (count + nodes),
    )
    total, junctions = csgraph.connected_components(meeting, directed=False)
    tails, heads = junctions[:count], junctions[count : 2 * count]
    joined = _pairs(tails[links], heads[links], total)
    ahead = csgraph.dijkstra(joined, indices=np.unique(junctions[origins[ends[:, 0]]]), min_only=True)
    behind = csgraph.dijkstra(joined.T, indices=np.unique(junctions[destinations[ends[:, 1]]]), min_only=True)
    return tails, heads, np.isfinite(ahead[tails] + behind[heads])


def _potentials(tails: Indices, heads: Indices, usable: Flags) -> Sparse:
    """A toll into a junction with an equal refund out of it, for all but one in each connected part."""
    (links,), total = usable.nonzero(), int(max(tails.max(), heads.max())) + 1
    incidence = sparse.csr_array(
        (np.repeat([1.0, -1.0], len(links)), (np.append(heads[links], tails[links]), np.tile(links, 2))),
        shape=(total, len(usable)),
    )
    parts = csgraph.connected_components(_pairs(tails[links], heads[links], total), directed=False)[1]
    return incidence[np.setdiff1d(np.arange(total), np.unique(parts, return_index=True)[1])]


def _pairs(rows: Indices, columns: Indices, size: int) -> Sparse:
    indices = rows.astype(np.int32), columns.astype(np.int32)  # As SciPy's graph routines want them.
    return sparse.csr_array((np.ones(len(rows)), indices), shape=(size, size))


def _never_varied(roads: Roads, ends: Indices, known: Sparse) -> Matrix:
    """The directions beside the `known` ones in which no two routes are found to differ.

    To decide whether a simple route can take a given link is NP-hard, so this searches. The costs are widely
    scattered, and favour the links that have been seen least.
    """
    rng, seen, idle = np.random.default_rng(0), np.zeros(roads.dim), 0
    hidden, gram = np.eye(roads.dim), (known.T @ known).toarray()
    while idle < IDLE_BATCHES and len(hidden):
        for _ in range(DRAWS):
            trips = _some_trips(ends, rng)
            routes = Routes(roads, np.resize(trips, (max(len(trips), FEWEST_TRIPS), 2)))
            usual = routes.solve(np.ones((1, roads.dim)), routes.rounds)
            costs = (seen + 0.001) * np.exp(4 * rng.standard_normal((len(routes), roads.dim)))
            most = max(8, roads.dim // len(routes))
            cuts = sparse.csr_array(routes.neighbours(routes.rounds, usual, costs, most)[0])
            seen, gram = seen + abs(cuts).sum(axis=0), gram + (cuts.T @ cuts).toarray()
        sizes, axes = np.linalg.eigh(hidden @ gram @ hidden.T)
        flat = sizes < 1e-7  # The Gram matrix holds whole numbers.
        hidden, gram, idle = axes.T[flat] @ hidden, 0 * gram, idle + 1 if flat.all() else 0
    return np.where(abs(hidden) > 1e-9, hidden, 0.0)


def _some_trips(ends: Indices, rng: np.random.Generator) -> Indices:
    """One from each origin, and one to each destination."""
    ends = rng.permutation(ends)
    (zones,) = (ends[:, 0] == ends[:, 1]).nonzero()
    ends[zones, 1] = np.roll(ends[zones, 1], 1)
    return ends[np.union1d(*(np.unique(side, return_index=True)[1] for side in ends.T))]
