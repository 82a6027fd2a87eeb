"""A user's code as it is in memory: telling one version from another, and sending it to a worker."""

import dis
import inspect
import pickle
import sys
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path, PurePath
from types import CodeType, FunctionType, LazyImportType, MappingProxyType, ModuleType
from typing import Any

from pydantic import BaseModel
lazy import cloudpickle

from sim.core.errors import InputError

_CACHED = type(cache(int))
_METHODS = (FunctionType, classmethod, staticmethod, property)


@cache
def is_library(module: str | None) -> bool:
    """Whether a module is installed, and so goes by its name. Any other is the user's own."""
    top = (module or "__main__").partition(".")[0]
    if top == "sim" or top in sys.stdlib_module_names:
        return True
    try:
        spec = None if top == "__main__" else find_spec(top)
    except ValueError:  # It was made in memory.
        return False
    if spec is None:
        return False
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    return (
        bool({"site-packages", "dist-packages"} & set(place.parts))
        or place.suffix in (".so", ".pyd")
        or any(distributions(name=top))
    )


def signature(function: Any) -> inspect.Signature:
    """A user's annotations may name types that only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def fingerprint(value: Any, package: str | None = None) -> str:
    """The same in every process, until the value changes or any code or data of the user's that it uses.

    Where code stands in its file or notebook does not count. `package` is read as if it were the user's.
    """
    try:
        return _Fingerprints(package).of(value)[:16]
    except RecursionError:
        name = getattr(value, "__name__", type(value).__name__)
        raise InputError(
            f"{name} uses data that is nested too deeply to record; build it in the class"
        ) from None


class _Fingerprints:
    def __init__(self, package: str | None) -> None:
        self.package = package
        self._seen: dict[int, tuple[str, Any]] = {}  # Holding a value keeps its id from being used again.

    def of(self, value: Any) -> str:
        if isinstance(value, LazyImportType):
            with suppress(ImportError):
                value = value.resolve()
        if type(value) in (type(None), bool, int, float, complex, str):
            return repr(value)
        if isinstance(value, bytes | bytearray):
            return sha256(value).hexdigest()
        if id(value) not in self._seen:
            self._seen[id(value)] = (
                f"cycle {getattr(value, '__name__', '') if callable(value) else ''}",
                value,
            )
            parts = [type(value).__name__, *map(self.of, self._parts(value))]
            self._seen[id(value)] = sha256(repr(parts).encode()).hexdigest(), value
        return self._seen[id(value)][0]

    def _is_own(self, module: str | None) -> bool:
        return not is_library(module) or str(module).partition(".")[0] == self.package

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, MappingProxyType):
            return [part for item in value.items() for part in item]
        if isinstance(value, set | frozenset):
            return sorted(map(self.of, value))
        if isinstance(value, ModuleType):
            return [value.__name__, self._is_own(value.__name__) and _members(value)]
        if isinstance(value, type | FunctionType):
            if not self._is_own(value.__module__) and "<" not in value.__qualname__:
                return [value.__module__, value.__qualname__]
            return _class_parts(value) if isinstance(value, type) else self._function_parts(value)
        if isinstance(value, CodeType):
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_varnames, value.co_exceptiontable
            return [value.co_code, value.co_consts, value.co_names, *shape]
        return _object_parts(value)

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It is empty.
                yield cell.cell_contents
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield function.__globals__.get(step.argval)
            elif step.opname == "IMPORT_NAME" and step.argval and self._is_own(step.argval):
                with suppress(ImportError):
                    yield import_module(step.argval)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _members(holder: Any) -> dict[str, Any]:
    """What its author wrote, without what Python and pydantic note there as it is used."""
    return {
        name: member
        for name, member in sorted(vars(holder).items())
        if isinstance(member, _METHODS) or not name.startswith(("__", "_abc_", "model_fields"))
        if not name.startswith("__annotate")
    }


def _class_parts(kind: type) -> list[Any]:
    fields = kind.model_fields if issubclass(kind, BaseModel) else {}
    keys = {name: (each.annotation, each.default, each.default_factory) for name, each in fields.items()}
    return [kind.__name__, kind.__bases__, _members(kind), keys]


def _object_parts(value: Any) -> list[Any]:
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, BaseModel):
        return [type(value), dict(value)]
    if hasattr(type(value), "to_csv"):
        return [value.to_csv()]
    if isinstance(value, classmethod | staticmethod) or (callable(value) and hasattr(value, "__wrapped__")):
        return [value.__wrapped__]  # Such as a function that is cached, or compiled by Numba.
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # A lock, an open file or the like.
        return [type(value)]
    if isinstance(recipe, str):
        return [recipe]
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if len(parts) > 2 and isinstance(parts[2], dict):
        lazy = {name for name in parts[2] if isinstance(getattr(type(value), str(name), 0), cached_property)}
        parts[2] = {name: item for name, item in parts[2].items() if name not in lazy}
    return parts


def _itself(value: Any) -> Any:
    return value


def _cached(function: Any, options: Any) -> Any:
    return lru_cache(**options)(function)


def packed(value: Any) -> bytes:
    """A pickle that holds the user's own code as it is here, and opens on any operating system."""

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, PurePath):
                return Path, (part.as_posix(),)
            if isinstance(part, LazyImportType):
                return _itself, (part.resolve(),)
            if isinstance(part, cached_property):  # Neither this nor the next can pickle itself.
                return cached_property, (part.func,), {"attrname": part.attrname}
            if isinstance(part, _CACHED) and not is_library(part.__module__):
                return _cached, (part.__wrapped__, part.cache_parameters())
            if isinstance(part, FunctionType) and part.__annotate__ and not is_library(part.__module__):
                # Cloudpickle would evaluate them, and they may name what only a type checker imports.
                registered.callback(setattr, part, "__annotate__", part.__annotate__)
                part.__annotations__ = get_annotations(part, format=Format.STRING)
            if isinstance(part, type | FunctionType | ModuleType):
                name = part.__name__ if isinstance(part, ModuleType) else part.__module__
                known = cloudpickle.list_registry_pickle_by_value()
                if name in sys.modules and name not in known and not is_library(name):
                    cloudpickle.register_pickle_by_value(sys.modules[name])
                    registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            return super().reducer_override(part)

    with ExitStack() as registered, BytesIO() as buffer:
        Packer(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
        return buffer.getvalue()
