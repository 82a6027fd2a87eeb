from typing import Annotated

from typer import Argument

from sim.core.errors import InputError, did_you_mean
from sim.ui.terminal import show, show_table
lazy from sim.core import plugins
lazy from sim.scenario.json_schema import PICKS, about, json_schema
lazy from sim.scenario.load import bundled, open_document
lazy from sim.ui.reference import keys_of_kind


def list(
    kind: Annotated[str | None, Argument(metavar="[KIND]", help="Show this kind's keys.")] = None,
) -> None:
    """List the worlds, behaviours, learners, operators and bundled scenarios, or the keys of one kind."""
    if kind is None:
        _show_all()
    else:
        _show_keys(kind)


def _show_all() -> None:
    for pick in PICKS:
        registry = pick.registry
        rows = [(name, about(kind)) for name, kind in registry.built_in.items()]
        rows += [
            (name, f"Installed: {point.value}") for name, point in plugins.installed(registry.noun).items()
        ]
        show_table([registry.noun, ""], rows, text_columns=2)
        show("")
    scenarios = [
        (name, open_document(path).values.get("description", "")) for name, path in bundled().items()
    ]
    show_table(["scenario", ""], scenarios, text_columns=2)


def _show_keys(kind: str) -> None:
    registries = {name: pick.registry for pick in PICKS for name in pick.registry.built_in}
    if kind not in registries:
        raise InputError(f"there is no kind '{kind}'. {did_you_mean(kind, registries)}")
    registry = registries[kind]
    show(f"{registry.noun} {kind}: {about(registry[kind])}")
    if keys := keys_of_kind(json_schema(), registry.noun, kind):
        show_table(
            ["key", "default", ""], [(key.name, key.default, key.meaning) for key in keys], text_columns=3
        )
