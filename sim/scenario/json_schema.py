"""The JSON Schema of a scenario, with every registered kind and its keys."""

import inspect
from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from sim.scenario.picks import BehaviourPick, LearnerPick, OperatorPick, WorldPick
from sim.scenario.schema import Scenario

PICKS = (WorldPick, BehaviourPick, LearnerPick, OperatorPick)
Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> Schema:
    """A kind's definition is named like `world_shop`, and what its events may set like `changes_shop`."""
    models: list[Any] = [Scenario]
    for pick in PICKS:
        for name, kind in pick.registry.built_in.items():
            models.append(
                create_model(f"{pick.registry.noun}_{name}", __base__=kind.Params, __doc__=about(kind))
            )
            if hasattr(kind, "Changes") and kind.Changes.model_fields:
                models.append(create_model(f"changes_{name}", __base__=kind.Changes))
    _, whole = models_json_schema([(model, "validation") for model in models], schema_generator=_Generator)
    definitions = whole["$defs"]
    for pick in PICKS:
        noun, kinds = pick.registry.noun, list(pick.registry.built_in)
        common = definitions[pick.__name__]["properties"]
        del common["params"]
        for name in kinds:
            own = definitions[f"{noun}_{name}"]
            own["properties"] = common | {"kind": {"const": name}} | own.get("properties", {})
            if pick is LearnerPick:
                own["properties"] = {key: _or_tuned(form) for key, form in own["properties"].items()}
            own["required"] = ["kind", *own.get("required", [])]
        # Any other name may be an installed kind or a user's file, whose keys only its code knows.
        other = {"type": "string", "not": {"enum": kinds}}
        definitions[f"own_{noun}"] = {
            "type": "object",
            "properties": common | {"kind": other},
            "required": ["kind"],
        }
        forms = [_reference(f"{noun}_{name}") for name in kinds] + [_reference(f"own_{noun}")]
        definitions[pick.__name__] = {"anyOf": [{"enum": kinds}, other, *forms]}
    for name, definition in definitions.items():
        if name in ("Arrivals", "Product", "Ball", "Box", "Simplex"):  # A bare word stands for these.
            definition["type"] = ["object", "string"]
    changes = [_reference(name) for name in definitions if name.startswith("changes_")]
    definitions["Event"]["properties"]["set"]["anyOf"] = [*changes, {"type": "object"}]
    return {"$schema": _Generator.schema_dialect, **definitions.pop("Scenario"), "$defs": definitions}


def _or_tuned(key: Schema) -> Schema:
    told = {word: key[word] for word in ("description", "default") if word in key}
    return key if "const" in key else told | {"if": {"type": "object", "required": ["tune"]}, "else": key}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def about(kind: type) -> str:
    """The first paragraph of a kind's docstring."""
    return " ".join((inspect.getdoc(kind) or "").split("\n\n")[0].split())
