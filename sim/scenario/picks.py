"""The entries of a scenario that name a kind: its world, behaviours, learners and operator."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, PlainValidator, ValidationError, ValidationInfo, model_validator

from sim.behaviours.base import BEHAVIOURS
from sim.core import plugins
from sim.core.code import is_library
from sim.core.errors import InputError, did_you_mean
from sim.core.kinds import Registry
from sim.core.params import Name, NonNegative, Params, Positive, complaint, locate, problems
from sim.geometry.domains import AnyDomain
from sim.learners.base import LEARNERS
from sim.operators.base import OPERATORS
from sim.worlds.base import WORLDS

MOST_LEARNERS = 200


def check_keys(model: type[Params], given: Any, context: Any, also: tuple[str, ...] = ()) -> Params:
    """Validate a kind's own keys, which stand beside the keys in `also`."""
    known = [field.alias or name for name, field in model.model_fields.items()]
    for key in given:
        if key not in known:
            raise complaint((str(key),), f"unknown key '{key}'. {did_you_mean(key, [*known, *also])}")
    return model.model_validate(given, context=context)


class Pick(Params):
    """A kind with its keys. Those of a user's own kind stay a dict until a run loads its code."""

    registry: ClassVar[Registry[Any]]

    kind: Annotated[str | type, PlainValidator(lambda kind: kind, json_schema_input_type=str)]
    """A built-in or installed kind, or `file.py:Class`."""
    params: Any = None

    @model_validator(mode="wrap")
    @classmethod
    def _sort_keys(cls, given: Any, handler: Any, info: ValidationInfo) -> Any:
        keys = dict(given) if isinstance(given, Mapping) else {"kind": given}
        kind = keys.get("kind")
        if not isinstance(kind, str | type):
            kinds = ", ".join(cls.registry.built_in)
            hint = ". Give a class itself, not an instance" if not is_library(type(kind).__module__) else ""
            raise complaint((), f"name the {cls.registry.noun}'s `kind`: {kinds}, or file.py:Class{hint}")
        kind = keys["kind"] = cls.registry.name_of(kind) or kind
        common = tuple(name for name in cls.model_fields if name != "params")
        own: Any = {key: keys.pop(key) for key in list(keys) if key not in common}
        try:
            cls.registry.require(kind)
        except InputError as error:
            raise complaint(("kind",), str(error)) from None
        if kind in cls.registry.built_in:
            own = check_keys(cls.registry[kind].Params, own, info.context, common)
        elif isinstance(kind, str) and plugins.is_file_kind(kind):
            file, _, class_name = kind.rpartition(":")
            keys["kind"] = f"{locate(type(kind)(file), info)}:{class_name}"  # The type tells the folder.
        return handler(keys | {"params": own})

    @property
    def short_kind(self) -> str:
        return self.kind.__name__ if isinstance(self.kind, type) else self.kind.rpartition(":")[2]

    def load(self, context: Any = None) -> tuple[Any, Params]:
        """The class and its checked keys. For a user's own kind, this runs their code."""
        kind = self.registry[self.kind]
        if isinstance(self.params, Params):
            return kind, self.params
        try:
            return kind, check_keys(kind.Params, self.params, context)
        except ValidationError as error:
            place, message = problems(error)[0]
            raise InputError(f"{'.'.join(map(str, place))}: {message}") from None


class WorldPick(Pick):
    registry = WORLDS


class BehaviourPick(Pick):
    registry = BEHAVIOURS


class OperatorPick(Pick):
    registry = OPERATORS

    uses: Name | None = None
    """The learner whose belief it reads: by default `bayes`, or the only one. `truth` is told c*."""


class LearnerPick(Pick):
    registry = LEARNERS

    name: Name | None = None
    """What results call it. By default its kind."""
    delay: Annotated[NonNegative, Field(le=1e15)] = 0
    """The simulated time before an observation reaches it."""
    average: bool = False
    """Recommend by the running mean, with weights ∝ t, of its unit estimates."""
    domain: AnyDomain | None = None
    """Θ: `ball`, `box` or `simplex`, or one of them with its keys. By default the world's."""
    diameter: Positive | None = None
    """K. By default the world's or, if it has none, the largest ‖g‖ so far."""
    anytime: bool = False
    """Keep the number of rounds from it."""
    prior: bool = True
    """Give it the world's prior."""
    pooled: bool = False
    """Have one learner watch all agents, and tell it who is choosing."""
    tune: Annotated[Any, PlainValidator(lambda tune: tune, json_schema_input_type=bool)] = None
    """Choose its keys from their usual values, on other seeds. Or give any key as `{tune: [0.1, 1]}`."""

    @model_validator(mode="wrap")
    @classmethod
    def _gather_values_to_try(cls, given: Any, handler: Any) -> Any:
        """They go into `tune`, by key. Until one is chosen, each such key has the first."""
        if not isinstance(given, Mapping):
            return handler(given)
        asked = given.get("tune")
        if not isinstance(asked, bool | Mapping | None):
            raise complaint(
                ("tune",), "expected true; list values on their key, as in step: {tune: [0.1, 1]}"
            )
        listed = {
            key: to["tune"] for key, to in given.items() if isinstance(to, Mapping) and {*to} == {"tune"}
        }
        if asked is True and listed:
            raise complaint(("tune",), "give either `tune: true` or the values to try, not both")
        grid = {**asked, **listed} if isinstance(asked, Mapping) else listed
        grid = {key: _values_to_try(key, tried) for key, tried in grid.items()}
        keys = {**given, **{key: tried[0] for key, tried in grid.items()}, "tune": grid or asked or None}
        for key, tried in grid.items():
            for value in tried[1:]:
                handler(keys | {key: value})
        return handler(keys)


def _values_to_try(key: str, tried: Any) -> list[Any]:
    if key in ("kind", "name", "tune"):
        raise complaint((key,), "this key cannot be tuned; list a learner for each value")
    if not isinstance(tried, list | tuple | range | np.ndarray) or not 0 < len(tried) < MOST_LEARNERS:
        raise complaint((key,), f"expected 1 to {MOST_LEARNERS - 1} values to try, as in {{tune: [0.1, 1]}}")
    return tried.tolist() if isinstance(tried, np.ndarray) else list(tried)
