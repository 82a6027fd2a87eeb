"""Finding the table in delimited text, below any title and between any empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sim.core.arrays import Indices
from sim.core.errors import InputError
from sim.data.readers.files import read_text

SEPARATORS = ",;\t| "
TITLE_LINES = 50  # The header is looked for this far down.
_TOP_BYTES = 2**16


@dataclass
class Sheet:
    header: list[str]
    columns: list[pa.Array]
    lines: Indices  # Where each row starts.
    separator: str | None = None
    faults: dict[int, tuple[int, str]] = field(default_factory=dict)  # A line and a cause, by column.
    misshapen: dict[int, str] = field(default_factory=dict)  # By line, for rows of the wrong width.


def folded(name: object) -> str:
    """A column's name without its letter case, or its way of joining words. It is not for values."""
    return re.sub(r"\s+-\s+|(?<=[^\W_])-(?=[^\W_])|\s+", "_", str(name).casefold().strip())


def merit(cells: Sequence[str], wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like the header: by the names that are wanted, and then by its width."""
    names = {folded(cell) for cell in cells} - {""}
    return len(names & wanted), len(names)


def _fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _without_markdown(path: Path, text: str) -> str:
    """A table copied from a chat or a page: no fence or words below it, and no rule under its header."""
    fence = re.search(r"^ *(```|~~~)", text[:_TOP_BYTES], re.MULTILINE)
    if fence and text.count('"', 0, fence.start()) % 2 == 0:  # Within quotation marks, it is a value.
        parts = re.split(r"^ *(?:```|~~~)[\w~` ]*$", text, flags=re.MULTILINE)
        if len(parts) > 3:
            raise InputError(f"{path}: it holds several fenced blocks. Keep only the table")
        text = "\n" * parts[0].count("\n") + parts[1] if len(parts) == 3 else "".join(parts)
    top = re.sub(
        r"^ *\|?( *:?-{3,}:? *\|)+( *:?-{3,}:?)? *$", "", text[:_TOP_BYTES], count=1, flags=re.MULTILINE
    )
    return top + text[_TOP_BYTES:]


def read_delimited(path: Path, wanted: set[str]) -> Sheet:
    text = _without_markdown(path, read_text(path))
    head = find_header(path, text, wanted)
    body = "".join(text.split("\n", head.lines[0])[head.lines[0] :])
    sheet = split_rows(path, head, body.rstrip("\n\x1a"), wanted)
    for line, cause in sheet.misshapen.items():
        raise InputError(f"{path}, line {line}: {cause}")
    return sheet


@contextmanager
def _splitting(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path}: cannot be read as a table: {str(error)!r:.200}") from None


def find_header(path: Path | str, text: str, wanted: set[str]) -> Sheet:
    """A sheet with no rows yet, whose one line is the header's."""
    top = [line[:-1] for line in islice(io.StringIO(text[: 2**22] + "\n"), TITLE_LINES)]
    with _splitting(path):
        merits = {
            (above, separator): merit(_fields(line, separator), wanted)
            for above, line in enumerate(top)
            for separator in SEPARATORS
            # Spaces part the words of a title too, so they count only where nothing else parts the rows.
            if separator != " " or _is_spaced(top[above:], wanted)
        }
        above, separator = max(merits, key=merits.__getitem__)
        header = [name.strip() for name in _fields(top[above], separator)]
    if not any(header):
        raise InputError(f"{path}: the file is empty")
    header = [name for name in header if name or separator != " "]
    return Sheet(header, [], np.array([above + 1]), separator)


def _is_spaced(lines: list[str], wanted: set[str]) -> bool:
    names = lines[0].split()
    rows = [line for line in lines[1:] if line.strip()][:3]
    return (
        not any(set(line) & set(";\t|") for line in lines[:1] + rows)
        and "," not in lines[0]
        and merit(names, wanted)[0] > 1
        and all(len(_fields(row.strip(), " ")) == len(names) for row in rows)
    )


def split_rows(path: Path | str, head: Sheet, body: str, wanted: set[str]) -> Sheet:
    """The rows of `body`, which starts on the line after that of `head`."""
    if head.separator == " ":
        body = "\n".join(" ".join(line.split()) for line in body.split("\n"))
    with _splitting(path):
        return _split(path, head, body, wanted)


def is_one_row(line: str, separator: str) -> bool:
    """Whether a line closes every quoted value that it opens."""
    try:
        return not _fields(line + "\n", separator)[-1].endswith("\n")
    except csv.Error:
        return False


def _split(path: Path | str, head: Sheet, body: str, wanted: set[str]) -> Sheet:
    """Arrow splits the rows that are as wide as the header, and hands over the others."""
    width, separator = len(head.header), head.separator or ","
    names = list(map(str, range(width)))
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.py_buffer((body + "\n").encode()),
        read_options=pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        parse_options=pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [column.combine_chunks() for column in table.columns]
    count = len(table) + len(odd)
    rows = {row: _fields(line, separator) for row, line in odd.items()}
    if rows:
        order = np.argsort(np.append(np.delete(np.arange(count), list(rows)), list(rows)))
        padded = zip(*((row + [""] * width)[:width] for row in rows.values()), strict=True)
        columns = [
            pa.concat_arrays([column, pa.array(more, pa.string())]).take(order)
            for column, more in zip(columns, padded, strict=True)
        ]
    lines = head.lines[0] + 1 + np.arange(count)
    if '"' in body:  # A quoted field may run over several lines.
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        lines += np.cumsum(breaks) - breaks
        if any(column[-1].as_py().endswith("\n") for column in columns) and not body.endswith('"'):
            raise InputError(f"{path}, line {lines[-1]}: a quotation mark is never closed")
    # A row may stop early only where the reader will see that something is missing.
    last = max(index for index, name in enumerate(head.header) if name)
    least = 0 if folded(head.header[last]) in wanted else last + 1
    misshapen = {}
    for row, fields in rows.items():
        if "".join(fields[width:]).strip() or (len(fields) < least and "".join(fields).strip()):
            hint = ". Put quotes around a value that holds a comma" * (
                len(fields) > width and separator == ","
            )
            misshapen[lines[row]] = f"the header has {width} fields, and this row has {len(fields)}{hint}"
    return Sheet(head.header, columns, lines, separator, misshapen=misshapen)
