import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sim.core.errors import InputError, did_you_mean
from sim.ui.terminal import say
lazy from sim.scenario.json_schema import about, json_schema
lazy from sim.scenario.load import bundled, open_document
lazy from sim.ui.reference import keys_of_kind
lazy from sim.worlds.base import WORLDS


def new(
    kind: Annotated[str, Argument(metavar="KIND", help="A kind of world, or a bundled scenario.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write it to a new file instead.")] = None,
) -> None:
    """Print a commented scenario to start from."""
    content = _scenario(kind).encode()
    if out is None:
        sys.stdout.buffer.write(content)
        return
    try:
        with out.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    say(f"Wrote {out}. To run it: oilo run {out}")


def _scenario(kind: str) -> str:
    examples = bundled()
    for name, path in bundled().items():
        values = open_document(path).values
        if "/" not in name and "operator" not in values:
            world = values["world"]
            examples.setdefault(world if isinstance(world, str) else world["kind"], path)
    if kind in examples:
        return examples[kind].read_text("utf-8")
    if kind not in WORLDS.built_in:
        raise InputError(
            f"there is no world or scenario '{kind}'. {did_you_mean(kind, examples | WORLDS.built_in)}"
        )
    keys = keys_of_kind(json_schema(), "world", kind)
    lines = [f"# {about(WORLDS[kind])}", "replications: 1", "", "world:", f"  kind: {kind}"]
    for key in keys:
        lines += [f"  # {key.meaning}", f"  {'' if key.default else '# '}{key.name}: {key.default}".rstrip()]
    return "\n".join([*lines, ""])
