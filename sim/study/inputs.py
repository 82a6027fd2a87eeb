"""The files that a study reads, which must travel with its runs and stay the same between them."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from sim.core.errors import InputError
from sim.core.files import parts_of
from sim.data.readers.files import stamp_of


def digest_of(path: Path) -> str:
    try:
        return _digest_of_file(path, stamp_of(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@lru_cache(maxsize=4096)
def _digest_of_file(path: Path, stamp: object) -> str:
    if path.is_dir():
        parts = [(part.relative_to(path).as_posix(), digest_of(part)) for part in parts_of(path)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_named_in(keys: Any, folders: list[Path]) -> Iterator[Path]:
    """The files that a user's own kind may mean by its keys, from any of the folders."""
    if isinstance(keys, Mapping | list):
        for item in keys.values() if isinstance(keys, Mapping) else keys:
            yield from files_named_in(item, folders)
    elif isinstance(keys, str | PurePath):
        paths = (folder / os.path.expanduser(keys) for folder in folders)  # noqa: PTH111 (pathlib may raise)
        yield from (path.resolve() for path in paths if os.path.isfile(path))  # noqa: PTH113
