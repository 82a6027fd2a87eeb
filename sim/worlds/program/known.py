"""Columns whose coefficients are known, and what becomes of a program's shape without them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.linalg import null_space

from sim.core.arrays import Vector
from sim.core.errors import InputError, did_you_mean
from sim.geometry.blind_spots import BlindSpots
from sim.sets.columns import Coordinates
from sim.sets.linear import Model

TOTAL = "known"  # The name of the coordinate that sums the known part of the objective.


def coordinates_of(model: Model, known: Any) -> Coordinates:
    """A column that is only named has the coefficient that the model gives it."""
    places = {name: index for index, name in enumerate(model.columns)}
    coefficients, is_learned = np.zeros(len(places)), np.ones(len(places), np.bool_)
    for name in known:
        if name not in places:
            raise InputError(f"`known`: the program has no column '{name}'. {did_you_mean(name, places)}")
        coefficients[places[name]] = known[name] if isinstance(known, Mapping) else model.costs[places[name]]
        is_learned[places[name]] = False
    if not is_learned.any():
        raise InputError("`known` names every column, which leaves nothing to learn")
    if coefficients.any() and TOTAL in places and TOTAL not in known:
        raise InputError(f"'{TOTAL}' is the name of the known part of the objective; rename that column")
    return Coordinates(is_learned.nonzero()[0], coefficients)


def units_of(coordinates: Coordinates, column_units: Vector) -> Vector:
    """The total ranges about as far as its widest term, rounded to a power of two like the others."""
    units = column_units[coordinates.learned]
    if not coordinates.has_total:
        return units
    return np.append(units, 2.0 ** np.rint(np.log2(np.abs(coordinates.known * column_units).max())))


def still_hidden(flat: BlindSpots, coordinates: Coordinates, column_units: Vector) -> BlindSpots:
    """Of the flat directions over all columns, those whose part on the helpers is a multiple of the known."""
    helpers, units = coordinates.helpers, units_of(coordinates, column_units)
    if not len(helpers):
        return flat
    if not flat.count:
        return BlindSpots(len(units))
    touches = abs(flat.basis[:, helpers]).sum(axis=1) > 0
    rows = sparse.hstack([flat.basis[:, coordinates.learned], np.zeros((flat.count, 1))], format="csr")
    on_helpers, on_coordinates = flat.basis[touches][:, helpers].toarray(), rows[touches]
    if coordinates.has_total:
        on_helpers = np.vstack([on_helpers, -(coordinates.known * column_units)[helpers] / units[-1]])
        on_coordinates = sparse.vstack([on_coordinates, sparse.eye_array(1, len(units), k=len(units) - 1)])
    mixed = sparse.csr_array(null_space(on_helpers.T, rcond=1e-9).T) @ on_coordinates
    return BlindSpots(len(units), sparse.vstack([rows[~touches], mixed], format="csr")[:, : len(units)])
