"""The bounds of a program's rows and columns, and how they and its matrix vary by round."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from sim.core.arrays import Matrix
from sim.core.errors import InputError, did_you_mean
from sim.core.params import Range
from sim.sets.linear import Model
from sim.worlds.program.keys import ProgramChanges, Vary


class Terms:
    """The bounds of the rows and then the columns, and how they vary, until an event changes them."""

    def __init__(self, model: Model, vary: Vary) -> None:
        self.places = {
            "row": {name: index for index, name in enumerate(model.rows)},
            "column": {name: len(model.rows) + index for index, name in enumerate(model.columns)},
        }
        self.first_column = len(model.rows)
        self.row_shares = np.zeros(len(model.rows))  # By which the coefficients of each row move.
        for row, share in self._by_place("row", vary.matrix):
            self.row_shares[row] = share
        # Integer columns, and the rows that add whole multiples of them, take only whole values.
        entries = model.matrix.tocoo()
        is_whole = np.append(self.row_shares == 0, model.integer)
        is_whole[entries.row[(entries.data % 1 != 0) | ~model.integer[entries.col]]] = False
        self.whole = np.flatnonzero(is_whole)
        self.usual = model.bounds.copy()
        self.shares = np.zeros(self.usual.shape[1])
        self.widths = np.zeros_like(self.usual)  # Movement in users' units, either way.
        self.unavailable = np.zeros(len(model.columns))
        for noun, movements in (("row", vary.rhs), ("column", vary.bounds)):
            for place, movement in self._by_place(noun, movements):
                if isinstance(movement, Range):
                    low, high = movement.uniform
                    self._centre(place, (low + high) / 2)
                    self.widths[1 if noun == "column" else slice(2), place] = (high - low) / 2
                else:
                    self.shares[place] = movement
        self._withdraw(vary.unavailable)

    def _by_place(self, noun: str, given: Any) -> list[tuple[int, Any]]:
        places = self.places[noun]
        if not isinstance(given, Mapping):
            return [(place, given) for place in places.values()]
        for name in given:
            if name not in places:
                raise InputError(f"the program has no {noun} '{name}'. {did_you_mean(name, places)}")
        return [(places[name], value) for name, value in given.items()]

    def _centre(self, place: int, value: float) -> None:
        """Set a column's upper bound or a row's right-hand side. A row with two sides keeps its width."""
        lower, upper = self.usual[:, place]
        if place >= self.first_column:
            self.usual[1, place] = value
        else:
            self.usual[:, place] = (value, upper) if upper == np.inf else (value - (upper - lower), value)

    def _withdraw(self, chances: Any) -> None:
        for place, chance in self._by_place("column", chances):
            self.unavailable[place - self.first_column] = chance

    def changed(self, changes: ProgramChanges) -> Terms:
        terms = copy(self)
        terms.usual, terms.unavailable = self.usual.copy(), self.unavailable.copy()
        for place, value in self._by_place("row", changes.rhs) + self._by_place("column", changes.upper):
            terms._centre(place, value)
        terms._withdraw({} if changes.unavailable is None else changes.unavailable)
        return terms

    def moved(self, moves: Matrix) -> Matrix:
        """The bounds in each round, given how far each moves, from −1 to 1."""
        slopes = self.widths + self.shares * np.where(np.isfinite(self.usual), self.usual, 0.0)
        bounds = self.usual + moves * slopes
        # Whole values move in whole steps, or the slightest move would turn "at most one" into "none".
        whole = self.whole[slopes[:, self.whole].any(axis=0)]
        bounds[:, :, whole] = np.rint(bounds[:, :, whole])
        return bounds

    def extremes(self) -> Matrix:
        """The bounds at both ends of their movement and, for the columns that can be, when unavailable."""
        bounds = self.moved(np.array([-1.0, 1.0, 0.0])[:, None, None])
        columns = bounds[:, :, self.first_column :]
        columns[2, :, self.unavailable > 0] = 0.0
        columns[:, :, self.unavailable == 1] = 0.0
        return bounds
