"""From a file, a bundled name or a dict to a checked scenario."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from sim.core.errors import InputError, did_you_mean
from sim.core.params import problems
from sim.scenario.document import Document, read_document
from sim.scenario.picks import Pick
from sim.scenario.schema import Scenario

_PACKAGE = Path(__file__).parents[1]
_BUNDLE = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"

Source = str | Path | Mapping[str, Any]


def bundled() -> dict[str, Path]:
    return {
        path.relative_to(_BUNDLE).with_suffix("").as_posix(): path for path in sorted(_BUNDLE.rglob("*.yaml"))
    }


def open_document(source: Source) -> Document:
    if isinstance(source, Mapping):
        return Document(dict(source))
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib raises on an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113 (and on a name that is too long)
        if str(source) not in bundled():
            raise InputError(f"{source}: no such file or bundled scenario. {did_you_mean(source, bundled())}")
        path = bundled()[str(source)]
    document = read_document(path)
    if not isinstance(document.values, dict):
        raise document.error((), "a scenario is a YAML mapping with at least a `world`, such as: world: shop")
    document.values = {"name": path.stem} | document.values
    return document


def check(document: Document, locate: Callable[[str | Path], Path] | None = None) -> Scenario:
    """Validate every key. Runs no code of the user's. `locate` may say where the named files are."""
    try:
        scenario = Scenario.model_validate(document.values, context={"locate": locate or document.locate})
    except ValidationError as error:
        raise explained(document, error) from None
    scenario._document = document
    return scenario


def explained(document: Document, error: ValidationError) -> InputError:
    return InputError(
        "\n".join(str(document.error(place, message)) for place, message in problems(error)[:10])
    )


@contextmanager
def blame(scenario: Scenario, *place: str | int) -> Iterator[None]:
    """Add the file and line of a key to any complaint about input raised inside."""
    try:
        yield
    except InputError as error:
        raise scenario._document.error(place, str(error)) from error
    except ValidationError as error:
        raise explained(scenario._document, error) from None


def resolved(value: Any) -> Any:
    """A checked scenario as plain values with its defaults filled in, which `check` accepts again."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        keys = {field.alias or name: resolved(getattr(value, name)) for name, field in fields.items()}
        if isinstance(value, Pick):
            keys |= keys.pop("params")
        return {key: item for key, item in keys.items() if item is not None}
    if isinstance(value, Mapping):
        return {key: resolved(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [resolved(item) for item in value]
    for plain in (bool, int, float, str):
        if isinstance(value, plain):
            return plain(value)
    return value
