"""YAML text as plain values that remember their lines.

Scalars follow YAML 1.2, so `1e-3` is a number and `no` is a word. PyYAML's own loaders are left alone.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from sim.core import limits
from sim.core.errors import InputError
from sim.core.params import Place

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"[-+]?[0-9]+(_[0-9]{3})*")
_REAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class TypedInt(int):
    text: str


class TypedFloat(float):
    text: str


class Here(str):
    """Text that, if it names a file, does so from the working folder."""


@dataclass
class Document:
    """A scenario before it is checked."""

    values: Any
    source: str = "scenario"
    folder: Path = field(default_factory=Path.cwd)  # What its file names are relative to.
    lines: dict[Place, int] = field(default_factory=dict)
    origins: dict[Place, str] = field(default_factory=dict)  # Keys that were set from elsewhere.

    def locate(self, name: str | Path) -> Path:
        try:
            path = (
                (Path.cwd() if isinstance(name, Here) else self.folder) / Path(name).expanduser()
            ).resolve()
            if path.is_file():
                path.open("rb").close()
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot open the file: {getattr(error, 'strerror', error)}") from None
        return path

    def where(self, place: Place) -> str:
        """The file and line of a key, or of the nearest key above it that the file has."""
        for above in (place[:length] for length in range(len(place), -1, -1)):
            if above in self.origins:
                return self.origins[above]
            if above in self.lines:
                return f"{self.source}, line {self.lines[above]}"
        return self.source

    def error(self, place: Place, message: str) -> InputError:
        """A document with no source was made for the user, who typed neither a file nor its `world`."""
        where = self.where(place)
        key = ".".join(map(str, place[1:] if not where and place[:1] == ("world",) else place))
        return InputError(": ".join(filter(None, (where, key, message))))


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(limits.SCENARIO_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limits.SCENARIO_BYTES:
        raise InputError(f"{path}: a scenario may be at most {limits.SCENARIO_BYTES:,} bytes")
    document = parse(content, str(path))
    document.folder = path.absolute().parent
    return document


def parse(text: str | bytes, source: str) -> Document:
    try:
        return _Builder(text, source).build()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        began = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = ". Look for tabs, no-break spaces, or quotes that are missing"
        raise InputError(f"{source}, line {line}: not valid YAML: {error.problem}{began}{hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{source}: not UTF-8 text: {str(error).splitlines()[0]}") from None


class _Builder:
    """Builds values from the parser's events, so that limits apply before anything is expanded."""

    def __init__(self, text: str | bytes, source: str) -> None:
        self.events = yaml.parse(text, Loader=_Parser)
        self.document = Document(None, source)
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # A value, its size, and its depth.
        self.size = self.deepest = 0

    def build(self) -> Document:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self.events), ())
                if value is not None and self.document.values is not None:
                    raise self._refuse(event, "a second YAML document starts here; a file holds one scenario")
                self.document.values = self.document.values if value is None else value
        return self.document

    def _refuse(self, event: Any, message: str) -> InputError:
        return InputError(f"{self.document.source}, line {event.start_mark.line + 1}: {message}")

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self.size, self.deepest = self.size + size, max(self.deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise self._refuse(event, f"values may be nested at most {limits.YAML_DEPTH} deep")
        if self.size > limits.YAML_VALUES:
            raise self._refuse(
                event, f"a scenario may hold at most {limits.YAML_VALUES:,} values, aliases included"
            )

    def _value(self, event: Any, place: Place) -> Any:
        self.document.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._refuse(event, f"the alias *{event.anchor} comes before the end of its anchor")
            value, size, depth = self.anchors[event.anchor]
            self._grow(event, size, len(place) + depth)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refuse(event, f"YAML tags such as {event.tag} are not used in scenarios")
        size_before, deepest_before, self.deepest = self.size, self.deepest, 0
        self._grow(event, 1, len(place))
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*place, len(value))))
        else:
            value = self._mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - size_before, self.deepest - len(place))
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, "a key must be a word")
            if key.value in mapping:
                first = self.document.lines[(*place, key.value)]
                raise self._refuse(key, f"the key '{key.value}' is given twice, first on line {first}")
            self.document.lines[(*place, key.value)] = key.start_mark.line + 1  # type: ignore[union-attr]
            mapping[key.value] = self._value(next(self.events), (*place, key.value))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self.document.error((*place, "<<"), "only a mapping can be merged")
            mapping = defaults | mapping
        return mapping


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(text) > 100 or not (_WHOLE.fullmatch(text) or _REAL.fullmatch(text)):
        return text
    number = TypedInt(text) if _WHOLE.fullmatch(text) else TypedFloat(text)
    number.text = text
    return number
