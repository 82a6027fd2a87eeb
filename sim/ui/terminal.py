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
    """Print a table whose first columns are text and the rest numbers. Numbers are never cut short.

    One that is too wide is set closer, or else in parts, each of which repeats the text.
    """
    cells, screen = (
        [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in rows],
        console(),
    )
    widths = [
        max([0, *map(cell_len, printable(heading).split()), *(row[index].cell_len for row in cells)])
        for index, heading in enumerate(headings)
    ]
    for place, part in enumerate(_parts(widths, text_columns, screen.width)):
        spare = screen.width + 2 - sum(widths[index] + 2 for index in part)
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(spare >= 0), 0, 0)
        )
        is_tight = -len(part) < spare < sum(cell_len(headings[index]) for index in part)
        for index in part:
            whole = max(widths[index], cell_len(printable(headings[index])))
            width = None
            if is_tight:  # Rich would fold the text before it broke a heading into lines.
                width = whole if whole - widths[index] <= spare else widths[index]
                spare -= width - widths[index]
            if index < text_columns:
                table.add_column(plain(headings[index]), overflow="fold", width=width)
            else:
                table.add_column(
                    plain(headings[index]), justify="right", min_width=widths[index], width=width
                )
        for row in cells:
            table.add_row(*(row[index] for index in part))
        if place:
            screen.print()
        screen.print(table, crop=False)


def _parts(widths: list[int], text_columns: int, room: int) -> list[list[int]]:
    """The columns of each part. Text that takes up most of the room is folded instead."""
    labels = list(range(min(text_columns, len(widths))))
    taken = min(sum(widths[index] + 1 for index in labels), 3 * room // 4)
    parts, used = [labels.copy()], taken
    for index in range(text_columns, len(widths)):
        if used + widths[index] > room and parts[-1] != labels:
            parts.append(labels.copy())
            used = taken
        parts[-1].append(index)
        used += widths[index] + 1
    return parts
