"""Ways across a grid, rightwards and downwards. They have no cycle, so costs may have either sign."""

import numpy as np

from sim.core.arrays import Indices, Vector
from sim.core.kernels import inlined, kernel
from sim.sets.base import ActionSets, Query, scan_with


def steps_of(size: int) -> Indices:
    """The tail and the head of each link, in the order of the tails. Nodes are numbered row by row."""
    right = [(node, node + 1) for node in range(size**2) if (node + 1) % size]
    down = [(node, node + size) for node in range(size**2 - size)]
    return np.array(sorted(right + down))


class Staircases(ActionSets):
    """An action is minus the flags of the links on a way from the first node to the last."""

    def __init__(self, steps: Indices, count: int) -> None:
        super().__init__(count, len(steps))
        nodes = steps[-1, 1] + 1
        self._data = (steps, np.empty(nodes), np.empty(nodes, np.int64))

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan(self._data, query, start, stop)


@inlined
def _best_way(
    data: tuple[Indices, Vector, Indices], index: int, costs: Vector, is_new: bool, action: Vector
) -> None:
    steps, distances, arrivals = data
    distances[0], arrivals[:] = 0.0, -1
    for link in range(len(steps)):
        head, through = steps[link, 1], distances[steps[link, 0]] + costs[link]
        if arrivals[head] < 0 or through < distances[head]:
            distances[head], arrivals[head] = through, link
    action[:], node = 0.0, len(distances) - 1
    while node:
        action[arrivals[node]] = -1.0
        node = steps[arrivals[node], 0]


@kernel
def _scan(data: tuple[Indices, Vector, Indices], query: Query, start: int, stop: int) -> int:
    return scan_with(_best_way, data, query, start, stop)
