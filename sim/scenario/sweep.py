"""A scenario's sweep, as the list of scenarios that it stands for."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from sim.core import limits
from sim.core.code import fingerprint
from sim.core.errors import InputError
from sim.core.params import Place
from sim.scenario.document import Document, Here
from sim.scenario.load import check, resolved
from sim.scenario.overrides import with_value
from sim.scenario.schema import Scenario

Label = str | int | float | bool | None
Mention = tuple[bool, str]  # A file's name as given, and whether it starts from the working folder.


@dataclass
class Point:
    """One scenario of a sweep."""

    values: dict[str, Any]  # What it sets, by dotted key.
    document: Document
    scenario: Scenario
    files: dict[Mention, Path]  # Those that a user's own kind names are added when it is planned.

    @property
    def labels(self) -> dict[str, Label]:
        return {key: label_of(value) for key, value in self.values.items()}


def mention(name: str | Path) -> Mention:
    return isinstance(name, Here), str(name).replace("\\", "/")  # Alike on every system.


def points_of(document: Document) -> list[Point]:
    """Every point, checked. In a grid, the last key changes fastest."""
    base, points, seen, runs = without_sweep(document), [], set(), 0
    for changes in _changes(document):
        changed = base
        for key, value, place in changes:
            changed = with_value(changed, key, value, document.where(place), from_file=True)
        point = point_at(changed, {key: value for key, value, _ in changes})
        if (labels := frozenset(point.labels.items())) in seen:
            raise document.error(("sweep",), f"the point {describe(point.labels)} comes twice")
        if (runs := runs + point.scenario.replications) > limits.RUNS:
            raise _too_many(document)
        seen.add(labels)
        points.append(point)
    return points


def point_at(document: Document, values: dict[str, Any]) -> Point:
    files: dict[Mention, Path] = {}
    scenario = check(document, lambda name: files.setdefault(mention(name), document.locate(name)))
    return Point(values, document, scenario, files)


@contextmanager
def at_point(point: Point) -> Iterator[None]:
    """Name the sweep point in any complaint about input raised inside."""
    try:
        yield
    except InputError as error:
        if not point.values.keys() - {"world.shuffle"}:  # The order of a log causes no complaint.
            raise
        raise InputError(f"{error}\nAt the sweep point {describe(point.labels)}") from error


def values_at_each_point(document: Document) -> list[dict[str, Any]]:
    return [{key: value for key, value, _ in changes} for changes in _changes(document)]


def without_sweep(document: Document) -> Document:
    return replace(
        document,
        values={key: value for key, value in document.values.items() if key != "sweep"},
        lines={place: line for place, line in document.lines.items() if place[:1] != ("sweep",)},
    )


def _changes(document: Document) -> list[tuple[tuple[str, Any, Place], ...]]:
    """For each point: its keys, their values, and where those are written."""
    sweep = document.values.get("sweep")
    if sweep is None:
        return [()]
    if isinstance(sweep, list | tuple) and sweep and all(isinstance(point, Mapping) for point in sweep):
        return [
            tuple(_change(document, key, value, ("sweep", index, key)) for key, value in point.items())
            for index, point in enumerate(sweep)
        ]
    if not isinstance(sweep, Mapping):
        message = "expected keys with lists of values, as in {world.dim: [5, 20]}, or a list of points"
        raise document.error(("sweep",), message)
    for key, tried in sweep.items():
        if not isinstance(tried, list | tuple | range | np.ndarray) or not len(tried):
            raise document.error(("sweep", key), "expected a list of the values to try, such as [1, 2]")
    replications = document.values.get("replications")
    each = replications if isinstance(replications, int) and "replications" not in sweep else 1
    if prod(map(len, sweep.values())) * max(each, 1) > limits.RUNS:
        raise _too_many(document)
    axes = [
        [_change(document, key, value, ("sweep", key, index)) for index, value in enumerate(tried)]
        for key, tried in sweep.items()
    ]
    return list(product(*axes))


def _change(document: Document, key: Any, value: Any, place: Place) -> tuple[str, Any, Place]:
    if not isinstance(key, str) or key.partition(".")[0] == "sweep":
        raise document.error(place, "a sweep sets other keys of the scenario, such as world.dim")
    return key, value.tolist() if isinstance(value, np.generic | np.ndarray) else value, place


def _too_many(document: Document) -> Exception:
    message = f"a study may have at most {limits.RUNS:,} runs (sweep points times replications)"
    return document.error(("sweep",) if document.values.get("sweep") else ("replications",), message)


def label_of(value: Any) -> Label:
    """A swept value as it stands in a table: itself if it is a scalar, or else one line of YAML."""
    value = resolved(value)
    return value if isinstance(value, Label) else inline(value)


def inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, FunctionType) and "<" in value.__qualname__:  # Others may have its name.
        return f"{value.__name__} {fingerprint(value)[:6]}"
    if isinstance(value, type | FunctionType):
        return value.__name__
    if hasattr(value, "number_of_edges"):
        return value.name or str(value)
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def in_brief(value: Any) -> str:
    """A swept value where room is short: {kind: random, probability: 0.1} is `random 0.1`."""
    if isinstance(value, Mapping) and "kind" in value:
        return " ".join(map(inline, resolved(value).values()))
    return str(label_of(value))


def describe(labels: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={inline(value)}" for key, value in labels.items())
