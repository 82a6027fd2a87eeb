"""A grid of character cells to draw on. Rich's own layout costs too much for every frame of a fast run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Self

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from sim.core.wording import printable

FAINT = "#808080"
Cell = tuple[str, str]  # A character, and its style.
Span = str | tuple[str, str]  # Text, with or without a style.


@dataclass(frozen=True)
class Canvas:
    """A rectangle of the screen. Its parts share its cells, and nothing is drawn outside a part."""

    cells: list[list[Cell]]
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def blank(cls, width: int, height: int) -> Self:
        return cls([[(" ", "")] * width for _ in range(height)], 0, 0, width, height)

    def part(self, left: int, top: int, width: int, height: int) -> Self:
        width, height = max(min(width, self.width - left), 0), max(min(height, self.height - top), 0)
        return replace(self, left=self.left + left, top=self.top + top, width=width, height=height)

    def above_and_below(self, rows: int) -> tuple[Self, Self]:
        return self.part(0, 0, self.width, rows), self.part(0, rows, self.width, self.height)

    def left_and_right(self, columns: int) -> tuple[Self, Self]:
        return self.part(0, 0, columns, self.height), self.part(columns, 0, self.width, self.height)

    def put(self, x: int, y: int, character: str, style: str = "") -> None:
        if 0 <= x < self.width and 0 <= y < self.height:
            self.cells[self.top + y][self.left + x] = (character, style)

    def write(self, x: int, y: int, *spans: Span) -> int:
        """Returns the column after the text."""
        for span in spans if 0 <= y < self.height else ():
            text, style = (span, "") if isinstance(span, str) else span
            row = self.cells[self.top + y]
            for character in fitted(text, self.width - x):
                at, size = self.left + x, 1 if character < "\u0300" else cell_len(character)
                if size == 0:  # An accent joins the letter before it.
                    row[at - 1] = (row[at - 1][0] + character, style)
                elif x + size <= self.width:
                    row[at : at + size] = [(character, style), ("", style)][:size]
                x += size
        return x

    def facts(self, facts: Iterable[tuple[str, str]]) -> Self:
        """Write names with their values on as many lines as keep each whole, and return what is below."""
        x = y = 0
        for name, value in facts:
            if x and x + cell_len(printable(f"{name} {value}")) > self.width:
                x, y = 0, y + 1
            x = self.write(x, y, (f"{name} ", FAINT), value) + 3
        return self.above_and_below(y + bool(x))[1]

    def framed(self, *title: Span) -> Self:
        """Draw a border with a title, and return the inside."""
        if self.width < 8 or self.height < 3:
            return self.part(0, 0, 0, 0)
        line = "─" * (self.width - 2)
        self.write(0, 0, (f"╭{line}╮", FAINT))
        self.write(0, self.height - 1, (f"╰{line}╯", FAINT))
        for y in range(1, self.height - 1):
            self.put(0, y, "│", FAINT)
            self.put(self.width - 1, y, "│", FAINT)
        self.part(1, 0, self.width - 2, 1).write(0, 0, " ", *title, " ")
        return self.part(2, 1, self.width - 4, self.height - 2)

    def table(self, rows: Sequence[Sequence[Span]], label_width: int) -> tuple[int, list[str]]:
        """A column of labels, then as many columns of numbers as fit. Empty ones are left out.

        Returns where a next column would start, and the headings of those that did not fit.
        """
        crowded_out = []
        x, cells = 0, [[(span, "") if isinstance(span, str) else span for span in row] for row in rows]
        for index, column in enumerate(zip(*cells, strict=True)):
            if index and not any(text for text, _ in column[1:]):
                continue
            width = max(cell_len(printable(text)) for text, _ in column)
            width = width if index else min(width, label_width)
            if x + width > self.width:
                crowded_out.append(column[0][0])
                continue
            for y, (text, style) in enumerate(column):
                text = fitted(text, width)
                self.write(x + (width - cell_len(text) if index else 0), y, (text, style))
            x += width + 2
        return x, crowded_out

    def __rich_console__(self, *_: object) -> Iterator[Segment]:
        for row in self.cells:
            for style, stretch in groupby(row, itemgetter(1)):
                yield Segment("".join(map(itemgetter(0), stretch)), Style.parse(style) if style else None)
            yield Segment.line()


def fitted(text: str, width: int) -> str:
    text = printable(text)
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""
