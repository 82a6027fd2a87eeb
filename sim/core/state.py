"""What our classes keep when they are saved, under names that outlast any move of the code."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass

from pydantic import BaseModel


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: type
    attributes: tuple[str, ...]
    version: int
    by_constructor: bool  # Then the attributes are its arguments, and the rest is made again from them.


BY_NAME: dict[str, Declaration] = {}
BY_KIND: dict[type, Declaration] = {}


def stored[Kind: type](
    name: str, *attributes: str, version: int = 1, by_constructor: bool = False
) -> Callable[[Kind], Kind]:
    """Declare a class's state: these attributes, its fields if it has any, and those of a declared base.

    After any change to them, raise the version, and add a step to `sim.learners.saving.migrations`.
    """

    def declare(kind: Kind) -> Kind:
        base = next((BY_KIND[each] for each in kind.__mro__ if each in BY_KIND), None)
        inherited = base.attributes if base and not (by_constructor or base.by_constructor) else ()
        own = tuple(dict.fromkeys((*inherited, *_fields(kind), *attributes)))
        BY_NAME[name] = BY_KIND[kind] = Declaration(name, kind, own, version, by_constructor)
        if "Params" in vars(kind):
            stored(f"{name}.keys")(vars(kind)["Params"])
        return kind

    return declare


def _fields(kind: type) -> tuple[str, ...]:
    if issubclass(kind, BaseModel):
        return tuple(kind.model_fields)
    return tuple(each.name for each in fields(kind)) if is_dataclass(kind) else getattr(kind, "_fields", ())
