"""The bytes of a file that grows, or of a pipe, as they arrive."""

import os
import select
import time
import zlib
from pathlib import Path

from sim.core.errors import InputError
from sim.data.readers.files import kind_of

PIECE = 2**18
OVERLAP = 2**12  # So many bytes of a file are read again each time, to see that it is still the same.


class GrowingFile:
    """`-` is standard input. A pipe has `ended` once it is closed, and a file never has."""

    def __init__(self, path: Path) -> None:
        is_input = str(path) == "-"
        self.path, self.name = path, "standard input" if is_input else str(path)
        self.size = self.checksum = 0  # Of all that has been read.
        self.ended = False
        self._last = b""
        if path.suffix.lower() == ".gz" or kind_of(path) in (".parquet", ".pq", ".xlsx") or path.is_dir():
            raise InputError(f"{path}: only plain text can be followed. Pipe it as CSV to `oilo fit -`")
        self._pipe = 0 if is_input else os.open(path, os.O_RDONLY) if path.is_fifo() else None

    def read(self, patience: float, most: int = PIECE) -> bytes:
        """What has arrived, or nothing after so many seconds."""
        try:
            piece = (self._from_file if self._pipe is None else self._from_pipe)(patience, most)
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read: {error.strerror}") from None
        self.size, self.checksum = self.size + len(piece), zlib.crc32(piece, self.checksum)
        return piece

    def _from_pipe(self, patience: float, most: int) -> bytes:
        assert self._pipe is not None
        if not select.select([self._pipe], [], [], patience)[0]:
            return b""
        piece = os.read(self._pipe, most)
        self.ended = not piece
        return piece

    def _from_file(self, patience: float, most: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.size - len(self._last))
            if file.read(len(self._last)) != self._last:
                raise InputError(f"{self.name} was truncated or replaced while it was followed")
            piece = file.read(most)
        self._last = (self._last + piece)[-OVERLAP:]
        if not piece:
            time.sleep(patience)
        return piece

    def skip(self, size: int, checksum: int) -> bool:
        """Pass over what an earlier command read. Returns whether it is still the same."""
        while self.size < size and not self.ended:
            if not self.read(0.1, min(PIECE, size - self.size)) and self._pipe is None:
                break
        return (self.size, self.checksum) == (size, checksum)
