"""Linear and mixed-integer models, and their solver, HiGHS."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
lazy import highspy

from sim.core import stopping
from sim.core.arrays import Flags, Matrix, Sparse, Vector
from sim.core.errors import RunError

_OPTIONS = {
    "output_flag": False,
    "dual_feasibility_tolerance": 1e-9,
    "mip_feasibility_tolerance": 1e-8,
    "mip_rel_gap": 0.0,  # An oracle must be exact.
    "mip_abs_gap": 0.0,
    # These find good points early. On models small enough to solve each round, they only delay the proof.
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_find_analytic_centre": False,
}
_QUICK_ENTRIES = 50_000  # A linear program with fewer ends before anyone could want to stop it.
_COARSENESS = 16  # Objectives that agree to one part in this many start from the same basis.
_UNSEEN = 1e-9  # HiGHS drops a coefficient this small.
_DUST = 1e-11  # A value this small beside the largest one is a rounding error of zero.


@dataclass(frozen=True)
class Model:
    """Optimize ⟨costs, x⟩ with the values of the rows, matrix·x, and then of x itself within `bounds`."""

    matrix: Sparse
    bounds: (
        Matrix  # The lower bounds and the upper ones: two rows, over the model's rows and then its columns.
    )
    integer: Flags
    costs: Vector
    maximize: bool
    rows: list[str]
    columns: list[str]


class UnboundedError(RunError):
    def __init__(self, column: str | None) -> None:
        how = f": {column} can grow without end" if column else ""
        super().__init__(
            f"the program is unbounded for this objective{how}. "
            "Set `world.cap`, which bounds every column that has no bound of its own"
        )


def row_scales(matrix: Sparse) -> Vector:
    """A power of two for each row, to lift its coefficients clear of those that HiGHS takes for zero.

    It is 1 for a row in everyday units. A coefficient that is dust beside the others is not lifted.
    """
    entries = matrix.tocoo()
    sizes, largest, smallest = np.abs(entries.data), np.zeros(matrix.shape[0]), np.ones(matrix.shape[0])
    np.maximum.at(largest, entries.row, sizes)
    real = sizes > 1e-13 * largest[entries.row]
    np.minimum.at(smallest, entries.row[real], sizes[real])
    lift = np.maximum(10 * _UNSEEN / smallest, np.where(largest > 0, 1e-2 / largest.clip(1e-100), 1))
    return 2.0 ** np.ceil(np.log2(lift.clip(1, 1e100)))


def highs_for(matrix: Sparse, bounds: Matrix, integer: Flags | None = None) -> Any:
    """A solver that maximizes over a model. Without `integer`, it runs the simplex method alone."""
    highs: Any = highspy.Highs()
    scales = row_scales(matrix)
    (rows, columns), matrix = matrix.shape, matrix.multiply(scales[:, None]).tocsc()
    whole = np.zeros(columns, np.int32) if integer is None else integer.astype(np.int32)
    for option, value in (_OPTIONS | {"presolve": "on" if whole.any() else "off"}).items():
        highs.setOptionValue(option, value)
    layout = (int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMaximize), 0.0)
    sides = bounds[:, :rows] * scales
    status = highs.passModel(
        columns, rows, matrix.nnz, *layout, np.zeros(columns), *bounds[:, rows:], *sides,
        matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data, whole,
    )  # fmt: skip
    if status == highspy.HighsStatus.kError:
        raise RunError("HiGHS refuses the model; its coefficients must be below 1e15 in size")
    if whole.any() or matrix.nnz > _QUICK_ENTRIES:
        for poll in (highs.cbMipInterrupt, highs.cbIpmInterrupt, highs.cbSimplexInterrupt):
            poll.subscribe(lambda event: event.interrupt(stopping.is_asked()))
    return highs


def outcome(highs: Any) -> str:
    """Solve, and give HiGHS's name for what it found, such as Optimal."""
    with stopping.polled() if highs.cbMipInterrupt.callbacks else nullcontext():
        highs.run()
    return str(highs.getModelStatus().name[1:])


