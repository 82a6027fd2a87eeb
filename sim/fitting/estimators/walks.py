"""Sums over all the walks between two places, each walk counting exp(−its cost).

With M[a, b] = exp(−the cost of going on from arc a to arc b), they are entries of (I − M)⁻¹. One sparse
factorization serves every destination, a block of them at a time, so no matrix of arcs by arcs is ever dense.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from sim.core.arrays import Indices, Matrix, Sparse, Vector
from sim.core.kernels import dot, vector_kernel

BLOCK = 64  # Destinations at a time.


class DivergenceError(ArithmeticError):
    """Loops cost so little that the sum over walks is infinite, or routes so much that it vanishes."""


@dataclass(frozen=True)
class Junctions:
    """Which arcs may follow which, and by which arcs a trip may leave or reach each place."""

    before: Indices  # With `after`, the turns, sorted.
    after: Indices
    departures: Sparse
    arrivals: Sparse

    @property
    def arcs(self) -> int:
        return int(self.departures.shape[1])

    @cached_property
    def _starts(self) -> Indices:
        return self.before.searchsorted(np.arange(self.arcs + 1))

    def matrix(self, by_turn: Vector) -> Sparse:
        return sparse.csr_array((by_turn, self.after, self._starts), shape=(self.arcs, self.arcs))

    def cheapest(self, by_arc: Vector, origin: int, destination: int) -> list[int]:
        """The arcs of the route with the least total, or none if there is no route."""
        firsts, lasts = (
            ends.indices[ends.indptr[place] : ends.indptr[place + 1]]
            for ends, place in ((self.departures, origin), (self.arrivals, destination))
        )
        # One more arc, the last, leads to all the first ones.
        after, starts = np.append(self.after, firsts), np.append(self._starts, len(self.after) + len(firsts))
        graph = sparse.csr_array((by_arc[after], after, starts), shape=(self.arcs + 1, self.arcs + 1))
        totals, earlier = dijkstra(graph, indices=self.arcs, return_predecessors=True)
        route = [int(lasts[totals[lasts].argmin()])] if np.isfinite(totals[lasts]).any() else []
        while route and earlier[route[-1]] != self.arcs:
            route.append(int(earlier[route[-1]]))
        return route[::-1]


class Walks:
    """`costs` has those of the arcs, and then those of the turns."""

    def __init__(self, junctions: Junctions, costs: Vector) -> None:
        self.junctions, arcs = junctions, junctions.arcs
        self.odds = np.exp(-(costs[junctions.after] + costs[arcs:]).clip(min=-50))
        self.departures = sparse.csr_array(junctions.departures * np.exp(-costs[:arcs].clip(min=-50)))
        system = (sparse.eye_array(arcs) - junctions.matrix(self.odds)).tocsc()
        try:
            factors = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError:
            raise DivergenceError from None
        self._lower, self._upper, self._places = factors.L, factors.U, factors.perm_c
        if not self._upper.diagonal().min() > 0 or (factors.perm_r != factors.perm_c).any():
            raise DivergenceError
        self._transposes = self._upper.tocsr(), self._lower.tocsr()

    def _solve(self, sides: Sparse, backward: bool) -> Matrix:
        """(I − M)⁻¹·sides, which sums walks back from their ends; or else with M's transpose."""
        solution = np.empty(sides.shape)
        solution[self._places] = sides.toarray() if sparse.issparse(sides) else sides
        for factor, rising in zip(
            (self._lower, self._upper) if backward else self._transposes, (True, False), strict=True
        ):
            _substitute(factor.indptr, factor.indices, factor.data, solution, rising)
        return solution[self._places]

    def _blocks(self, trips: Indices) -> Iterator[tuple[Indices, Indices, Matrix, Vector]]:
        """Some trips; the column of each; the sums from every arc to those destinations; each trip's own."""
        destinations, columns = np.unique(trips[:, 1], return_inverse=True)
        for first in range(0, len(destinations), BLOCK):
            (rows,) = ((first <= columns) & (columns < first + BLOCK)).nonzero()
            onward = self._solve(self.junctions.arrivals[destinations[first : first + BLOCK]].T, True)
            yield (
                rows,
                columns[rows] - first,
                onward,
                self._from(trips[rows, 0], columns[rows] - first, onward),
            )

    def _from(self, origins: Indices, columns: Indices, onward: Matrix) -> Vector:
        first = self.departures[origins].tocoo()
        parts = first.data * onward[first.col, columns[first.row]]
        return np.bincount(first.row, parts, len(origins)).astype(float)

    def log_totals(self, trips: Indices) -> Vector:
        totals = np.empty(len(trips))
        for rows, _, _, sums in self._blocks(trips):
            totals[rows] = sums
        with np.errstate(divide="ignore"):
            return np.log(totals)

    def flows(self, trips: Indices, weights: Vector) -> tuple[Vector, Vector]:
        """Each trip's log total; and how often all the trips are expected to take each arc and each turn."""
        junctions, totals = self.junctions, np.empty(len(trips))
        on_arcs, on_turns = np.zeros(junctions.arcs), np.zeros(len(self.odds))
        for rows, columns, onward, sums in self._blocks(trips):
            if not sums.min() > 1e-290:
                raise DivergenceError
            totals[rows] = sums
            demand = sparse.csr_array(
                (weights[rows] / sums, (trips[rows, 0], columns)), (self.departures.shape[0], onward.shape[1])
            )
            so_far = self._solve(self.departures.T @ demand, False)
            on_arcs += np.einsum("ad,ad->a", so_far, onward)
            on_turns += _paired(so_far, junctions.before, onward, junctions.after)
        return np.log(totals), np.append(on_arcs, on_turns * self.odds)

    def expected(self, trips: Indices, amounts: Matrix) -> Matrix:
        """Each trip's expected total of each column of `amounts`, which are laid out as costs are."""
        junctions, expected = self.junctions, np.empty((len(trips), amounts.shape[1]))
        for rows, columns, onward, sums in self._blocks(trips):
            for index, column in enumerate(amounts.T):
                own, turning = np.split(column, [junctions.arcs])
                sides = own[:, None] * onward + junctions.matrix(self.odds * turning) @ onward
                expected[rows, index] = self._from(trips[rows, 0], columns, self._solve(sides, True)) / sums
        return expected

    def chances(self, trips: Indices) -> Iterator[tuple[int, Vector]]:
        """Each trip that can be made, with how often it is expected to take each arc."""
        for rows, columns, onward, sums in self._blocks(trips):
            for first in range(0, len(rows), BLOCK):
                some = slice(first, first + BLOCK)
                so_far = self._solve(self.departures[trips[rows[some], 0]].T, False)
                for row, total, visits in zip(
                    rows[some], sums[some], (so_far * onward[:, columns[some]]).T, strict=True
                ):
                    if total > 0:
                        yield row, visits / total


@vector_kernel
def _substitute(starts: Indices, rows: Indices, entries: Vector, sides: Matrix, rising: bool) -> None:
    """Solve a triangular system, given by columns, for many sides at once. SciPy takes them one by one."""
    count, width = sides.shape
    for step in range(count):
        column = step if rising else count - 1 - step
        known = sides[column]
        for entry in range(starts[column], starts[column + 1]):
            if rows[entry] == column and entries[entry] != 1:
                known *= 1 / entries[entry]
        for entry in range(starts[column], starts[column + 1]):
            if rows[entry] != column:
                factor, unknown = entries[entry], sides[rows[entry]]
                for side in range(width):
                    unknown[side] -= factor * known[side]


@vector_kernel
def _paired(left: Matrix, left_rows: Indices, right: Matrix, right_rows: Indices) -> Vector:
    products = np.empty(len(left_rows))
    for pair in range(len(products)):
        products[pair] = dot(left[left_rows[pair]], right[right_rows[pair]])
    return products
