"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

lazy from sim.scenario.document import Document
lazy from sim.scenario.load import open_document
lazy from sim.scenario.overrides import with_override

Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A YAML file, or a bundled name such as shop.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one key, as in world.budget=30. May be repeated."),
]
Out = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Save here, and run only what is missing. By default a new folder under results/."
    ),
]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, metavar="N", help="The number of local processes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Live = Annotated[bool, Option(help="Draw the dashboard, if there is a terminal.")]
Pace = Annotated[
    float | None,
    Option(min=0.5, max=1e9, metavar="N", help="Slow each run to N rounds a second, to watch it."),
]
Json = Annotated[bool, Option("--json", help="Print the summary rows as JSON, and nothing else.")]


def document_of(scenario: str, settings: list[str] | None) -> Document:
    document = open_document(scenario)
    for text in settings or []:
        document = with_override(document, text)
    return document
