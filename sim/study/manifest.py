"""study.json: what a study's results were made from, and how another study differs from that."""

import hashlib
import inspect
import platform
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sim.analysis.folder import FORMAT, Manifest
from sim.core import plugins
from sim.core.code import fingerprint, is_library
from sim.core.errors import InputError
from sim.engine.plan import DEFAULT_LEARNERS
from sim.scenario.load import resolved
from sim.scenario.overrides import with_value
from sim.scenario.picks import LearnerPick
from sim.scenario.schema import learner_names
from sim.scenario.sweep import Point, describe, point_at, without_sweep
from sim.study.inputs import digest_of
from sim.study.study import Study

LIBRARIES = ("oilo-sim", "numpy", "scipy", "numba", "simpy", "networkx", "highspy")
_PACKAGE = Path(__file__).parents[1]
_SOURCE = "oilo-sim source"
_NO_BEARING = ("name", "description", "replications")  # On what any one run gives.
_code_of = cache(fingerprint)  # Within one manifest, whose points may all name a class.


def manifest_of(study: Study) -> Manifest:
    _code_of.cache_clear()
    sweep = study.document.values.get("sweep")
    if isinstance(sweep, Mapping):
        sweep = {key: list(tried) for key, tried in sweep.items()}
    scenario = resolved(study.points[0].scenario) | ({"sweep": resolved(sweep)} if sweep else {})
    return {
        "format": FORMAT,
        "name": study.name,
        "scenario": _plain(scenario, str),
        "notes": study.notes,
        "learners": study.learners,
        "python": platform.python_version(),
        "versions": code_versions() | _installed_kinds(study),
        "inputs": {str(path): digest for path, digest in study.digests.items()},
        **study.extras,
        "points": [_entry(study, index) for index in range(len(study.points))],
    }


def with_tuning_notes(manifest: Manifest, tuned: Study) -> Manifest:
    """A manifest describes its study as it was asked for, before any tuning. Its first points are those."""
    points = zip_longest(manifest["points"], tuned.tuning_notes)
    return manifest | {
        "points": [point | ({"tuning_notes": notes} if notes else {}) for point, notes in points]
    }


def _entry(study: Study, index: int) -> dict[str, Any]:
    point = study.points[index]
    # 1 and 1.0 are the same point.
    labels = {
        key: int(x) if isinstance(x, float) and x.is_integer() else x for key, x in point.labels.items()
    }
    return {
        "id": _digest(repr(sorted(labels.items())).encode())[:16],
        "labels": point.labels,
        "values": _plain(resolved(point.values), str),
        "replications": point.scenario.replications,
        "settings": _settings(point, study.rows[index][1]),
        "operator_uses": study.uses[index],
        "inputs": [[path.name, study.digests[path]] for path in study.inputs[index]],
    }


def _settings(point: Point, default_learners: list[str]) -> dict[str, Any]:
    """Files go by their names and contents, so that a study can be moved."""
    keys = {key: value for key, value in resolved(point.scenario).items() if key not in _NO_BEARING}
    picks = point.scenario.learners or list(map(LearnerPick.model_validate, default_learners))
    keys["learners"] = [
        resolved(pick) | {"name": name} for pick, name in zip(picks, learner_names(picks), strict=True)
    ]
    return _plain(keys, lambda path: Path(path).name)


