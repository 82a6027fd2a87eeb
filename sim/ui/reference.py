"""The schema in words: for the reference page, `oilo list` and `oilo new`."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.scenario.json_schema import PICKS, Schema
from sim.scenario.sweep import inline

_WORDS = {"integer": "whole number", "string": "text", "boolean": "true or false", "object": "mapping"}
_LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}
_PICKED = {pick.__name__: pick.registry.noun for pick in PICKS}


class Key(NamedTuple):
    name: str
    value: str
    default: str
    meaning: str


def keys_of(definition: Schema, but: Schema | None = None) -> list[Key]:
    """The keys of a group, without those that `but` has too."""
    return [
        Key(name, _form(key), _default(name, definition), " ".join(key.get("description", "").split()))
        for name, key in definition.get("properties", {}).items()
        if name not in (but or {}).get("properties", ())
    ]


def keys_of_kind(schema: Schema, noun: str, kind: str) -> list[Key]:
    return keys_of(schema["$defs"][f"{noun}_{kind}"], but=schema["$defs"][f"own_{noun}"])


def _default(name: str, definition: Schema) -> str:
    if name in definition.get("required", ()):
        return "required"
    default = definition["properties"][name].get("default")
    return "" if default in (None, [], [{}], {}) else inline(default)


def _form(key: Schema) -> str:
    key = key.get("else", key)  # A learner's key, when it is not tuned.
    if "$ref" in key:
        name = key["$ref"].rpartition("/")[2]
        return _PICKED.get(name, name)
    if "enum" in key or "const" in key:
        return ", ".join(map(str, key.get("enum") or [key["const"]]))
    if key.get("type") == "array":
        inner = _form(key.get("items") or key.get("prefixItems", [{}])[0])
        return f"list of {f'({inner})' if ' or ' in inner else inner}" if inner else "list"
    if forms := key.get("anyOf") or key.get("oneOf"):
        return "mapping" if key.get("type") else " or ".join(dict.fromkeys(filter(None, map(_form, forms))))
    kind = "" if key.get("type") in (None, "null") else _WORDS.get(key["type"]) or key["type"]
    limits = [f"{sign} {key[name]:g}" for name, sign in _LIMITS.items() if name in key]
    return f"{kind} ({', '.join(limits)})" if limits else kind


def reference_page(schema: Schema) -> str:
    return "\n".join(_blocks(schema))


def _blocks(schema: Schema) -> Iterator[str]:
    definitions = schema["$defs"]
    yield "# Scenario reference\n"
    yield "Every key of a scenario. `oilo schema --markdown > docs/reference.md` writes this page.\n"
    yield from _section("## Scenario", schema["description"], keys_of(schema))
    for pick in PICKS:
        noun = pick.registry.noun
        common = [key for key in keys_of(definitions[f"own_{noun}"]) if key.name != "kind"]
        ways = f"Give each {noun} by its name alone, or as a mapping with its `kind` and other keys."
        yield from _section(f"## {noun.title()}s", ways + " All take these:" * bool(common), common)
        for kind in pick.registry.built_in:
            description = definitions[f"{noun}_{kind}"].get("description", "")
            yield from _section(f"### `{kind}`", description, keys_of_kind(schema, noun, kind))
            if noun == "world" and f"changes_{kind}" in definitions:
                yield "An event may `set`:\n"
                yield _table(keys_of(definitions[f"changes_{kind}"]))
    yield "## Groups of keys\n"
    for name, definition in definitions.items():
        if name[0].isupper() and name not in _PICKED:
            yield from _section(f"### {name}", definition.get("description", ""), keys_of(definition))


def _section(heading: str, description: str, keys: list[Key]) -> Iterator[str]:
    yield f"{heading}\n"
    if description:
        yield _inert(description) + "\n"
    if keys:
        yield _table(keys)


def _table(keys: list[Key]) -> str:
    rows = [f"| `{key.name}` | {' | '.join(map(_inert, key[1:]))} |" for key in keys]
    return "\n".join(["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows, ""])


def _inert(text: str) -> str:
    return text.replace("|", r"\|").replace("*", r"\*")
