"""Setting one dotted key of a scenario, from `--set`, from Python or from a sweep."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sim.behaviours.base import BEHAVIOURS
from sim.core.errors import InputError
from sim.core.kinds import Registry
from sim.core.params import Place
from sim.learners.base import LEARNERS
from sim.operators.base import OPERATORS
from sim.scenario.document import Document, Here, parse
from sim.worlds.base import WORLDS

_REGISTRIES: dict[str, Registry[Any]] = {
    "world": WORLDS,
    "behaviour": BEHAVIOURS,
    "learners": LEARNERS,
    "operator": OPERATORS,
}
_LISTS = ("agents", "learners", "events")
_OTHER_END = {"rounds": "until", "until": "rounds"}


def place_of(key: str) -> Place:
    if key.startswith("sweep.") and not key.split(".")[1].isdecimal():
        return tuple(key.split(".", 1))  # The keys of a sweep have dots of their own.
    return tuple(int(part) if re.fullmatch(r"0|[1-9][0-9]{0,8}", part) else part for part in key.split("."))


def with_override(document: Document, text: str) -> Document:
    """Apply one `--set KEY=VALUE`."""
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"--set {text}: expected KEY=VALUE, such as world.budget=30")
    return with_value(document, key.strip(), parse(value, f"--set {text}").values, f"--set {text}")


def with_value(document: Document, key: str, value: Any, origin: str, from_file: bool = False) -> Document:
    """A copy with a dotted key set. Its file names are relative to the working folder, unless `from_file`."""
    place = place_of(key)
    try:
        values = _put(document.values, place, value if from_file else _from_here(value))
        _stop_sweeping(values, key)
    except InputError as error:
        raise InputError(f"{origin}: {key}: {error}") from None
    # A new length replaces the file's, whichever way that was given. Setting both keeps both.
    if key in _OTHER_END and value is not None and (_OTHER_END[key],) not in document.origins:
        values.pop(_OTHER_END[key], None)
    lines, origins = (
        {at: what for at, what in known.items() if at[: len(place)] != place}
        for known in (document.lines, document.origins)
    )
    return replace(document, values=values, lines=lines, origins=origins | {place: origin})  # type: ignore[arg-type]


def _stop_sweeping(values: dict[str, Any], key: str) -> None:
    """A sweep would otherwise undo the new value without a word."""
    sweep = values.get("sweep")
    if isinstance(sweep, Mapping) and key in sweep:
        values["sweep"] = {swept: tried for swept, tried in sweep.items() if swept != key}
    elif isinstance(sweep, list) and any(isinstance(point, Mapping) and key in point for point in sweep):
        raise InputError("the sweep's points set this key too; change them, or drop them with sweep=null")


def _from_here(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _from_here(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_here(item) for item in value]
    if hasattr(value, "__fspath__"):
        return Here(value)
    return Here(value) if isinstance(value, str) else value


def _put(holder: Any, place: Place, value: Any, within: str = "") -> Any:
    """A copy of `holder`, which stands under the key `within`, with a value put at a place in it."""
    if not place:
        return value
    step, rest = place[0], place[1:]
    if within in _LISTS and isinstance(holder, str | type | Mapping):
        holder = [holder]
    if within == "agents" and holder is None:
        holder = [{"name": "agent"}] if step == "agent" else [{}]
    if within == "learners" and holder is None and rest and (step != 0 or rest != ("kind",)):
        raise InputError("the scenario lists no learners; list them first, as in learners=[ogd,ons]")
    if isinstance(holder, list | tuple) or (holder is None and (step == 0 or within in _LISTS)):
        items = list(holder or [])
        index = step if isinstance(step, int) else _position(items, step)
        if index > len(items):
            raise InputError(f"the list has only {len(items)} entries, counted from 0")
        items[index : index + 1] = [
            _put(items[index] if index < len(items) else None, rest, value, within + "[]")
        ]
        return items
    keys = dict(holder) if isinstance(holder, Mapping) else {}
    if isinstance(holder, str | type):  # `world: shop` is short for `world: {kind: shop}`.
        keys = {"name" if within == "products[]" else "kind": holder}
    if within == "behaviour" and not keys and step != "kind":
        raise InputError("the agent has no behaviour with keys; first set one, as in behaviour=perturbed")
    if place == ("kind",) and (registry := _REGISTRIES.get(within.removesuffix("[]"))):
        stale = _keys_of(registry, keys.get("kind")) - _keys_of(registry, value)
        keys = {key: item for key, item in keys.items() if key not in stale}
    return keys | {str(step): _put(keys.get(str(step)), rest, value, str(step))}


def _position(items: list[Any], name: str) -> int:
    named = [item.get("name", item.get("kind")) if isinstance(item, Mapping) else item for item in items]
    named = [each.__name__ if isinstance(each, type) else each for each in named]
    named = [getattr(each, "text", each) for each in named]  # A name such as 010 was read as a number.
    if named.count(name) != 1:
        found = "several entries" if name in named else "no entry"
        raise InputError(
            f"the list has {found} called '{name}'; count its entries from 0, or use their names"
        )
    return named.index(name)


def _keys_of(registry: Registry[Any], kind: Any) -> set[str]:
    known = registry.built_in.get(kind) if isinstance(kind, str) else None
    return {field.alias or name for name, field in known.Params.model_fields.items()} if known else set()
