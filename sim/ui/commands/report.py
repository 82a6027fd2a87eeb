from pathlib import Path
from typing import Annotated

from typer import Argument


def report(folder: Annotated[Path, Argument(metavar="DIR", help="The results of a run.")]) -> None:
    """Write DIR/report.html, with its figures as PDF and PNG and its table as LaTeX."""
    from sim.ui.report import report as write_report

    print(write_report(folder))
