"""The feasible sets of a linear or mixed-integer program, whose bounds and matrix change by round."""

from functools import cached_property

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Sparse, Vector, require_finite
from sim.core.errors import RunError
from sim.core.kernels import ROUNDING, differs
from sim.sets.base import ActionSet, ActionSets, Cuts, Query, RoundError, not_in_set, note_cut, whole_numbers
from sim.sets.columns import Coordinates
from sim.sets.edges import LARGEST_TABLEAU, adjacent_vertices, basis_at
from sim.sets.linear import Solver, UnboundedError


class Programs(ActionSets):
    """An action is x/units or, if the model minimizes, minus that; or the like of x's `coordinates`.

    `bounds` holds each round's, and so does `entries` of the matrix's data, if that varies.
    """

    def __init__(
        self,
        solver: Solver,
        bounds: Matrix,
        units: Vector,
        coordinates: Coordinates | None = None,
        entries: Matrix | None = None,
    ) -> None:
        super().__init__(len(bounds), len(units))
        self.solver = solver
        self.bounds = bounds
        self.units = units
        self.coordinates = coordinates or Coordinates(np.arange(self.dim), np.zeros(self.dim))
        self.entries = entries
        self._scales = self.coordinates.scales(units)
        self._has_tableau = not solver.is_integer and bounds.shape[2] ** 2 <= LARGEST_TABLEAU
        self.has_edges = self._has_tableau and not len(self.coordinates.helpers)
        self._sign = 1.0 if solver.model.maximize else -1.0
        self._infeasible: Flags = (bounds[:, 0] - bounds[:, 1]).max(axis=1) > 0
        self._first: dict[int, Vector] = {}  # The first solution seen in each round,
        self._has_two = np.zeros(self.count, np.bool_)  # and whether another has been seen.

    def __getitem__(self, index: int) -> FeasibleSet:
        return FeasibleSet(self, super().__getitem__(index).index)

    def scan(self, query: Query, start: int, stop: int) -> int:
        objectives, rounds, chosen, actions = query
        for row in range(start, stop):
            solution = self._best(int(rounds[row]), objectives[row % len(objectives)])
            actions[row] = 0.0 if solution is None else self._action(solution)
            if len(chosen) and differs(actions[row], chosen[row]):
                return row
        return stop

    def edges(self, index: int, action: Vector) -> Matrix | None:
        matrix, bounds, learned = self.matrix(index).toarray(), self.bounds[index], self.coordinates.learned
        vertex = np.empty(len(learned))
        vertex[learned] = (self._sign * action * self.units)[: len(learned)]
        basic = basis_at(matrix, bounds, vertex)
        steps = (vertex - adjacent_vertices(matrix, bounds, vertex, basic))[:, learned]
        # At a degenerate vertex, some edges of the basis have no length, and hide the facets behind them.
        if 3 * len(steps) < 2 * (~basic & (bounds[0] < bounds[1])).sum():
            return None
        steps[abs(steps) <= ROUNDING * abs(vertex[learned])] = 0.0
        return self._sign * steps[steps.any(axis=1)] / self.units

    def neighbours(self, rounds: Indices, chosen: Matrix, objectives: Matrix, most: int) -> Cuts | None:
        if not self._has_tableau:
            return None
        cuts, filled = np.empty((len(rounds), most, self.dim)), np.zeros((len(rounds), most), np.bool_)
        for row, index in enumerate(rounds.tolist()):
            objective, count = objectives[row % len(objectives)], 0
            rivals = map(self._action, self._vertices(index, objective))
            for rival in sorted(rivals, key=lambda action: -action @ objective):
                count += count < most and note_cut(chosen[row], rival, cuts[row, count])
            filled[row, :count] = True
        return cuts[filled], filled.nonzero()[0]

    def _vertices(self, index: int, objective: Vector) -> list[Vector]:
        """The best one, and those next to it."""
        if (best := self._best(index, objective)) is None:
            return []
        if (basic := self.solver.basic()) is None:
            return [best]
        return [best, *adjacent_vertices(self.matrix(index).toarray(), self.bounds[index], best, basic)]

    def _best(self, index: int, objective: Vector) -> Vector | None:
        try:
            return self._solve(index, self._sign * objective)
        except RunError as error:
            raise RoundError(index, "oracle", error) from error

    def _action(self, solution: Vector) -> Vector:
        return self._sign * self.coordinates.amounts(solution) / self.units + 0.0

    def matrix(self, index: int) -> Sparse:
        matrix = self.solver.model.matrix
        if self.entries is not None:
            matrix = matrix.copy()
            matrix.data = self.entries[index]
        return matrix

    def solutions(self, chosen: Matrix) -> Matrix:
        """All columns of each choice. An action omits the helpers, so theirs are the first answer's."""
        learned, unknown = self.coordinates.learned, np.zeros(len(self._scales))
        solutions = np.array([self._first.get(index, unknown) for index in range(self.count)])
        solutions[:, learned] = (self._sign * chosen * self.units)[:, : len(learned)]
        return solutions

    def _solve(self, index: int, objective: Vector) -> Vector | None:
        if self._infeasible[index]:
            return None
        costs = self.coordinates.costs(objective / self.units) * self._scales
        entries = None if self.entries is None else self.entries[index]
        solution = self.solver.maximize(costs, self.bounds[index], self._scales, entries)
        if solution is None:  # A round that was feasible before is so only just, and stays as it was.
            self._infeasible[index] = index not in self._first
            return self._first.get(index)
        if (first := self._first.setdefault(index, solution)) is not solution and not self._has_two[index]:
            self._has_two[index] = differs(self._action(solution), self._action(first))
        return solution

    def unserved(self) -> Flags:
        for index in range(self.count):
            if index not in self._first:
                self._solve(index, np.zeros(self.dim))
        return self._infeasible

    def forced(self) -> Flags:
        """A set is one point if it has no width along a direction that is unrelated to the model."""
        for index in np.flatnonzero(~self.unserved() & ~self._has_two).tolist():
            self._has_two[index] = self.solver.is_integer and self._can_step(index)
            for direction in (self._probe, -self._probe):
                try:
                    if not self._has_two[index]:
                        self._solve(index, direction)
                except UnboundedError:
                    self._has_two[index] = True
        return ~self._has_two

    @cached_property
    def _probe(self) -> Vector:
        return np.random.default_rng(0).standard_normal(self.dim)

    def _can_step(self, index: int) -> bool:
        """Whether the known solution stays feasible with one more or less of a column. It spares a search."""
        matrix, solution, (lower, upper) = self.matrix(index), self._first[index], self.bounds[index]
        rows, entries = matrix.shape[0], matrix.tocoo()
        slack = ROUNDING * np.abs(entries.data)
        for step in (1, -1):
            values = (matrix @ solution)[entries.row] + step * entries.data
            broken = (values < lower[entries.row] - slack) | (values > upper[entries.row] + slack)
            free = (lower[rows:] <= solution + step) & (solution + step <= upper[rows:])
            free[entries.col[broken]] = False
            if free[self.coordinates.learned].any():
                return True
        return False


class FeasibleSet(ActionSet):
    sets: Programs

    def vet(self, action: Vector) -> None:
        """It shows no helper column, so rows that hold one are not checked."""
        sets, model, learned = self.sets, self.sets.solver.model, self.sets.coordinates.learned
        matrix, (lower, upper) = sets.matrix(self.index), sets.bounds[self.index]
        amounts = require_finite(action, "the action") * sets.units * (1 if model.maximize else -1)
        solution = np.full(len(model.columns), np.nan)
        solution[learned] = amounts[: len(learned)]
        if whole_numbers(solution[learned][model.integer[learned]]) is None:
            raise not_in_set("an integer column is not whole")
        values = np.append(matrix @ solution, solution)
        slack = 1e-6 * (1 + np.append(abs(matrix) @ np.abs(solution), np.abs(solution)))
        for place in np.flatnonzero((values < lower - slack) | (values > upper + slack))[:1]:
            name = [*model.rows, *model.columns][place]
            raise not_in_set(f"'{name}' is {values[place]:g}, outside {lower[place]:g} to {upper[place]:g}")
