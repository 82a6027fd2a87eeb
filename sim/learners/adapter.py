"""Learners written with `predict` and `observe` alone, whether or not they subclass `Learner`."""

import inspect
from functools import cache
from typing import Any, ClassVar

from pydantic import create_model

from sim.core.arrays import Vector, as_vector, require_finite
from sim.core.code import signature
from sim.core.errors import InputError
from sim.learners.base import LEARNERS, Learner
from sim.sets.base import ActionSet

TOLD = ("dim", "domain", "diameter", "horizon", "seed", "prior")  # To a constructor that names them.
_PLAIN_TYPES = {name.__name__: name for name in (bool, int, float, str)}


class Adapter(Learner):
    """Shows a user's learner every round, and holds its latest prediction as the estimate."""

    every_round = True
    wrapped: ClassVar[type]
    told: ClassVar[tuple[str, ...] | None]  # None for a constructor like `Learner`'s own.

    def start(self) -> None:
        if self.told is None:
            self.inner = self.wrapped(self.setting, self.params)
        else:
            known = {name: getattr(self.setting, name) for name in self.told}
            defaults = signature(self.wrapped).parameters
            given = {
                name: value
                for name, value in known.items()
                if value is not None or defaults[name].default is inspect.Parameter.empty
            }
            self.inner = self.wrapped(
                **given, **{name: getattr(self.params, name) for name in self.params.model_fields_set}
            )
        self._ask()

    def meet(self, person: str | None) -> None:
        if getattr(type(self.inner), "meet", Learner.meet) is not Learner.meet:
            self.inner.meet(person)
            self._ask()

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        if type(self.inner).observe is not Learner.observe:
            given = offer.sets.original(offer.index) if type(offer) is ActionSet else offer
            self.inner.observe(given, action.copy())
        elif self.inner.every_round or gradient.any():  # Its own `predict` decided what a mistake is.
            self.inner.rounds, self.inner.diameter = self.rounds, self.diameter
            self.inner.learn(offer, action.copy(), gradient)
        self._ask()

    def _ask(self) -> None:
        what = "the learner's estimate"
        self.estimate = require_finite(as_vector(self.inner.predict(), self.dim, what), what).copy()


@cache
def adapted(kind: type) -> type:
    """The class itself if the engine can drive it, or else an `Adapter` for it."""
    methods = {name: getattr(kind, name, None) for name in ("predict", "observe")}
    if issubclass(kind, Learner) and all(found is getattr(Learner, name) for name, found in methods.items()):
        return kind
    if not all(methods.values()):
        raise InputError(
            f"{kind.__name__}: a learner needs the methods predict() and observe(offer, action), "
            "or must be a subclass of sim.Learner"
        )
    arguments = signature(kind).parameters
    members: dict[str, Any] = {"wrapped": kind, "__module__": kind.__module__, "__doc__": kind.__doc__}
    members |= {
        name: getattr(kind, name) for name in ("domains", "default_domain", "only_dim") if hasattr(kind, name)
    }
    if issubclass(kind, Learner) and "dim" not in arguments:
        members |= {"told": None, "Params": kind.Params}
    else:
        members |= {"told": tuple(name for name in TOLD if name in arguments), "Params": _keys(kind)}
    return type(kind.__name__, (Adapter,), members | {"__qualname__": f"{kind.__qualname__}.Adapter"})


def _keys(kind: type) -> type:
    """The constructor's other arguments, as the learner's keys in a scenario."""
    fields: dict[str, Any] = {
        name: (
            _PLAIN_TYPES.get(getattr(argument.annotation, "__name__", argument.annotation), Any),
            ... if argument.default is argument.empty else argument.default,
        )
        for name, argument in signature(kind).parameters.items()
        if name not in TOLD and argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
    }
    return create_model(f"{kind.__name__}Keys", __base__=Learner.Params, __module__=kind.__module__, **fields)


LEARNERS.adapt = adapted
