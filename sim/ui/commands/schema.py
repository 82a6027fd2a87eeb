import json
import sys
from typing import Annotated

from typer import Option


def schema(
    markdown: Annotated[bool, Option("--markdown", help="Print the reference page instead.")] = False,
    api: Annotated[bool, Option("--api", help="Print the reference of the Python API instead.")] = False,
) -> None:
    """Print the JSON Schema of scenario files, for an editor to complete and check them."""
    from sim.scenario.json_schema import json_schema
    from sim.ui.api import api_page
    from sim.ui.reference import reference_page

    if api:
        text = api_page()
    else:
        text = reference_page(json_schema()) if markdown else json.dumps(json_schema(), indent=1) + "\n"
    sys.stdout.buffer.write(text.encode())
