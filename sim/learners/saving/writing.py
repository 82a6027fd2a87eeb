"""Turning a learner into JSON and arrays, and writing them."""

import json
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from sim.core.errors import InputError, RunError
from sim.core.files import replacing
from sim.core.state import BY_KIND, Declaration

FORMAT = "oilo-learner"
VERSION = 2

COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_OPAQUE = ("builtins", "functools", "numba", "numpy", "scipy", "sim")  # Ours must be declared.


def save_learner(learner: object, path: str | Path) -> None:
    """Write the file whole or not at all: an earlier one stays until the new one is on the disk."""
    writer = Writer()
    state = {"format": FORMAT, "version": VERSION, "learner": writer.encode(learner, "learner")}
    arrays: dict[str, Any] = {str(number): array for number, (_, array) in enumerate(writer.arrays)}
    try:
        with replacing(Path(path)) as file:
            np.savez(file, state=np.frombuffer(json.dumps(state).encode(), np.uint8), **arrays)
    except RunError as error:
        cause = getattr(error.__cause__, "strerror", error)
        raise InputError(f"{path}: cannot save the learner: {cause}") from None


def _attributes(value: Any) -> dict[str, Any] | None:
    """The whole state of a plain object, or None if part of it is hidden, as in a function or a C type."""
    if isinstance(value, BaseModel):
        return dict(value)
    library = type(value).__module__.partition(".")[0] in _OPAQUE
    if library or type(value).__new__ is not object.__new__:
        return None
    state: Any = object.__getstate__(value)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}


class Writer:
    """Turns a value into JSON and arrays. What is shared, in whole or as a view, stays shared."""

    def __init__(self, strict: bool = True) -> None:
        self.strict = strict  # Whether to refuse what cannot be saved, or pass over it.
        self.arrays: list[tuple[str, np.ndarray]] = []  # Each with the path of attributes to it.
        self._seen: dict[int, tuple[int, Any]] = {}  # Holding a value keeps its id from being used again.

    def encode(self, value: Any, path: str) -> Any:
        if isinstance(value, np.number | np.bool_):
            return {"scalar": value.dtype.name, "value": value.item()}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if id(value) in self._seen:
            return {"same": self._seen[id(value)][0]}
        self._seen[id(value)] = (number := len(self._seen), value)
        return {"id": number} | self._describe(value, path)

    def _describe(self, value: Any, path: str) -> dict[str, Any]:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return self._array(value, path)
        if type(value) is dict:
            return {
                "dict": [
                    [self.encode(key, path), self.encode(item, f"{path}[{key!r}]")]
                    for key, item in value.items()
                ]
            }
        if type(value) in BY_KIND:
            return self._declared(value, BY_KIND[type(value)], path)
        named_tuple = isinstance(value, tuple) and hasattr(value, "_fields")
        if named_tuple or type(value) in COLLECTIONS.values():
            items = [self.encode(item, f"{path}[{index}]") for index, item in enumerate(value)]
            if named_tuple:
                return {"class": type(value).__qualname__, "items": items}
            extra = {"maxlen": value.maxlen} if isinstance(value, deque) else {}
            return {"collection": type(value).__name__, "items": items} | extra
        if isinstance(value, np.random.Generator):
            return {"generator": self.encode(value.bit_generator.state, path)}
        if (attributes := _attributes(value)) is None:
            if not self.strict:
                return {}
            raise InputError(
                f"cannot save {path}, which is of type {type(value).__name__}; keep the state in numbers, "
                "text, arrays, lists, dicts, NumPy generators and plain objects"
            )
        encoded = {name: self.encode(item, f"{path}.{name}") for name, item in attributes.items()}
        return {"class": type(value).__qualname__, "attributes": encoded}

    def _declared(self, value: Any, declaration: Declaration, path: str) -> dict[str, Any]:
        state = {name: getattr(value, name) for name in declaration.attributes}
        if not (declaration.by_constructor or isinstance(value, BaseModel)):
            state |= getattr(value, "__dict__", {})  # What a user has attached to it.
        encoded = {name: self.encode(item, f"{path}.{name}") for name, item in state.items()}
        return {"kind": declaration.name, "version": declaration.version, "attributes": encoded}

    def _array(self, array: np.ndarray, path: str) -> dict[str, Any]:
        base = array.base
        if array.size and type(base) is np.ndarray and base.dtype == array.dtype and base.flags.forc:
            offset = array.ctypes.data - base.ctypes.data
            return {
                "view": self.encode(base, path),
                "offset": offset,
                "shape": array.shape,
                "strides": array.strides,
            }
        self.arrays.append((path, array))
        return {"array": str(len(self.arrays) - 1)}
