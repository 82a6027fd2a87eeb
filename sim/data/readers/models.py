"""Linear and mixed-integer models in the MPS and LP formats.

They are parsed here because solvers' readers go on past what they cannot place, and say so only in a log.
"""

import re
from pathlib import Path

from sim.core.errors import InputError
from sim.data.readers.files import kind_of, read_bytes, read_once
from sim.data.readers.lp import read_lp
from sim.data.readers.mps import read_mps
from sim.sets.linear import Model

_ROWS = re.compile(r"^[ \t]*ROWS[ \t]*$", re.I | re.M)
_LP_START = re.compile(r"(?:\s|\\.*\n)*+(?:min|max)(?:imi[sz]e|imum)?\b", re.I)


@read_once
def read_model(path: Path) -> Model:
    """An .mps or .lp file, which may be gzipped. Under another suffix, its contents tell which it is."""
    # Names are ASCII in practice, but comments come in any encoding.
    text = re.sub(r"\r\n?", "\n", read_bytes(path).decode("utf-8-sig", "backslashreplace")).rstrip("\x1a")
    is_mps = kind_of(path) == ".mps" or (kind_of(path) != ".lp" and bool(_ROWS.search(text)))
    if is_mps and not _ROWS.search(text):
        raise InputError(f"{path}: not an MPS file: it has no ROWS section")
    if not is_mps and not _LP_START.match(text):
        raise InputError(
            f"{path}: not an LP file in the CPLEX format, which starts with Minimize or Maximize"
        )
    if not re.search(r"^[ \t]*ENDATA\b" if is_mps else r"\bend\b", text, re.I | re.M):
        last = "ENDATA line" if is_mps else "End line, as the CPLEX format has (lp_solve's is not read)"
        raise InputError(f"{path}: the file may be cut short: it has no {last}")
    return (read_mps if is_mps else read_lp)(path, text)