class Solver:
    """Maximizes over a model whose bounds change from call to call.

    Where vertices tie, the simplex method's answer depends on where it starts. Starting from the last
    call's basis would let one learner's questions change another's answers, and favour the agent's choice.
    So a call starts from the optimal basis of the unchanged model for a rounded copy of its own objective,
    and its answer depends on nothing but its arguments.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.is_integer = bool(model.integer.any())
        self._highs = highs_for(model.matrix, model.bounds, model.integer)
        self._rows, self._columns = (np.arange(count, dtype=np.int32) for count in model.matrix.shape)
        self._scales = row_scales(model.matrix)
        scaled = abs(model.matrix).multiply(self._scales[:, None]).tocsr()
        self._kept, self._dropped = scaled, scaled - scaled.multiply(scaled > _UNSEEN)
        self._entries: Vector | None = None  # Those that HiGHS holds in place of the matrix's own.
        self._basis = lru_cache(maxsize=max(16, 2**22 // (model.bounds.shape[1] + 512)))(self._find_basis)

    def maximize(
        self, objective: Vector, bounds: Matrix, scales: Vector, entries: Vector | None = None
    ) -> Vector | None:
        """The best x for the costs objective/scales, or None if there is no feasible one.

        Any `entries` take the place of the matrix's `data`, which is by columns.
        """
        direction = objective / (np.abs(objective).max() or 1.0)
        basis = None
        if not self.is_integer:
            basis = self._basis((np.rint(_COARSENESS * direction) / scales + 0.0).tobytes())
        self._hold(entries)
        found = self._run(direction / scales, bounds, basis)
        if basis is not None and found not in ("Optimal", "Infeasible", "Unbounded"):
            found = self._run(direction / scales, bounds, None)
        if found == "Optimal":
            return self._solution(bounds[:, len(self._rows) :])
        if found == "UnboundedOrInfeasible":
            found = "Unbounded" if self._run(0 * direction, bounds, None) == "Optimal" else "Infeasible"
        if found == "Unbounded":
            _, has_ray, ray = (None, False, []) if self.is_integer else self._highs.getPrimalRay()
            raise UnboundedError(f"'{self.model.columns[np.abs(ray).argmax()]}'" if has_ray else None)
        if found != "Infeasible":
            raise RunError(f"HiGHS could not solve the program; its status is {found}")
        return None

    def basic(self) -> Flags | None:
        """Which rows and columns are in the basis, if the last call ended at an optimal vertex."""
        if self._highs.getModelStatus().name != "kOptimal":
            return None
        basis = self._highs.getBasis()
        return np.array([status.name == "kBasic" for status in (*basis.row_status, *basis.col_status)])

    def _hold(self, entries: Vector | None) -> None:
        """The whole model is passed each time, so that HiGHS keeps no scaling from an earlier matrix."""
        if entries is not None or self._entries is not None:
            matrix, program, self._entries = self.model.matrix, self._highs.getLp(), entries
            program.a_matrix_.start_, program.a_matrix_.index_ = matrix.indptr, matrix.indices
            data = matrix.data if entries is None else entries
            program.a_matrix_.value_ = data * self._scales[matrix.indices]
            self._highs.passModel(program)

    def _find_basis(self, costs: bytes) -> Any:
        self._hold(None)
        found = self._run(np.frombuffer(costs), self.model.bounds, None)
        return self._highs.getBasis() if found == "Optimal" else None

    def _run(self, costs: Vector, bounds: Matrix, basis: Any) -> str:
        highs, rows, columns = self._highs, len(self._rows), len(self._columns)
        highs.clearSolver()
        highs.changeRowsBounds(rows, self._rows, *(bounds[:, :rows] * self._scales))
        highs.changeColsBounds(columns, self._columns, bounds[0, rows:], bounds[1, rows:])
        highs.changeColsCost(columns, self._columns, costs * (1e3 / (np.abs(costs).max() or 1.0)))
        if basis is not None:
            highs.setBasis(basis)
        return outcome(highs)

    def _solution(self, bounds: Matrix) -> Vector:
        """Without rounding dust, so that one vertex is the same action by whatever way it was reached."""
        values = np.array(self._highs.getSolution().col_value)
        if self.is_integer:
            values = np.where(self.model.integer, np.rint(values), values)
        sizes = np.abs(values)
        if self._dropped.nnz and (lost := self._dropped @ sizes > 1e-7 + 1e-9 * (self._kept @ sizes)).any():
            raise RunError(
                f"the coefficients of the row '{self.model.rows[lost.argmax()]}' differ too much in size "
                "to be solved. Give its columns other units"
            )
        values[sizes < min(_DUST * sizes.max(), 1e-7)] = 0.0
        return np.minimum(np.maximum(values, bounds[0]), bounds[1])
