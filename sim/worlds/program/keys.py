"""The keys of the `program` world."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator
lazy from scipy import sparse

from sim.core.params import Chance, InputFile, Name, Params, Range, complaint, one_of
from sim.sets.linear import Model

Number = Annotated[float, Field(gt=-1e15, lt=1e15, allow_inf_nan=False)]
Relation = Annotated[Literal["<=", ">=", "="], BeforeValidator(lambda given: "=" if given == "==" else given)]


def _listed(given: Any) -> Any:
    return given.tolist() if isinstance(given, np.ndarray) else given


def _one_or_each(form: Any) -> Any:
    """One value for all, or a list of them."""
    return one_of(
        lambda given: list[form] if isinstance(given, list | tuple | np.ndarray) else form, form | list[form]
    )


def _one_or_named(form: Any, named: Any) -> Any:
    """One value for all, or values by name."""
    return one_of(
        lambda given: dict[Name, named] if isinstance(given, Mapping) else form, form | dict[str, named]
    )


def _form_of_bound(given: Any) -> Any:
    return Literal["none"] if given == "none" else Number


def _no_bound(given: Any) -> Any:
    """Infinity however it is spelt, and null, are `none`."""
    return "none" if str(given).lower().lstrip("+-.") in ("none", "inf", "infinity") else given


Movement = Annotated[
    Any, one_of(lambda given: Range if isinstance(given, Mapping) else Chance, Chance | Range)
]
Movements = Annotated[Any, _one_or_named(Chance, Movement)]
Chances = Annotated[Any, _one_or_named(Chance, Chance)]
Known = Annotated[
    Any,
    one_of(
        lambda given: dict[Name, Number] if isinstance(given, Mapping) else list[Name],
        list[str] | dict[str, float],
    ),
]
Bound = Annotated[Any, one_of(_form_of_bound, Number | Literal["none"]), BeforeValidator(_no_bound)]


class Vary(Params):
    """What changes from round to round. Each key takes one number for all, or entries by name."""

    rhs: Movements = 0
    """The share by which a right-hand side moves either way, uniformly. By name, also {uniform: [a, b]}."""
    bounds: Movements = 0
    """The share by which a column's bounds move. By name, also {uniform: [a, b]} for its upper bound."""
    unavailable: Chances = 0
    """The chance that a column is held at zero."""
    matrix: Chances = 0
    """The share by which each coefficient moves either way, on its own. The names are those of rows."""


class ProgramKeys(Params):
    file: InputFile | None = None
    """An MPS or LP file. Its objective is the agents' unless they have their own."""
    sense: Literal["maximize", "minimize"] | None = None
    """Required with `matrix`. With `file`, it takes the place of the file's."""
    matrix: (
        Annotated[
            list[Annotated[list[Number], Field(min_length=1)]], BeforeValidator(_listed), Field(min_length=1)
        ]
        | None
    ) = None
    """The coefficients, one list for each row, in place of `file`."""
    relations: Annotated[Any, _one_or_each(Relation)] = "<="
    """One for all rows, or a list. Each is "<=", ">=" or "=", in quotes."""
    rhs: list[Number] | None = None
    """The right-hand side of each row."""
    objective: list[Number] | None = None
    """The profit or the cost of each column. By default each agent draws its own."""
    lower: Annotated[Any, _one_or_each(Bound)] = 0
    """The lower bound of every column, or a list. `none` is no bound."""
    upper: Annotated[Any, _one_or_each(Bound)] = "none"
    """The upper bound of every column, or a list. `none` is no bound."""
    integer: Annotated[Any, _one_or_each(bool)] = False
    """Whether the columns are whole numbers: one answer for all, or a list."""
    rows: list[Name] | None = None
    """The names of the rows. By default r1, r2, ..."""
    columns: list[Name] | None = None
    """The names of the columns. By default x1, x2, ..."""
    known: Known = Field(default=[])
    """Columns whose coefficients in the objective are not learned: their names, or coefficients by name."""
    vary: Vary = Field(default_factory=Vary)
    """What changes from round to round. By default nothing."""
    cap: Annotated[float, Field(gt=0, lt=1e15)] | None = None
    """Keep within ±cap every column that has no bound of its own, so that no estimate is unbounded."""
    positive: bool = False
    """Tell the learners that no coefficient of the objective is negative."""

    @model_validator(mode="after")
    def _is_one_model(self) -> Self:
        if self.file:
            for key in (
                "matrix",
                "rhs",
                "objective",
                "rows",
                "columns",
                "relations",
                "lower",
                "upper",
                "integer",
            ):
                if getattr(self, key) != ProgramKeys.model_fields[key].default:
                    raise complaint((key,), f"give `file` or `{key}`, not both")
            return self
        if self.matrix is None:
            raise complaint((), "give a model: `file` (MPS or LP), or `sense`, `matrix` and `rhs`")
        for key in ("sense", "rhs"):
            if getattr(self, key) is None:
                raise complaint((key,), "this key is required with `matrix`")
        rows, columns = len(self.matrix), len(self.matrix[0])
        for index, row in enumerate(self.matrix):
            if len(row) != columns:
                raise complaint(
                    ("matrix", index), f"this row has {len(row)} numbers, and the first {columns}"
                )
        for keys, count, noun in (
            (("rhs", "relations", "rows"), rows, "rows"),
            (("objective", "lower", "upper", "integer", "columns"), columns, "columns"),
        ):
            for key in keys:
                if isinstance(given := getattr(self, key), list) and len(given) != count:
                    raise complaint((key,), f"the matrix has {count} {noun}, but this list has {len(given)}")
            for name, times in Counter(getattr(self, noun) or []).most_common(1):
                if times > 1:
                    raise complaint((noun,), f"two {noun} are called '{name}'")
        return self

    def written_model(self) -> Model:
        """The model that `matrix` and the keys beside it give."""
        matrix = sparse.csc_array(np.array(self.matrix, float))
        rows, columns = matrix.shape
        relations, rhs = np.full(rows, self.relations), np.array(self.rhs, float)

        def each(given: Any, absent: float) -> list[float]:
            listed = given if isinstance(given, list) else [given] * columns
            return [absent if bound == "none" else bound for bound in listed]

        return Model(
            matrix=matrix,
            bounds=np.array(
                [
                    [*np.where(relations == "<=", -np.inf, rhs), *each(self.lower, -np.inf)],
                    [*np.where(relations == ">=", np.inf, rhs), *each(self.upper, np.inf)],
                ]
            ),
            integer=np.full(columns, self.integer),
            costs=np.array(self.objective or [0.0] * columns),
            maximize=self.sense == "maximize",
            rows=self.rows or [f"r{index + 1}" for index in range(rows)],
            columns=self.columns or [f"x{index + 1}" for index in range(columns)],
        )


class ProgramChanges(Params):
    rhs: dict[Name, Number] = Field(default={})
    """New right-hand sides, by the name of the row. Those that vary go on varying around the new value."""
    upper: dict[Name, Number] = Field(default={})
    """New upper bounds, by the name of the column."""
    unavailable: Chances | None = None
    """The new chance that a column is held at zero: one for all, or by name."""
