"""Writing to the terminal, where users' text must stay text."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.core.wording import printable


def console(stderr: bool = False) -> Console:
    """In a pipe, lines are as long as they need to be."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 10_000
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def say(message: str, style: str = "") -> None:
    """Progress and errors go to standard error."""
    console(stderr=True).print(Text("\n".join(map(printable, message.split("\n"))), style), soft_wrap=True)


def show(message: str, style: str = "") -> None:
    console().print(plain(message, style))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print a table whose first columns are text and the rest numbers. Numbers are never cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    cells = [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in rows]
    for index, heading in enumerate(headings):
        if index < text_columns:
            table.add_column(plain(heading), overflow="fold")
        else:
            widest = max([*map(cell_len, heading.split()), *(row[index].cell_len for row in cells)])
            table.add_column(plain(heading), justify="right", min_width=widest)
    for row in cells:
        table.add_row(*row)
    console().print(table, crop=False)
