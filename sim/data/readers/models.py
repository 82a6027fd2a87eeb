"""Linear and mixed-integer models in the MPS and LP formats, parsed by HiGHS."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sim.core.errors import InputError
from sim.data.readers.files import kind_of, read_bytes
from sim.sets.linear import Model

# HiGHS takes only some ways to ask for a maximum, and minimizes in silence under the others.
_SENSE = re.compile(r"^(?:OBJSENSE?\b(?:\s|^\*.*$)*(\w*)|\*[ \t]*SENSE[ \t]*:[ \t]*(\w+)).*$", re.I | re.M)
_ROWS = re.compile(r"^ROWS\s*$", re.I | re.M)
_LP_START = re.compile(r"(?:\s|\\.*\n)*+(?:min|max)", re.I)
_HARMLESS = re.compile(r"less than|has a space|fixed format|inconsistent bounds|excessively", re.I)


def read_model(path: str | Path) -> Model:
    """An .mps or .lp file, which may be gzipped. Under another suffix, its contents tell which it is."""
    path = Path(path)
    # Names are ASCII in practice, but comments come in any encoding.
    text = "\n".join(read_bytes(path).decode("utf-8-sig", "replace").splitlines()) + "\n"
    is_mps = kind_of(path) == ".mps" or (kind_of(path) != ".lp" and bool(_ROWS.search(text)))
    if is_mps and not _ROWS.search(text):
        raise InputError(f"{path}: not an MPS file: it has no ROWS section")
    if not is_mps and not _LP_START.match(text):
        raise InputError(
            f"{path}: not an LP file in the CPLEX format, which starts with Minimize or Maximize"
        )
    if not re.search(r"^ENDATA\b" if is_mps else r"\bend\b", text, re.I | re.M):
        last = "ENDATA line" if is_mps else "End line, as the CPLEX format has (lp_solve's is not read)"
        raise InputError(f"{path}: the file may be cut short: it has no {last}")
    lp = _parse(path, _SENSE.sub("*", text) if is_mps else text, "mps" if is_mps else "lp")
    return _as_model(path, lp, _maximizes(path, text) if is_mps else lp.sense_.name == "kMaximize")


def _maximizes(path: Path, text: str) -> bool:
    """OBJSENSE decides, on one line or two; without it, the `*SENSE:` comment that PuLP writes."""
    for found in sorted(_SENSE.finditer(text), key=lambda found: found[1] is None)[:1]:
        word = found[1] or found[2] or ""
        if word[:3].lower() not in ("max", "min"):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{path}, line {line}: the objective's sense must be MAX or MIN, not '{word}'")
        return word[:3].lower() == "max"
    return False


def _parse(path: Path, text: str, suffix: str) -> Any:
    import highspy

    highs: Any = highspy.Highs()
    said: list[str] = []
    highs.setOptionValue("log_to_console", False)
    highs.cbLogging.subscribe(lambda event: said.append(event.message))
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"model.{suffix}")
        copy.write_text(text, encoding="utf-8")
        failed = highs.readModel(str(copy)) == highspy.HighsStatus.kError
    # It also warns, and goes on without them, about entries that it cannot place.
    complaints = [
        " ".join(line.partition(":")[2].replace(str(copy), path.name).partition(" |")[0].split())
        for line in said
        if line.startswith(("ERROR", "WARNING")) and not _HARMLESS.search(line)
    ]
    if failed or complaints:
        cause = complaints[0].removesuffix(": ignored") if complaints else "HiGHS cannot parse it"
        raise InputError(f"{path}: not a valid {suffix.upper()} file: {cause}")
    if highs.getHessianNumNz():
        raise InputError(f"{path}: the objective is quadratic; only linear ones can be learned")
    highs.ensureColwise()
    return highs.getLp()


def _as_model(path: Path, lp: Any, maximize: bool) -> Model:
    from scipy import sparse

    if not lp.num_col_:
        raise InputError(f"{path}: the model has no columns")
    columns = list(lp.col_names_) or [f"x{index + 1}" for index in range(lp.num_col_)]
    kinds = [kind.name for kind in lp.integrality_] or ["kContinuous"] * lp.num_col_
    for name, kind, cost in zip(columns, kinds, lp.col_cost_, strict=True):
        if kind.startswith("kSemi"):
            raise InputError(f"{path}: column '{name}' is semi-continuous; model it with a binary column")
        if not np.isfinite(cost):
            raise InputError(f"{path}: the cost of column '{name}' is not a finite number")
    entries = (lp.a_matrix_.value_, lp.a_matrix_.index_, lp.a_matrix_.start_)
    return Model(
        matrix=sparse.csc_array(entries, shape=(lp.num_row_, lp.num_col_), dtype=float),
        bounds=np.array([[*lp.row_lower_, *lp.col_lower_], [*lp.row_upper_, *lp.col_upper_]]),
        integer=np.array(kinds) == "kInteger",
        costs=np.array(lp.col_cost_),
        maximize=maximize,
        rows=list(lp.row_names_) or [f"r{index + 1}" for index in range(lp.num_row_)],
        columns=columns,
    )
