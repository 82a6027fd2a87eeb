"""The keys of a fit: those of its log, and a few of its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from sim.core.errors import InputError
from sim.core.params import Dimension, Params, complaint, in_one_line
from sim.data.logs.keys import LogKeys
from sim.worlds.program.keys import ProgramKeys

Errors = Literal["auto", "logit", "weights", "people", "random", "elements", "none"]


def checked[Keys: Params](kind: type[Keys], given: dict[str, Any]) -> Keys:
    try:
        return kind.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise InputError(in_one_line(error)) from None


class Estimation(Params):
    errors: Errors = "auto"
    """How the choosers err. By default that is found from the log."""
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of the log on which to score a fit of the rest."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Decides what is held out, and the online learners' ties. No weight depends on it."""


def _program(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {key: value for key, value in given.items() if (key, value) != ("kind", "program")}
    return {"file": given} if isinstance(given, str | Path) else given


class OracleKeys(LogKeys):
    """Of (set, action) pairs, or of a table of plans for a program."""

    program: Annotated[ProgramKeys | None, BeforeValidator(_program)] = None
    """An MPS or LP file, or the keys of the `program` world."""
    dim: Dimension | None = None
    """The length of an action. By default that of the first."""
    positive: bool = False
    """Whether the oracle takes only objectives with no negative weight."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        is_table = self.file or self.table is not None
        shared = ("file", "table", "person", "weight", "time", "where", "skip_invalid") if is_table else ()
        for key in sorted(self.model_fields_set & LogKeys.model_fields.keys() - {"relative_to", *shared}):
            raise complaint((key,), f"`{key}` does not apply to {'plans' if is_table else 'pairs'}")
        if self.program and self.program.known:
            raise complaint(
                ("program", "known"), "a fit finds every column's weight; use `relative_to` for a scale"
            )
        return self
