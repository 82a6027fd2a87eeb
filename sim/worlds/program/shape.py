"""What a program's feasible sets are like, before any is offered: their widths and flat directions."""

import numpy as np
from scipy import sparse

from sim.core.arrays import Flags, Matrix, Sparse, Vector
from sim.geometry.blind_spots import BlindSpots
from sim.sets.linear import highs_for, outcome

MOST_MEASURED_COLUMNS = 1000  # Each takes two linear programs. Larger models go by their declared bounds.


def column_units(matrix: Sparse, bounds: Matrix) -> Vector:
    """How far each column can range, as a power of two, so that dividing by it is exact."""
    rows, columns = matrix.shape
    ends = bounds[:, rows:].copy()
    if columns <= MOST_MEASURED_COLUMNS:
        highs = highs_for(matrix, bounds)
        for column in range(columns):
            for side, cost in enumerate((-1.0, 1.0)):
                highs.changeColCost(column, cost)
                if outcome(highs) == "Optimal":
                    ends[side, column] = cost * highs.getObjectiveValue()
            highs.changeColCost(column, 0.0)
    widths = ends[1] - ends[0]
    known = (widths > 1e-7) & (widths < np.inf)
    return 2.0 ** np.rint(np.log2(np.where(known, widths, np.median(widths[known]) if known.any() else 1.0)))


def flat_directions(matrix: Sparse, bounds: Matrix, pinned: Flags, units: Vector) -> BlindSpots:
    """The span of the constraints that are tight at every point of every round.

    `bounds` are the widest of any round, and `pinned` flags those that are equations in each.
    """
    constraints = sparse.vstack([matrix, sparse.eye_array(len(units))], format="csr")
    tight = constraints[pinned | _always_tight(constraints, bounds)] @ sparse.diags_array(units)
    tight = sparse.diags_array(1 / np.maximum(abs(tight).sum(axis=1), 1e-300)) @ tight
    return BlindSpots(len(units), tight.tocsr()[_independent(tight)] if tight.nnz else None)


def _always_tight(constraints: Sparse, bounds: Matrix) -> Flags:
    """One program finds every implied equation (Freund, Roundy and Todd, 1985).

    With the constraints as Gx ≤ h, it maximizes Σy over Gx + y ≤ th, 0 ≤ y ≤ 1 and t ≥ 1. Then y is 1
    wherever some point leaves slack, and 0 elsewhere.
    """
    sides, owners = np.isfinite(bounds).nonzero()
    signs, count, dim = 2.0 * sides - 1, len(owners), constraints.shape[1]
    homogeneous = sparse.hstack([constraints[owners], -bounds[sides, owners][:, None]])
    matrix = sparse.hstack([sparse.diags_array(signs) @ homogeneous, sparse.eye_array(count)])
    limits = np.array([(-np.inf, 0), (-np.inf, np.inf), (1, np.inf), (0, 1)]).repeat(
        [count, dim, 1, count], axis=0
    )
    highs = highs_for(matrix, limits.T.copy())
    highs.setOptionValue("presolve", "on")
    highs.setOptionValue("solver", "ipm")  # The simplex method would pivot once for each constraint.
    highs.changeColsCost(count, np.arange(count, dtype=np.int32) + dim + 1, np.ones(count))
    tight = np.zeros(bounds.shape[1], np.bool_)
    if outcome(highs) == "Optimal":
        tight[owners[np.array(highs.getSolution().col_value[dim + 1 :]) < 0.5]] = True
    return tight


def _independent(rows: Sparse) -> Flags:
    """Rows that span the rest: those that the simplex method pivots on to meet generic values."""
    count, dim = rows.shape
    values = rows @ np.random.default_rng(0).standard_normal(dim)
    highs = highs_for(rows, np.array([[*values, *[-np.inf] * dim], [*values, *[np.inf] * dim]]))
    outcome(highs)
    return np.array([status.name != "kBasic" for status in highs.getBasis().row_status[:count]])
