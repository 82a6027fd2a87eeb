"""The files that a study reads, which must travel with its runs and stay the same between them."""

import ast
import hashlib
from functools import lru_cache
from pathlib import Path

from sim.core.errors import InputError
from sim.data.readers.files import stamp_of


def digest_of(path: Path) -> str:
    try:
        return _digest_of_file(path, stamp_of(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@lru_cache(maxsize=4096)
def _digest_of_file(path: Path, stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def with_imports(path: Path) -> list[Path]:
    """A file and, if it is Python, the modules and packages beside it that it imports, however indirectly."""
    found = [path]
    for file in found if path.suffix == ".py" else ():
        for name in sorted(_imported_by(file, digest_of(file)) - {"sim"}):
            beside = [*path.parent.glob(f"{name}.py"), *sorted((path.parent / name).rglob("*.py"))]
            found += [each for each in beside if each not in found]
    return found


@lru_cache(maxsize=4096)
def _imported_by(path: Path, digest: str) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # Whoever runs the file reports that.
        return frozenset()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return frozenset(name.partition(".")[0] for name in names)
