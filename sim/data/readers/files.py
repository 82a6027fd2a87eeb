"""The bytes and the text of a data file, with errors that name it."""

import gzip
import zlib
from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, cast

from sim.core import limits
from sim.core.errors import InputError
from sim.core.files import parts_of
from sim.core.notes import listening, tell

LARGEST = 1e100  # Of the numbers in a file. Their squares can still be added.


def kind_of(path: Path) -> str:
    """The file's suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The file's contents, unpacked if its name ends in `.gz`."""
    too_large = InputError(f"{path}: the file holds more than {limits.DATA_FILE_BYTES:,} bytes")
    pieces, size = [], 0
    try:
        if path.stat().st_size > limits.DATA_FILE_BYTES:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while piece := file.read(2**24):
                pieces.append(piece)
                if (size := size + len(piece)) > limits.DATA_FILE_BYTES:
                    raise too_large
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    return b"".join(pieces)


def read_text(path: Path) -> str:
    """The file as UTF-8 text, with every line ending as a newline."""
    data = read_bytes(path)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        advice = 'Save the file as UTF-8; in Excel, choose the type "CSV UTF-8"'
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. {advice}") from None


def stamp_of(path: Path) -> tuple[object, ...]:
    """Changes whenever the file does. Put it in the key of anything cached from the file."""
    statuses = ((part, part.stat()) for part in parts_of(path))
    return tuple((part, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for part, status in statuses)


def read_once[Reader: Callable[..., Any]](read: Reader) -> Reader:
    """Remember what a function makes of a file, its first argument, so that a study's runs share it."""

    @lru_cache(maxsize=4)
    def remembered(stamp: object, *arguments: Any) -> tuple[Any, list[str]]:
        notes: list[str] = []
        with listening(notes.append):
            return read(*arguments), notes

    @wraps(read)
    def recall(path: Path, *others: Any) -> Any:
        made, notes = remembered(stamp_of(path), path, *others)
        for note in notes:
            tell(note)
        return made

    return cast(Reader, recall)
