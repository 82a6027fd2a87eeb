import json
import sys
from typing import Annotated

from typer import Option

lazy from sim.scenario.json_schema import json_schema
lazy from sim.ui.api import api_page
lazy from sim.ui.reference import reference_page


def schema(
    markdown: Annotated[bool, Option("--markdown", help="Print the reference page instead.")] = False,
    api: Annotated[bool, Option("--api", help="Print the reference of the Python API instead.")] = False,
) -> None:
    """Print the JSON Schema of scenario files, for an editor to complete and check them."""
    if api:
        text = api_page()
    else:
        text = reference_page(json_schema()) if markdown else json.dumps(json_schema(), indent=1) + "\n"
    sys.stdout.buffer.write(text.encode())
