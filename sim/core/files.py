"""Writing a file whole or not at all, and finding the files that a folder of data is made of."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from sim.core.errors import RunError

UNFINISHED = ".oilo-part"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place and the permissions of `path` once it is on the disk."""
    target = path.expanduser().resolve()
    draft = target.with_name(f".{uuid4().hex}{UNFINISHED}")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        advice = "What was saved is intact: put this right, and the same command carries on"
        raise RunError(f"cannot write {path}: {error.strerror or error}. {advice}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def parts_of(path: Path) -> list[Path]:
    """A file itself, or the parts of a Parquet folder, with part 2 before part 10."""
    if not path.is_dir():
        return [path]
    parts = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if name[0] not in "._"]  # Writers keep their drafts in these.
        parts += [Path(folder, name) for name in names if re.fullmatch(r"[^._].*\.(parquet|parq|pq)", name)]
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part)))
