"""The API reference: every public name of `sim`, with its signature and its docstring."""

import inspect
import re
from collections.abc import Iterator
from typing import Any, get_origin

from pydantic import BaseModel

import sim

_ALIASES = {
    "InputFile": "The type of a key that names a file. The file is found beside the scenario, counts as the "
    "study's input, and travels to its workers. The key's value is a `Path`."
}


def api_page() -> str:
    return "\n".join(_blocks())


def _blocks() -> Iterator[str]:
    yield "# API reference\n"
    yield "Everything that `import sim` gives. `oilo schema --api > docs/api.md` writes this page.\n"
    for name in sorted(vars(sim)["__all__"], key=lambda name: (name[0].isupper(), name)):
        thing = getattr(sim, name)
        yield f"## `sim.{name}`\n"
        if get_origin(thing):  # An alias of a type can have no docstring.
            yield _ALIASES[name] + "\n"
            continue
        if signature := _signature(thing):
            yield f"```text\n{name}{signature}\n```\n"
        yield _prose(thing) + "\n"
        if inspect.isclass(thing) and (members := list(_members(thing))):
            yield "\n".join(["| Member | Meaning |", "|---|---|", *members, ""])


def _members(kind: type) -> Iterator[str]:
    """Its keys, and what it defines or inherits within this package."""
    for name, field in kind.model_fields.items() if issubclass(kind, BaseModel) else ():
        if field.description:
            yield f"| `{name}` | {_in_a_cell(_inert(field.description))} |"
    owners = (owner for owner in kind.__mro__ if owner.__module__.startswith("sim."))
    for name in dict.fromkeys(name for owner in owners for name in vars(owner) if name[0] != "_"):
        member = getattr(kind, name)
        if callable(member) or hasattr(member, "__get__"):
            call = _signature(member) if inspect.isroutine(member) and callable(member) else ""
            yield f"| `{name}{call}` | {_in_a_cell(_prose(member))} |"


def _signature(thing: Any) -> str:
    """Without types, which are written differently from one version of Python or NumPy to the next."""
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        thing.model_rebuild()  # It has no signature of its own until it is first used.
    bare = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(thing).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare))


def _prose(thing: Any) -> str:
    text = inspect.getdoc(thing)
    if not text:
        raise ValueError(f"{thing} is public, and needs a docstring")
    return _inert(text)


def _inert(text: str) -> str:
    """Outside code, the star of c* is no emphasis."""
    return re.sub(r"`[^`]*`|\*", lambda found: r"\*" if found[0] == "*" else found[0], text)


def _in_a_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
