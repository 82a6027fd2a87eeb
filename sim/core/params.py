"""The base of every group of scenario keys, and the value types that they share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from sim.core import limits
from sim.core.errors import did_you_mean
from sim.core.files import parts_of

Place = tuple[str | int, ...]


def complaint(place: Place, message: str) -> ValidationError:
    """An error for a validator to raise about a key below the one that it checks."""
    error = PydanticCustomError("complaint", "{message}", {"message": message})
    return ValidationError.from_exception_data("", [{"type": error, "loc": place, "input": None}])


_LIMITS = {"greater_than": "above", "greater_than_equal": "at least", "less_than_equal": "at most"}


def problems(error: ValidationError) -> list[tuple[Place, str]]:
    """Each thing that pydantic found wrong, as a place and a plain sentence."""
    found = []
    for detail in error.errors():
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "missing":
            message = "this key is required"
        elif detail["type"] == "model_type":
            message = "expected keys and their values, such as {key: value}"
        elif detail["type"] in _LIMITS:
            (limit,) = detail["ctx"].values()
            message = f"must be {_LIMITS[detail['type']]} {limit:g} (got {detail['input']!r:.60})"
        elif detail["type"] != "complaint" and isinstance(detail["input"], str | int | float):
            message += f" (got {detail['input']!r:.60})"
        found.append((detail["loc"], message))
    return found


def in_one_line(error: ValidationError) -> str:
    """The problems with a function's arguments, each after its dotted key."""
    return "; ".join(f"{'.'.join(map(str, place))}: {message}" for place, message in problems(error))


class Params(BaseModel):
    """A group of keys. The docstring under a field is its entry in the schema and the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in keys:
                    raise complaint((str(key),), f"unknown key '{key}'. {did_you_mean(key, keys)}")
        return given


class Range(Params):
    """A value drawn afresh each time."""

    uniform: tuple[float, float]
    """The least and the most."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.uniform[0] > self.uniform[1]:
            raise complaint(("uniform",), "give the lower value first")
        return self


def one_of(choose: Callable[[Any], Any], forms: Any) -> PlainValidator:
    """Check a value of several forms against the one that `choose` picks, to give one clear error."""
    adapters: dict[Any, TypeAdapter[Any]] = {}

    def validate(value: Any, info: ValidationInfo) -> Any:
        form = choose(value)
        if form not in adapters:
            adapters[form] = TypeAdapter(form)
        return adapters[form].validate_python(value, context=info.context)

    return PlainValidator(validate, json_schema_input_type=forms)


def _as_typed(value: Any) -> Any:
    """Numbers read from YAML remember their text, so that a name such as 010 survives."""
    if isinstance(value, bool):
        return str(value).lower()
    return getattr(value, "text", str(value)) if isinstance(value, int | float) else value


def locate(name: Any, info: ValidationInfo) -> Path:
    """The existing file that a scenario means by `name`. The context's `locate` knows the folder."""
    if not isinstance(name, str | Path):
        raise complaint((), "expected the name of a file")
    path = info.context["locate"](name) if info.context else Path(name).expanduser().absolute()
    if path.is_dir() and not parts_of(path):
        raise complaint((), f"{path} is a folder, with no Parquet files in it")
    if not path.is_file() and not path.is_dir():
        raise complaint((), f"there is no file {path}")
    return path


Name = Annotated[str, BeforeValidator(_as_typed), Field(min_length=1)]
InputFile = Annotated[Path, PlainValidator(locate, json_schema_input_type=str)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Chance = Annotated[float, Field(ge=0, le=1)]
Dimension = Annotated[int, Field(ge=1, le=limits.DIMENSION)]
