"""Writing a file whole or not at all."""

import os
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
