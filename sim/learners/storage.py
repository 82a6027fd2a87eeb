"""Saving a learner, so that it goes on later exactly where it stopped.

A file is a NumPy .npz archive: the learner's arrays, and JSON text that describes everything else.
Nothing in it is pickled, and loading runs no constructor. docs/python.md gives the format.
"""

import json
import re
import zipfile
import zlib
from collections import deque
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from sim.core import plugins
from sim.core.errors import InputError, RunError
from sim.core.files import replacing
from sim.learners.adapter import Adapter, adapted
from sim.learners.base import Learner

FORMAT = "oilo-learner"
VERSION = 1

_OURS = re.compile(r"sim(\.[a-z]\w*)+")
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937")
}


def save_learner(learner: Learner, path: str | Path) -> None:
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


def load_learner(path: str | Path, *classes: type | str) -> Learner:
    """The learner that `save` wrote. Pass any classes of your own that it holds, or their `file.py:Class`."""
    own = [plugins.from_file(kind) if isinstance(kind, str) else kind for kind in classes]
    try:
        with (
            Path(path).expanduser().open("rb") as file,
            np.lib.npyio.NpzFile(file, allow_pickle=False) as archive,
        ):
            state = json.loads(archive["state"].tobytes())
            if state["format"] != FORMAT:
                raise ValueError("another format")
            if state["version"] > VERSION:
                raise InputError(f"its format is version {state['version']}; upgrade oilo-sim to read it")
            learner = _Reader(archive, own).decode(state["learner"])
            if not isinstance(learner, Learner):
                raise ValueError("it holds something else")
            return learner
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(f"{path}: not a saved learner, or a damaged one ({error})") from None


def _name_of(kind: type) -> str:
    """Our classes go by their modules. A user's goes by its own name, so that its file may move."""
    return f"{kind.__module__}:{kind.__qualname__}" if _OURS.fullmatch(kind.__module__) else kind.__qualname__


def _attributes(value: Any) -> dict[str, Any] | None:
    """The whole state of a plain object, or None if part of it is hidden, as in a function or a C type."""
    if isinstance(value, BaseModel):
        return dict(value)
    library = type(value).__module__.partition(".")[0] in ("builtins", "functools", "numba", "numpy", "scipy")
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
        named_tuple = isinstance(value, tuple) and hasattr(value, "_fields")
        if named_tuple or type(value) in _COLLECTIONS.values():
            items = [self.encode(item, f"{path}[{index}]") for index, item in enumerate(value)]
            if named_tuple:
                return {"class": _name_of(type(value)), "items": items}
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
        return {"class": _name_of(type(value)), "attributes": encoded}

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


class _Reader:
    def __init__(self, archive: Any, own: list[type]) -> None:
        self.archive = archive
        self.made: dict[int, Any] = {}
        learners = [adapted(kind) for kind in own if hasattr(kind, "predict") and hasattr(kind, "observe")]
        inside = [getattr(kind, name, None) for kind in own + learners for name in dir(kind)]
        self.own = {_name_of(kind): kind for kind in own + learners + inside if isinstance(kind, type)}

    def decode(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "scalar" in node:
            return np.dtype(node["scalar"]).type(node["value"])
        if "same" in node:
            return self.made[node["same"]]
        self.made[node["id"]] = value = self._build(node)
        return value

    def _build(self, node: dict[str, Any]) -> Any:
        if "array" in node:
            return self.archive[node["array"]].copy(order="K")  # It then owns its memory, as it did.
        if "view" in node:
            base = self.decode(node["view"])
            return np.ndarray(
                node["shape"], base.dtype, base.ravel(order="K"), node["offset"], node["strides"]
            )
        if "dict" in node:
            return {self.decode(key): self.decode(item) for key, item in node["dict"]}
        if "generator" in node:
            state = self.decode(node["generator"])
            bits = _BIT_GENERATORS[state["bit_generator"]](0)
            bits.state = state
            return np.random.Generator(bits)
        if "items" in node:
            items = [self.decode(item) for item in node["items"]]
            if "class" in node:
                return tuple.__new__(self._class(node["class"]), items)
            return (
                deque(items, node["maxlen"]) if "maxlen" in node else _COLLECTIONS[node["collection"]](items)
            )
        kind = self._class(node["class"])
        if issubclass(kind, BaseModel):  # Keys that a later release adds take their defaults.
            return kind.model_construct(
                **{name: self.decode(item) for name, item in node["attributes"].items()}
            )
        self.made[node["id"]] = made = object.__new__(kind)  # Its parts may refer back to it.
        for name, item in node["attributes"].items():
            object.__setattr__(made, name, self.decode(item))
        return made

    def _class(self, name: str) -> Any:
        module, _, qualified = name.rpartition(":")
        if not module:
            if name not in self.own:
                plain = name.removesuffix(f".{Adapter.__name__}")
                raise InputError(
                    f"it holds your own class {plain}; pass it in: sim.load_learner(path, {plain})"
                )
            return self.own[name]
        if _OURS.fullmatch(module):
            try:
                found: Any = import_module(module)
                for part in qualified.split("."):
                    found = vars(found)[part]
            except (ImportError, KeyError):
                found = None
            if isinstance(found, type) and _name_of(found) == name:
                return found
        raise InputError(f"it names the class {name}, which is not part of this release of oilo-sim")