def _plain(value: Any, spell: Any) -> Any:
    """Resolved values as JSON can hold them. `spell` turns a path into text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item, spell) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, spell) for item in value]
    if isinstance(value, Path) or plugins.is_file_kind(value):
        return spell(value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, _Earlier):
        return value.text
    if isinstance(value, type):
        return f"class {value.__name__} with code {_code_of(value)}"
    if hasattr(value, "number_of_edges"):
        content = (type(value), value.graph, list(value.nodes(data=True)), list(value.edges(data=True)))
        return f"{value}, {_digest(repr(content).encode())[:16]}"
    if hasattr(value, "to_csv"):
        return f"a table of {len(value):,} rows, {_digest(value.to_csv().encode())[:16]}"
    if hasattr(value, "toarray"):
        return _plain(value.toarray().tolist(), spell)
    return f"{getattr(value, '__name__', type(value).__name__)}, {fingerprint(value)}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def code_versions() -> dict[str, str]:
    """The libraries, and the source of everything here that can change a result."""
    sources = sorted(_PACKAGE.rglob("*.py"))
    deciding = [
        path
        for path in sources
        if path.relative_to(_PACKAGE).parts[0] not in ("ui", "study", "analysis", "checks")
    ]
    source = _digest("".join(path.read_text("utf-8") for path in deciding).encode())[:16]
    return {name: version(name) for name in LIBRARIES} | {_SOURCE: source}


def _installed_kinds(study: Study) -> dict[str, str]:
    """Each by its file and by what is in memory, which differ after an edit."""
    found = {}
    for kind in (getattr(each, "wrapped", each) for each in study.kinds):
        package = kind.__module__.partition(".")[0]
        if package != "sim" and is_library(package):
            found[f"{kind.__module__} source"] = digest_of(Path(inspect.getfile(kind)))[:16]
            found[f"{kind.__module__}.{kind.__qualname__} code"] = fingerprint(kind, package)
    return dict(sorted(found.items()))


def differences(stored: Manifest, wanted: Manifest, study: Study) -> list[str]:
    """Why the stored runs cannot be part of the wanted study. Empty if they can."""
    changed = {
        name: was for name, was in stored["versions"].items() if wanted["versions"].get(name, was) != was
    }
    found = [f"{name} was {was}, and is now {wanted['versions'][name]}" for name, was in changed.items()]
    if _SOURCE in changed:  # Other code has other keys and defaults, so its settings cannot be compared.
        return found
    asked = {entry["id"]: entry for entry in wanted["points"]}
    pairs = [(entry, asked[entry["id"]]) for entry in stored["points"] if entry["id"] in asked]
    # Trials are made from their study, which answers for the points that it no longer has.
    if len(pairs) < len(stored["points"]) and not wanted.get("trials"):
        before, now = (
            {key for entry in each["points"] for key in entry["labels"]} for each in (stored, wanted)
        )
        if before != now:
            names = [", ".join(sorted(keys)) or "nothing" for keys in (before, now)]
            return [*found, f"the sweep was over {names[0]}, and is now over {names[1]}"]
        dropped = next(entry for entry in stored["points"] if entry["id"] not in asked)
        try:
            pairs.append((dropped, dropped | {"settings": _settings_at(study, dropped)}))
        except InputError:
            found.append(f"the earlier point {describe(dropped['labels'])} no longer fits the scenario")
    for old, new in pairs:
        settings = list(_changes(old["settings"], _without_added(new["settings"], old["settings"]), ()))
        found += settings
        if (was := old.get("operator_uses")) and (now_uses := new["operator_uses"]) not in (was, None):
            found.append(f"the operator used {was}, and would now use {now_uses}")
        for name in (name for name, digest in old["inputs"] if [name, digest] not in new["inputs"]):
            if name in dict(new["inputs"]):
                found.append(f"the file {name} has changed")
            elif not settings:  # Otherwise one of those tells which file took its place.
                found.append(f"the file {name} is no longer read")
    asked_files = wanted["inputs"]
    found += [
        f"the file {Path(path).name} has changed"
        for path, digest in stored["inputs"].items()
        if asked_files.get(path, digest) != digest
    ]
    return list(dict.fromkeys(found))


def _learners_in(settings: dict[str, Any]) -> dict[str, Any]:
    return {learner.get("name"): learner for learner in settings.get("learners", ())}


def _without_added(new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    """A study may gain learners, so long as the earlier ones keep their names."""
    before, now = _learners_in(old), _learners_in(new)
    return new | {"learners": [now[name] for name in before]} if before.keys() <= now.keys() else new


def _settings_at(study: Study, entry: dict[str, Any]) -> dict[str, Any]:
    document = without_sweep(study.document)
    for key, value in entry["values"].items():
        document = with_value(document, key, _revived(value), "study.json", from_file=True)
    defaults = [name for name in _learners_in(entry["settings"]) if name in DEFAULT_LEARNERS]
    return _settings(point_at(document, entry["values"]), defaults)


class _Earlier(type):
    """Stands in for a class that an earlier sweep named, and that this one does not have."""

    text: str


def _revived(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _revived(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_revived, value))
    named = isinstance(value, str) and re.fullmatch(r"class (\w+) with code \w+", value)
    return _Earlier(named[1], (), {"text": value}) if named else value


def _changes(old: Any, new: Any, place: tuple[str, ...]) -> Iterator[str]:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), (*place, str(key)))
    elif old != new:
        yield f"{'.'.join(place)} was {_brief(old)}, and is now {_brief(new)}"


def _brief(value: Any) -> str:
    if isinstance(value, list):
        value = [
            item.get("name", item.get("kind", item)) if isinstance(item, dict) else item for item in value
        ]
    text = "not set" if value is None else str(value)
    return text if len(text) <= 80 else text[:77] + "..."
