"""The contract suite: what the engine relies on in any learner, behaviour, world or operator."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from sim.behaviours.base import BEHAVIOURS
from sim.checks import behaviours, learners, operators, worlds
from sim.checks.base import ExemptError
from sim.core import plugins
from sim.core.errors import InputError, did_you_mean
from sim.core.kinds import Registry
from sim.core.params import problems
from sim.learners.base import LEARNERS
from sim.operators.base import OPERATORS
from sim.worlds.base import WORLDS

_CONTRACTS: dict[Registry[Any], tuple[Any, Any]] = {
    LEARNERS: (learners.Subject, learners.CLAUSES),
    BEHAVIOURS: (behaviours.BehaviourSubject, behaviours.CLAUSES),
    WORLDS: (worlds.WorldSubject, worlds.CLAUSES),
    OPERATORS: (operators.OperatorSubject, operators.CLAUSES),
}


@dataclass(frozen=True)
class Finding:
    promise: str
    verdict: Literal["ok", "FAIL", "skip"]
    detail: str = ""


class Contract:
    """The suite for a kind: a class, `file.py:Class`, or a built-in or installed name. Runs its code."""

    def __init__(self, kind: str | type, keys: Mapping[str, Any] | None = None) -> None:
        registry, found = _identify(kind)
        self.noun = registry.noun
        keys = dict(keys or {})
        where = [str(keys.pop("scenario"))] if registry is OPERATORS and "scenario" in keys else []
        try:
            params = found.Params.model_validate(keys)
        except ValidationError as error:
            details = "; ".join(": ".join([*map(str, place), message]) for place, message in problems(error))
            raise InputError(f"{found.__name__}: {details}. Give its keys with --set KEY=VALUE") from None
        subject, clauses = _CONTRACTS[registry]
        self.subject = subject(found, params, *where)
        self.clauses: tuple[Callable[[Any], None], ...] = clauses

    def findings(self) -> Iterator[Finding]:
        """One for each clause. Where the same cause breaks several, only the first tells it."""
        causes = set()
        for clause in self.clauses:
            promise = clause.__doc__ or clause.__name__
            try:
                with np.errstate(all="ignore"):  # What matters is whether NaN reaches a result.
                    clause(self.subject)
            except ExemptError as reason:
                yield Finding(promise, "skip", str(reason))
            except Exception as error:
                root: BaseException = error
                while root.__cause__:
                    root = root.__cause__
                told = plugins.cause_of(root) in causes
                causes.add(plugins.cause_of(root))
                yield Finding(promise, "FAIL", "as above" if told else plugins.cause_of(error))
            else:
                yield Finding(promise, "ok")


def _identify(kind: str | type) -> tuple[Registry[Any], Any]:
    if isinstance(kind, str) and not plugins.is_file_kind(kind):
        names = {
            name: each for each in _CONTRACTS for name in (*plugins.installed(each.noun), *each.built_in)
        }
        if kind.endswith(".py"):
            raise InputError(f"name the class too, as in {kind}:MyClass")
        if kind not in names:
            raise InputError(
                f"'{kind}' is neither FILE.py:CLASS nor a known kind. {did_you_mean(kind, names)}"
            )
        return names[kind], names[kind][kind]
    found = plugins.from_file(kind) if isinstance(kind, str) else kind
    for registry in _CONTRACTS:
        if issubclass(found, registry.base):
            return registry, registry[found]
    if any(hasattr(found, method) for method in ("predict", "observe")):
        return LEARNERS, LEARNERS[found]
    raise InputError(
        f"{found.__name__} must be a subclass of sim.Learner, sim.Behaviour, sim.World or sim.Operator, "
        "or have the methods predict() and observe(offer, action). "
        "To check an oracle, offer it from a world"
    )
