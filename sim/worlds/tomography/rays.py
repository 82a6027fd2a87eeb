"""The grid on which seismic rays bend: its links, and the length of each in each cell."""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import floor, hypot

import networkx as nx
import numpy as np
from scipy import sparse

from sim.core.arrays import Indices, Sparse
from sim.sets.routes import Roads

STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))  # With their opposites, 16.


@lru_cache(maxsize=4)
def ray_grid(
    rows: int, columns: int, nodes_per_cell: int, height: float, width: float
) -> tuple[Roads, Indices]:
    """The network for cells of a height and width, and the nodes on its border.

    Each cell is cut into `nodes_per_cell` squared parts, with a node in the middle of each.
    """
    down, across = rows * nodes_per_cell, columns * nodes_per_cell
    graph = nx.empty_graph(down * across)
    row, column = np.divmod(np.arange(down * across), across)
    for step_down, step_across in STEPS:
        (tails,) = (
            (row + step_down < down) & (column + step_across >= 0) & (column + step_across < across)
        ).nonzero()
        graph.add_edges_from(
            zip(tails.tolist(), (tails + step_down * across + step_across).tolist(), strict=True)
        )
    ends = np.sort(np.array(graph.edges, np.int64).reshape(-1, 2), axis=1)
    usage = _lengths(row[ends], column[ends], (rows, columns), nodes_per_cell, height, width)
    (border,) = (np.isin(row, (0, down - 1)) | np.isin(column, (0, across - 1))).nonzero()
    return Roads(graph, usage), border


def _lengths(
    row: Indices, column: Indices, cells: tuple[int, int], nodes_per_cell: int, height: float, width: float
) -> Sparse:
    entries = []
    for step in STEPS:
        (links,) = ((row[:, 1] - row[:, 0] == step[0]) & (column[:, 1] - column[:, 0] == step[1])).nonzero()
        length = hypot(step[0] * height, step[1] * width) / nodes_per_cell
        for down, across, share in _pieces(step):
            cell = (row[links, 0] + down) // nodes_per_cell * cells[1] + (
                column[links, 0] + across
            ) // nodes_per_cell
            entries.append((np.full(len(links), share * length), links, cell))
    amounts, links, cell = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((amounts, (links, cell)), shape=(len(row), cells[0] * cells[1]))


def _pieces(step: tuple[int, int]) -> list[tuple[int, int, float]]:
    """The parts that a step crosses, counted from the part that it starts in, and its share in each."""
    half = Fraction(1, 2)
    crossings = {(count + half) / abs(size) for size in step for count in range(abs(size))}
    return [
        (*(floor(half + size * (enter + leave) / 2) for size in step), float(leave - enter))  # type: ignore[misc]
        for enter, leave in pairwise(sorted({Fraction(0), Fraction(1), *crossings}))
    ]
