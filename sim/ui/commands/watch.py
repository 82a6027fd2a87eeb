from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sim.ui import options
lazy from sim.ui.watching import follow_journal, print_standing

Folder = Annotated[
    Path, Argument(metavar="FOLDER", help="A study's folder, or one such as results/ for the latest in it.")
]
Once = Annotated[bool, Option("--once", help="Print how it stands, and leave.")]


def watch(folder: Folder, once: Once = False, live: options.Live = True) -> None:
    """Follow a study that another command is running. Leaving stops nothing."""
    if once:
        print_standing(folder.expanduser())
    else:
        follow_journal(folder.expanduser(), live)
