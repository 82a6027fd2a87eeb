"""The one reader of tables: CSV, TSV, either gzipped, Parquet, .xlsx, or a DataFrame."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd
lazy import pyarrow.parquet

from sim.core import limits
from sim.core.arrays import Flags, Indices, Vector
from sim.core.errors import InputError, RowError, did_you_mean
from sim.core.files import parts_of
from sim.data.readers import cells
from sim.data.readers.files import LARGEST, kind_of, read_bytes
from sim.data.readers.sheets import Sheet, folded, read_delimited
from sim.data.readers.workbooks import read_workbook

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # Full-width letters, to ASCII.


class Table:
    """Columns by name, in any letter case. Every error names the source, the line and the column."""

    def __init__(self, source: str, sheet: Sheet) -> None:
        self.source, self.header, self.separator = source, sheet.header, sheet.separator
        self.lines, self._columns = sheet.lines, [_trimmed(column) for column in sheet.columns]
        self._faults = sheet.faults
        blank, repeats_header = np.ones((2, len(self.lines)), np.bool_)
        for name, column in zip(self.header, self._columns, strict=True):
            is_text = pa.types.is_string(column.type)
            blank &= np.asarray(pc.equal(column, "") if is_text else pc.is_null(column, nan_is_null=True))
            repeats_header &= is_text and len(self.header) > 1 and np.asarray(pc.equal(column, name))
        self.keep(~(blank | repeats_header))
        if not len(self):
            for index in self._faults:
                self._column(self.header[index])
            raise InputError(f"{source}: the table has no rows")

    def __len__(self) -> int:
        return len(self.lines)

    def keep(self, rows: Flags) -> None:
        if not rows.all():
            self.lines, self._columns = self.lines[rows], [column.filter(rows) for column in self._columns]

    def first_of(self, *names: str) -> str | None:
        """The first of these columns that the table has."""
        present = set(map(folded, self.header))
        return next((name for name in names if folded(name) in present), None)

    def _index(self, name: str) -> int:
        found = [index for index, each in enumerate(self.header) if each == name] or [
            index for index, each in enumerate(self.header) if folded(each) == folded(name)
        ]
        if not found:
            known = filter(None, self.header)
            raise InputError(f"{self.source}: there is no column '{name}'. {did_you_mean(name, known)}")
        if len(found) > 1:
            raise InputError(f"{self.source}: {len(found)} columns are called '{name}'")
        return found[0]

    def _column(self, name: str) -> pa.Array:
        if (index := self._index(name)) in self._faults:
            line, cause = self._faults[index]
            raise InputError(f"{self.source}, row {line}, column '{self.header[index]}': {cause}")
        return self._columns[index]

    def place(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def error(self, rows: int | Indices, column: str | None, cause: str) -> RowError:
        rows = np.atleast_1d(rows)
        within = f", column '{self.header[self._index(column)]}'" if column else ""
        return RowError(f"{self.source}, {self.place(rows[0])}{within}: {cause}", self.lines[rows])

    @contextmanager
    def _reading(self, column: str) -> Iterator[None]:
        try:
            yield
        except cells.CellError as wrong:
            value = self.texts(column)[wrong.rows[0]].as_py()
            raise self.error(wrong.rows, column, f"{value!r:.60} {wrong}") from None
        except pa.ArrowNotImplementedError, pa.ArrowInvalid:
            raise InputError(f"{self.source}: the column '{column}' holds neither text nor numbers") from None

    def texts(self, column: str) -> pa.Array:
        """The cells as text. A list becomes its items with ' > ' between them."""
        values = self._column(column)
        with self._reading(column):
            if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
                values = pc.binary_join(values.cast(pa.list_(pa.string())), " > ")
            return values.cast(pa.string()).fill_null("")

    def labels(self, column: str) -> tuple[Indices, list[str]]:
        """A code for each row, and the distinct texts in the order in which they appear."""
        texts = self.texts(column)
        if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():  # Older Arrows do not compose accents.
            texts = pa.array([normalize("NFC", text) for text in texts.to_pylist()], pa.string())
        encoded = texts.dictionary_encode()
        # Exports put an apostrophe before text that a spreadsheet would take for a formula.
        names = pc.replace_substring_regex(encoded.dictionary, r"^'([-=+@])", r"\1")
        if cells.matches(names, r"^(-?\d+[.,]0)?$").all():  # Whole numbers, saved from a column of floats.
            names = pc.replace_substring_regex(names, r"[.,]0$", "")
        return encoded.indices.to_numpy().astype(np.int64), names.to_pylist()

    def require_one_spelling(self, column: str) -> None:
        """Refuse a name that differs from another only by a full stop, or by its letters' width."""
        codes, names = self.labels(column)
        known = set(names)
        for code, name in enumerate(names):
            if (usual := name.translate(_NARROW).removesuffix(".")) != name and usual and usual in known:
                cause = f"'{name:.40}' may be '{usual:.40}'. Spell them alike, or further apart"
                raise self.error(np.flatnonzero(codes == code), column, cause)

    def integers(self, column: str) -> Indices | None:
        """The column, if it is stored as whole numbers with no gap. As ids, those need no spelling out."""
        values = self._columns[self._index(column)]
        return values.to_numpy() if pa.types.is_integer(values.type) and not values.null_count else None

    def words(self, column: str) -> list[str]:
        codes, names = self.labels(column)
        return [names[code] for code in codes.tolist()]

    def numbers(self, column: str, infinite: bool = False) -> Vector:
        """NaN where a cell is empty. Yes and no count as 1 and 0."""
        given = self._column(column)
        with self._reading(column):
            if pa.types.is_integer(given.type) or pa.types.is_floating(given.type):
                values = given.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            elif pa.types.is_duration(given.type):
                raise cells.CellError(
                    np.ones(1, np.bool_), "is a duration; give it as a number, in a unit of your choice"
                )
            else:
                values = cells.numbers(self.texts(column), self._usual_marks)
            if (wrong := (np.abs(values) > LARGEST) & ~(infinite & np.isinf(values))).any():
                raise cells.CellError(wrong, f"is too large; numbers may reach {LARGEST:g}")
        return values

    def _usual_marks(self, example: str) -> set[str]:
        """What the other columns show. A point is a decimal point, unless they or semicolons cast doubt."""
        if "." in example and self.separator != ";":
            return self._marks | {"."}
        return self._marks

    @cached_property
    def _marks(self) -> set[str]:
        texts = (column for column in self._columns if pa.types.is_string(column.type))
        return set().union(*(cells.decimal_marks(column[:10_000]) for column in texts))

    def times(self, column: str) -> Vector:
        """Numbers as they are, or dates as days since the earliest."""
        texts = self.texts(column)
        if not cells.matches(texts[:1000], r"\d[-/:]\d|\d\.\d+\.\d{2,4}\b|\pL{3}.*\d|\d.*\pL{3}").any():
            return self.numbers(column)
        with self._reading(column):
            return cells.days(texts)


