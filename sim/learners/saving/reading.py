"""Loading a saved learner."""

import json
import zipfile
import zlib
from collections import deque
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import BaseModel

from sim.core import plugins
from sim.core.errors import InputError
from sim.core.state import BY_NAME, Declaration
from sim.learners.adapter import Adapter, adapted
from sim.learners.base import LEARNERS, Learner
from sim.learners.saving.migrations import STEPS, name_in_format_1
from sim.learners.saving.writing import COLLECTIONS, FORMAT, VERSION

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937")
}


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


class _Reader:
    def __init__(self, archive: Any, own: list[type]) -> None:
        self.archive = archive
        self.made: dict[int, Any] = {}
        learners = [adapted(kind) for kind in own if hasattr(kind, "predict") and hasattr(kind, "observe")]
        inside = [getattr(kind, name, None) for kind in own + learners for name in dir(kind)]
        self.own = {kind.__qualname__: kind for kind in own + learners + inside if isinstance(kind, type)}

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
                return tuple.__new__(self._own(node["class"]), items)
            return (
                deque(items, node["maxlen"]) if "maxlen" in node else COLLECTIONS[node["collection"]](items)
            )
        name = node["kind"] if "kind" in node else self._class(node["class"])
        if isinstance(name, str):
            return self._declared(node, _declaration(name))
        return self._filled(node, name, lambda state: state)

    def _declared(self, node: dict[str, Any], declaration: Declaration) -> Any:
        kind, version = declaration.kind, node.get("version", 1)
        if version > declaration.version:
            raise InputError(f"its {declaration.name} is version {version}; upgrade oilo-sim to read it")

        def current(state: dict[str, Any]) -> dict[str, Any]:
            for step in range(version, declaration.version):
                state = STEPS[declaration.name, step](state)
            missing = [name for name in declaration.attributes if name not in state]
            if missing and not issubclass(kind, BaseModel):  # Keys that are added later take their defaults.
                raise ValueError(f"its {declaration.name} lacks {', '.join(missing)}")
            return state

        if declaration.by_constructor or issubclass(kind, tuple):
            state = current(self._attributes(node))
            return kind(**{name: state[name] for name in declaration.attributes})
        return self._filled(node, kind, current)

    def _filled(
        self, node: dict[str, Any], kind: Any, current: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> Any:
        if issubclass(kind, BaseModel):
            return kind.model_construct(**current(self._attributes(node)))
        # Its parts may refer back to it.
        self.made[node["id"]] = made = SimpleNamespace() if kind is SimpleNamespace else object.__new__(kind)
        for name, item in current(self._attributes(node)).items():
            object.__setattr__(made, name, item)
        return made

    def _attributes(self, node: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(item) for name, item in node["attributes"].items()}

    def _class(self, name: str) -> str | type:
        """A user's class or, in format 1, one of ours."""
        if ":" not in name:
            return self._own(name)
        if (found := name_in_format_1(name)) is None:
            raise InputError(f"it names the class {name}, which is not part of this release of oilo-sim")
        return found

    def _own(self, name: str) -> Any:
        if name not in self.own:
            plain = name.removesuffix(f".{Adapter.__name__}")
            raise InputError(f"it holds your own class {plain}; pass it in: sim.load_learner(path, {plain})")
        return self.own[name]


def _declaration(name: str) -> Declaration:
    if name not in BY_NAME:  # A class is declared when its module is imported.
        for module in ("baskets", "menus", "top_k"):
            import_module(f"sim.sets.{module}")
        LEARNERS.require("bayes")
    if name not in BY_NAME:
        raise InputError(f"it holds a {name}, which is not part of this release of oilo-sim")
    return BY_NAME[name]
