from dataclasses import replace
from functools import cached_property

import numpy as np

from sim.core import limits
from sim.core.arrays import Flags, Matrix, Vector, unit
from sim.core.errors import InputError
from sim.data.readers.models import read_model
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Box
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets
from sim.sets.linear import Model, Solver
from sim.sets.programs import Programs
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.program.keys import ProgramChanges, ProgramKeys
from sim.worlds.program.known import TOTAL, coordinates_of, still_hidden, units_of
from sim.worlds.program.prior import prior_of
from sim.worlds.program.shape import column_units, flat_directions
from sim.worlds.program.terms import Terms


@WORLDS.register("program")
class Program(BlockWorld):
    """A linear or mixed-integer program, whose right-hand sides, bounds, columns and matrix vary by round."""

    class Params(ProgramKeys, BlockWorld.Params): ...

    class Changes(ProgramChanges): ...

    units: Vector

    def start(self) -> None:
        model, self.caps = model_of(self.params)
        self.coordinates = coordinates = coordinates_of(model, self.params.known)
        self.columns, self.dim = len(model.columns), len(coordinates.learned) + coordinates.has_total
        self.numeraire = self.dim - 1 if coordinates.has_total else None
        if (costs := model.costs[coordinates.learned]).any():
            self.objective = np.append(costs, 1.0)[: self.dim]
        if self.params.positive:
            self.domain, self.prior = Box(), Prior(np.ones(self.dim), 0.75)
        self.terms = Terms(model, self.params.vary)
        self.shares = self.terms.row_shares[model.matrix.indices]  # Of each entry of the matrix.
        self.rows_per_round = 1 + (model.bounds.size + self.shares.any() * len(self.shares)) // self.dim
        self.first_bounds = model.bounds[:, -self.columns :]
        self.solver = Solver(replace(model, bounds=self.terms.usual))
        self.widest = np.full_like(model.bounds, [[np.inf], [-np.inf]])  # Over all rounds.
        self.pinned = np.ones(model.bounds.shape[1], np.bool_)  # The equations of every round.
        self._widen(self.terms)
        self.column_units = column_units(model.matrix, self.widest)
        self.units = units_of(coordinates, self.column_units)
        self.prior = self.prior or prior_of(model.matrix[:, coordinates.learned], self.units)

    def foresee(self, changes: ProgramChanges) -> None:
        terms = self.terms.changed(changes)
        self._widen(terms)
        if changes.upper:  # Another event may make these columns available.
            self._widen(terms.changed(ProgramChanges(unavailable=dict.fromkeys(changes.upper, 0))))

    def _widen(self, terms: Terms) -> None:
        lower, upper = terms.extremes().swapaxes(0, 1)
        self.widest = np.array(
            [np.minimum(self.widest[0], lower.min(axis=0)), np.maximum(self.widest[1], upper.max(axis=0))]
        )
        self.pinned &= (lower == upper).all(axis=0)

    def change(self, changes: ProgramChanges) -> str:
        self.terms = self.terms.changed(changes)
        news = [f"{row} is {value:g}" for row, value in changes.rhs.items()]
        news += [f"{column} at most {value:g}" for column, value in changes.upper.items()]
        if changes.unavailable is not None:
            chances = (
                changes.unavailable
                if isinstance(changes.unavailable, dict)
                else {"columns": changes.unavailable}
            )
            news += [f"{name} {chance:.0%} unavailable" for name, chance in chances.items()]
        return ", ".join(news)

    def action_sets(self, visit: Visit) -> Programs:
        moves = visit.streams["moves"].uniform(-1, 1, (visit.count, 1, len(self.pinned)))
        bounds = self.terms.moved(moves)
        missing = visit.streams["unavailable"].random((visit.count, 1, self.columns)) < self.terms.unavailable
        np.copyto(bounds[:, :, -self.columns :], 0.0, where=missing)
        entries = None
        if self.shares.any():
            moves = visit.streams["matrix"].uniform(-1, 1, (visit.count, len(self.shares)))
            entries = self.solver.model.matrix.data * (1 + self.shares * moves)
        return Programs(self.solver, bounds, self.units, self.coordinates, entries)

    def at_cap(self, sets: ActionSets, chosen: Matrix) -> Flags:
        assert isinstance(sets, Programs)
        bounds = sets.bounds[:, :, -self.columns :]
        amounts = sets.solutions(chosen)[:, None]
        caps = self.caps & (self.terms.usual[:, -self.columns :] == self.first_bounds)  # Unless replaced.
        return (caps & (bounds != 0) & np.isclose(amounts, bounds, rtol=1e-7, atol=0)).any(axis=(1, 2))

    def random_objective(self, rng: np.random.Generator) -> Vector:
        """Positive, as profits and costs mostly are."""
        return unit(rng.uniform(0.5, 1.5, self.dim))

    def names(self) -> list[str]:
        columns = self.solver.model.columns
        return [*(columns[index] for index in self.coordinates.learned), TOTAL][: self.dim]

    def blind_spots(self) -> BlindSpots:
        return self._blind_spots

    @cached_property
    def _blind_spots(self) -> BlindSpots:
        """A row whose coefficients move holds in no one direction, so it is left out."""
        steady = np.append(self.terms.row_shares == 0, np.ones(self.columns, np.bool_))
        bounds, pinned = np.where(steady, self.widest, [[-np.inf], [np.inf]]), self.pinned & steady
        flat = flat_directions(self.solver.model.matrix, bounds, pinned, self.column_units)
        return still_hidden(flat, self.coordinates, self.column_units)


def model_of(keys: ProgramKeys) -> tuple[Model, Flags]:
    """The model, and which of its columns' lower and upper bounds are the `cap`."""
    model = read_model(keys.file) if keys.file else keys.written_model()
    if len(model.columns) > limits.DIMENSION:
        raise InputError(
            f"a program may have at most {limits.DIMENSION:,} columns, not {len(model.columns):,}"
        )
    bounds = model.bounds.copy()
    columns = bounds[:, len(model.rows) :]
    caps = np.isinf(columns) & bool(keys.cap)
    if keys.cap:
        np.copyto(columns, [[-keys.cap], [keys.cap]], where=caps)
    whole = columns[:, model.integer]
    columns[:, model.integer] = np.ceil(whole[0] - 1e-9), np.floor(whole[1] + 1e-9)
    for column in np.flatnonzero(columns[0] > columns[1])[:1]:
        lower, upper = columns[:, column]
        raise InputError(
            f"column '{model.columns[column]}' must be at least {lower:g}, but at most {upper:g}"
        )
    maximize = keys.sense == "maximize" if keys.sense else model.maximize
    return replace(model, bounds=bounds, maximize=maximize), caps