def _trimmed(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    return column


def read_table(source: Path | pd.DataFrame, wanted: Iterable[str]) -> Table:
    """The names of the `wanted` columns tell the header from any title above it."""
    if not isinstance(source, Path):
        return Table("the table", _from_frame(source))
    kind, names = kind_of(source), set(map(folded, wanted))
    if kind in (".xls", ".ods", ".numbers", ".zip"):
        raise InputError(f"{source}: {kind} files cannot be read. Save the table as .xlsx or .csv")
    if kind in (".parquet", ".pq") or source.is_dir():
        return Table(str(source), _from_parquet(source))
    return Table(
        str(source), (read_workbook if kind in (".xlsx", ".xlsm") else read_delimited)(source, names)
    )


def _from_frame(frame: pd.DataFrame) -> Sheet:
    """Rows are counted from 0, as `iloc` counts them. Named levels of the index are columns too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame, columns = frame.reset_index(levels), []
    for _, series in frame.items():
        values = series.sparse.to_dense() if hasattr(series, "sparse") else series
        try:
            column = pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError, TypeError, ValueError:  # Such as text among numbers.
            column = pa.array(values.astype(object).map(str, na_action="ignore"), from_pandas=True)
        columns.append(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
    return Sheet([str(name).strip() for name in frame.columns], columns, np.arange(len(frame)))


def _from_parquet(path: Path) -> Sheet:
    """One file, or a folder of parts. A folder called year=2024 gives its parts a column."""
    parts, size = [], 0
    try:
        for part in parts_of(path):
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(part)))
            size += 8 * file.metadata.num_rows * file.metadata.num_columns
            if size > limits.DATA_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {limits.DATA_FILE_BYTES:,} bytes")
            table = file.read()
            for name, equals, value in (
                unquote(each).partition("=") for each in part.relative_to(path).parts[:-1]
            ):
                if equals and name not in table.column_names:
                    value = value.replace("__HIVE_DEFAULT_PARTITION__", "")
                    table = table.append_column(name, pa.repeat(value, len(table)))
            parts.append(table)
        table = pa.concat_tables(parts, promote_options="permissive") if len(parts) > 1 else parts[0]
        table.validate(full=True)
        header = [name.strip() for name in table.column_names]
        columns = [column.combine_chunks() for column in table.columns]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None
    return Sheet(header, columns, 1 + np.arange(len(table)))
