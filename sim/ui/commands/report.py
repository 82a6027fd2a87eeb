import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument

from sim.ui.terminal import say
lazy from sim.ui.reporting import report as write_report


def report(folder: Annotated[Path, Argument(metavar="DIR", help="The results of a run.")]) -> None:
    """Write DIR/report.html, with its figures as PDF and PNG and its table as LaTeX."""
    with warnings.catch_warnings(record=True) as caught:
        print(write_report(folder))
    for message in dict.fromkeys(str(each.message) for each in caught):
        say(message)
