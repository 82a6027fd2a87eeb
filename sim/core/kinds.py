"""Registries of the kinds of world, behaviour, learner and operator."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cached_property

from sim.core import plugins
from sim.core.code import signature
from sim.core.errors import InputError, did_you_mean
from sim.core.params import Params


class Registry[Base]:
    """Every file in a package may register a kind, so there is no list to keep."""

    def __init__(self, noun: str, base: type[Base], package: str) -> None:
        self.noun = noun
        self.base = base
        self._package = package
        self._kinds: dict[str, type[Base]] = {}
        self.adapt: Callable[[type], type] = lambda kind: kind  # May wrap a user's class in the base.

    def register[Kind: type](self, name: str) -> Callable[[Kind], Kind]:
        def add(kind: Kind) -> Kind:
            self._kinds[name] = kind
            return kind

        return add

    @cached_property
    def built_in(self) -> dict[str, type[Base]]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return dict(sorted(self._kinds.items()))

    def name_of(self, kind: str | type) -> str | None:
        """The name of a built-in kind that is given as its class, or in any letter case."""
        wanted = kind.lower() if isinstance(kind, str) else kind
        return next((name for name, each in self.built_in.items() if wanted in (name, each)), None)

    def require(self, name: str | type) -> None:
        """Check that a kind exists, without running anyone's code."""
        if isinstance(name, type) or name in self.built_in or plugins.is_file_kind(name):
            return
        installed = plugins.installed(self.noun)
        if name not in installed:
            raise InputError(
                f"unknown {self.noun} '{name}'. {did_you_mean(name, [*self.built_in, *installed])}"
            )

    def __getitem__(self, name: str | type) -> type[Base]:
        """The class for a built-in or installed kind, a user's class, or `file.py:Class`, which is run."""
        if name in self.built_in:
            return self.built_in[str(name)]
        if isinstance(name, type):
            kind = self.adapt(name)
        else:
            self.require(name)
            is_file = plugins.is_file_kind(name)
            kind = self.adapt(plugins.from_file(name) if is_file else plugins.from_package(name, self.noun))
        if not issubclass(kind, self.base):
            one = f"{'an' if self.noun[0] in 'aeiou' else 'a'} {self.noun}"
            raise InputError(f"{kind.__name__}: {one} must be a subclass of sim.{self.base.__name__}")
        self._require_constructor(kind)
        for group in ("Params", "Changes"):
            if hasattr(self.base, group) and not issubclass(getattr(kind, group), Params):
                parent = f"sim.{self.base.__name__}.{group}"
                raise InputError(f"{kind.__name__}: declare its keys in `class {group}({parent})`")
        return kind

    def _require_constructor(self, kind: type) -> None:
        try:
            signature(kind).bind(*signature(self.base).parameters)
        except TypeError:
            raise InputError(
                f"{kind.__name__}: set it up in `start(self)`, in place of `__init__`, "
                f"and declare its keys in `class Params(sim.{self.base.__name__}.Params)`"
            ) from None
