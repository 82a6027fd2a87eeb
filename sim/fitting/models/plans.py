"""A log of plans for a linear or mixed-integer program."""

from typing import Any

import numpy as np
from scipy import sparse

from sim.core.arrays import Matrix
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample
from sim.data.logs.situations import Situations
from sim.fitting.keys import OracleKeys, checked
from sim.fitting.models.oracles import OracleModel, rounding_of
from sim.sets.base import ActionSets
from sim.sets.linear import Model, Solver
from sim.sets.programs import Programs

TOLERANCE = 1e-6  # As a solver has.


class PlansModel(OracleModel):
    form, is_replayable = "plans", False
    noun, meaning = "plan", "profits or, where the program minimizes, costs"

    def __init__(self, keys: OracleKeys, sample: Sample, program: Model) -> None:
        super().__init__(keys, sample)
        self.program, self.names, self.factors = program, program.columns, 1.0 if program.maximize else -1.0
        self.positive = keys.positive or bool(keys.program and keys.program.positive)
        self.keys = keys.model_copy(update={"positive": self.positive})

    def of(self, sample: Sample) -> PlansModel:
        return PlansModel(self.keys, sample, self.program)

    def setting(self) -> Any:
        """The program. JSON has no infinity, so bounds are text."""
        program, entries = self.program, self.program.matrix.tocoo()
        return {
            "entries": [each.tolist() for each in (entries.data, entries.row, entries.col)],
            "bounds": program.bounds.astype(str).tolist(),
            "integer": program.integer.tolist(),
        } | {key: getattr(program, key) for key in ("maximize", "rows", "columns")}

    @classmethod
    def restored(cls, keys: dict[str, Any], sample: Sample, setting: Any) -> PlansModel:
        data, *cells = setting["entries"]
        rows, columns = setting["rows"], setting["columns"]
        matrix = sparse.csc_array((data, cells), (len(rows), len(columns)))
        bounds, integer = np.array(setting["bounds"], float), np.array(setting["integer"], np.bool_)
        program = Model(matrix, bounds, integer, np.zeros(len(columns)), setting["maximize"], rows, columns)
        return cls(checked(OracleKeys, keys), sample, program)

    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        return read_plans(situations, self.program, observed)

    def offers(self, sample: Sample) -> tuple[ActionSets, Matrix]:
        values, dim = sample.values.to_numpy(), len(self.names)
        bounds = np.ascontiguousarray(values[:, dim:].reshape(len(values), 2, -1))
        return Programs(Solver(self.program), bounds, np.ones(dim)), self.factors * values[:, :dim] + 0.0


def read_plans(situations: Situations, program: Model, observed: bool = True) -> Sample:
    """A column for each of the program's, and one for each right-hand side or upper bound that changes.

    A row of the sample has the plan, the lower bounds and the upper ones.
    """
    table, rows = situations.table, len(program.rows)
    bounds = np.tile(program.bounds, (len(table), 1, 1))
    for place, name in enumerate([*program.rows, *(f"{column}.upper" for column in program.columns)]):
        if table.first_of(name):
            lower, upper = program.bounds[:, place]
            side = situations.numbers(name)
            if place >= rows:
                bounds[:, 1, place] = side
            else:  # A row with two sides keeps its width.
                bounds[:, :, place] += (side - (lower if upper == np.inf else upper))[:, None]
    plans = np.zeros((len(table), len(program.columns)))
    if observed:
        plans = np.column_stack([situations.numbers(name) for name in program.columns])
        levels = np.hstack([plans @ program.matrix.T, plans])
        doubts = rounding_of(plans) + TOLERANCE * (1 + np.abs(plans))
        slack = np.hstack([doubts @ abs(program.matrix.T), doubts])
        broken = np.maximum(bounds[:, 0] - levels, levels - bounds[:, 1]) > slack
        names = [*program.rows, *program.columns]
        situations.reject(
            np.flatnonzero(broken.any(axis=1)),
            None,
            lambda row: f"this plan breaks the bounds of '{names[broken[row].argmax()]}'",
        )
    values = np.hstack([plans, bounds.reshape(len(table), -1)])
    return situations.sample(
        situations.of_row, {"line": table.lines}, {str(i): each for i, each in enumerate(values.T)}
    )
