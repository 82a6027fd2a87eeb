"""Finding the table in an .xlsx workbook, and reading it as it looks."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import numpy as np
import pyarrow as pa
lazy import openpyxl
lazy from openpyxl.utils import coordinate_to_tuple, range_boundaries

from sim.core import limits
from sim.core.errors import InputError
from sim.core.notes import tell
from sim.core.wording import counted
from sim.data.readers.files import read_bytes
from sim.data.readers.sheets import TITLE_LINES, Sheet, merit

UNCALCULATED = "this formula was never calculated. Open the workbook in a spreadsheet program, and save it"


@dataclass
class _Looks:
    """What a sheet holds besides values. Rows and columns count from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)  # Left, top, right and bottom.
    uncalculated: list[tuple[int, int]] = field(default_factory=list)


def read_workbook(path: Path, wanted: set[str]) -> Sheet:
    """The sheet whose header fits best. A formula counts as the value that it last showed."""
    data = io.BytesIO(read_bytes(path))
    try:
        archive = zipfile.ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > limits.DATA_FILE_BYTES:
            raise ValueError(f"it unpacks to more than {limits.DATA_FILE_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # About styles, which do not matter here.
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        sheet, top = _header_of(book, wanted)
        rows = list(map(_texts, sheet.iter_rows(min_row=top, values_only=True))) or [[]]
        looks = _looks_of(archive, sheet._worksheet_path)
    except Exception as error:  # A damaged workbook can fail in many ways.
        raise InputError(f"{path}: cannot be read as an .xlsx workbook: {error}") from None
    return _as_seen(path, rows, top, looks)


def _header_of(book: Any, wanted: set[str]) -> tuple[Any, int]:
    merits = {}
    for sheet in [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        for line, row in enumerate(sheet.iter_rows(max_row=TITLE_LINES, values_only=True), 1):
            merits[sheet, line] = merit(_texts(row), wanted)
    best = max(merits, key=merits.__getitem__, default=(book.worksheets[0], 1))
    for sheet, line in merits:
        if sheet is not best[0] and merits[sheet, line] == merits[best] and merits[best][0]:
            raise ValueError(f"the sheets '{best[0].title}' and '{sheet.title}' both fit. Hide all but one")
    return best


def _looks_of(archive: zipfile.ZipFile, part: str) -> _Looks:
    """openpyxl tells none of this in the mode that reads a large sheet in little memory."""
    # Programs that cannot calculate store nothing or zero for a formula, and ask the next one to do it.
    is_stale = any(
        re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(name))
        for name in archive.namelist()
        if name.endswith("workbook.xml")
    )
    looks, line = _Looks(), 0
    for _, element in iterparse(archive.open(part)):
        if element.tag.endswith("}mergeCell"):
            looks.merged.append(range_boundaries(element.attrib["ref"]))
        elif element.tag.endswith("}row"):
            line = int(element.get("r", line + 1))
            if element.get("hidden") in ("1", "true"):
                looks.hidden_rows.add(line)
            for place, cell in enumerate(element, 1):
                if len(cell) and cell[0].tag.endswith("}f"):
                    value = cell.findtext("{*}v")
                    if (not value and cell.get("t") != "str") or (value == "0" and is_stale):
                        name = cell.get("r")
                        looks.uncalculated.append(coordinate_to_tuple(name) if name else (line, place))
            element.clear()
    return looks


def _as_seen(path: Path, rows: list[list[str]], top: int, looks: _Looks) -> Sheet:
    """`rows` starts with the header, which is the sheet's row `top`."""
    header, width = [name.strip() for name in rows[0]], max(map(len, rows))
    if not any(header):
        raise InputError(f"{path}: the file is empty")
    cells = np.array([row + [""] * (width - len(row)) for row in rows], object)
    for left, first, right, last in looks.merged:
        if first > top and left <= width and first - top < len(cells):
            across = right if left > 1 or right < width else left  # Across the whole table, it is a heading.
            cells[first - top : last - top + 1, left - 1 : across] = cells[first - top, left - 1]
    lines = top + np.arange(len(rows))
    shown = (lines > top) & ~np.isin(lines, list(looks.hidden_rows))
    if hidden := [line for line in lines[1:][~shown[1:]] if any(cells[line - top])]:
        tell(f"Left out {counted(len(hidden), 'hidden row')} of {path.name}, from row {hidden[0]}")
    faults: dict[int, tuple[int, str]] = {}
    for line, column in looks.uncalculated:
        if line == top:
            raise InputError(f"{path}, row {line}: {UNCALCULATED}")
        if line > top and line not in looks.hidden_rows:
            faults.setdefault(column - 1, (line, UNCALCULATED))
    columns = [pa.array(column, pa.string()) for column in cells[shown].T]
    return Sheet(header + [""] * (width - len(header)), columns, lines[shown], faults=faults)


def _texts(row: Sequence[object]) -> list[str]:
    """A true number gets a fourth decimal in place of three, which could be taken for thousands."""
    texts = ("" if cell is None else str(cell) for cell in row)
    return [
        text + "0" * (isinstance(cell, float) and text[-4:-3] == ".")
        for cell, text in zip(row, texts, strict=True)
    ]
