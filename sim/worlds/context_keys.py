"""The key `context`, which every world takes unless it has its own."""

from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from sim.core.params import Dimension, Name, Params, complaint, one_of


def _differ(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise complaint((), "a feature is listed twice")
    return names


_Names = Annotated[list[Name], Field(min_length=1), AfterValidator(_differ)]


def _form_of_features(given: Any) -> Any:
    return _Names if isinstance(given, list | tuple) else Dimension


class Context(Params):
    """Features that are drawn for each round. Each weight is a constant plus a multiple of each."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "integer", "array"]})

    features: Annotated[Any, one_of(_form_of_features, int | list[str])]
    """How many, or their names. Each is uniform from −1 to 1, or from 0 to 1 where costs must be positive."""
    strength: Annotated[float, Field(gt=0, le=100)] = 0.5
    """Where the multiples are drawn at random: their typical size, relative to the constant."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_the_features(cls, given: Any) -> Any:
        return {"features": given} if isinstance(given, int | list | tuple) else given

    @property
    def names(self) -> list[str]:
        return numbered(self.features) if isinstance(self.features, int) else list(self.features)


def numbered(count: int) -> list[str]:
    return [f"z{index + 1}" for index in range(count)]
