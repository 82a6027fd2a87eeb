"""The files of a report, which may stand among the user's own. Only those still as we wrote them are ours."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from sim.core.errors import RunError
from sim.core.files import replacing

_LIST = ".oilo-report.json"  # Each file's name in the results folder, with its hash.


def write_report(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Replace the last report, and say where. If a name is taken, all go into a folder of their own."""
    withdraw_report(folder)
    homes = (Path("" if n == 0 else "report" if n == 1 else f"report-{n}") for n in count())
    home = next(each for each in homes if all(_is_free(folder, each / name) for name in files))
    hashes = {(home / name).as_posix(): sha256(content).hexdigest() for name, content in files.items()}
    with replacing(folder / _LIST) as file:
        file.write(json.dumps(hashes, indent=1).encode())
    for name, content in files.items():
        path = folder / home / name
        with suppress(OSError):  # Writing then says what is wrong.
            path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    return folder / home


def _is_free(folder: Path, name: Path) -> bool:
    in_the_way = (os.path.lexists(folder / above) and not (folder / above).is_dir() for above in name.parents)
    return not (os.path.lexists(folder / name) or any(in_the_way))


def withdraw_report(folder: Path) -> bool:
    """Remove the last report, and say whether there was one."""
    try:
        hashes = dict(json.loads((folder / _LIST).read_bytes()))
    except OSError, ValueError, TypeError:
        return False
    try:
        for name, digest in hashes.items():
            path, inside = folder / name, not (Path(name).anchor or ".." in Path(name).parts)
            if inside and path.is_file() and sha256(path.read_bytes()).hexdigest() == digest:
                path.unlink()
        (folder / _LIST).unlink()
    except OSError as error:
        raise RunError(f"cannot remove {error.filename} of the last report: {error.strerror}") from None
    return True
