"""The MPS format, free or fixed."""

import re
from collections.abc import Callable
from math import inf
from pathlib import Path

from sim.core.errors import InputError, did_you_mean
from sim.data.readers.draft import SEMI_CONTINUOUS, Draft
from sim.sets.linear import Model

_REFUSED = {
    **dict.fromkeys(("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX"), "quadratic terms"),
    **dict.fromkeys(("SOS", "SETS"), "special ordered sets"),
    "INDICATORS": "indicator constraints",
}
_WITH_A_VALUE = ("OBJSENSE", "OBJSENS", "OBJNAME", "QSECTION", "QCMATRIX")  # On the section's own line.
_FIXED_FIELDS = ((1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61))
_FIXED_LINE = re.compile(r" .{2} .{8}  .{8}  .{12}   .{8}  .{12} *")
_PULP_SENSE = re.compile(r"^\*[ \t]*SENSE[ \t]*:[ \t]*max", re.IGNORECASE | re.MULTILINE)
# Under that comment PuLP 4 negates the costs, and PuLP 3 does not. Only their exponents differ: e0 and e+00.
_PULP_4_NUMBER = re.compile(r" -?\d\.\d{12}e-?\d$", re.MULTILINE)
_WITHOUT_A_VALUE = {"FR": (-inf, inf), "MI": (-inf, None), "PL": (None, inf), "BV": (0.0, 1.0)}


def read_mps(path: Path, text: str) -> Model:
    """Spaces part the fields. Only in the fixed format, where their places do, may a name hold one."""
    free, fixed = _Mps(path, text), _Mps(path, text)
    try:
        return free.read(text, str.split)
    except InputError as error:
        data = (line for line in text.split("\n") if line.startswith(" "))
        if not all(_FIXED_LINE.fullmatch(line.ljust(61)) for line in data):
            raise
        try:
            return fixed.read(text, _fixed_fields)
        except InputError as other:
            raise (other if fixed.line > free.line else error) from None


def _fixed_fields(line: str) -> list[str]:
    if not line.startswith(" "):
        return line.split()
    return [field for start, end in _FIXED_FIELDS if (field := line[start:end].strip())]


class _Mps(Draft):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(path, text)
        self.maximize = bool(_PULP_SENSE.search(text))  # OBJSENSE overrules this comment.
        self.is_negated = self.maximize and bool(_PULP_4_NUMBER.search(text))
        self.kinds: dict[str, str] = {}  # Of every row. Those of kind N constrain nothing.
        self.objective = ""
        self.rhs: dict[str, float] = {}
        self.ranges: dict[str, float] = {}
        self.is_marked = False
        self.sections: dict[str, Callable[[list[str]], None]] = {
            "NAME": lambda fields: None,
            **dict.fromkeys(("OBJSENSE", "OBJSENS"), self._sense),
            "OBJNAME": self._objective,
            **dict.fromkeys(("ROWS", "LAZYCONS", "USERCUTS"), self._row),
            "COLUMNS": self._entries,
            "RHS": lambda fields: self._values(fields, self.rhs),
            "RANGES": lambda fields: self._values(fields, self.ranges),
            "BOUNDS": self._bound,
        }

    def read(self, text: str, split: Callable[[str], list[str]]) -> Model:
        section = ""
        for number, line in enumerate(text.split("\n"), 1):
            if line.startswith("*") or not (fields := split(line)):
                continue
            if self._is_heading(line, fields):
                if section.startswith("OBJSENS"):
                    self._sense([""])
                section, fields = fields[0].upper(), fields[1:]
            self.line = number
            if not fields:
                continue
            if section in _REFUSED:
                raise self.error(f"the model has {_REFUSED[section]}; only linear models can be learned")
            if section not in self.sections:
                raise self.error(f"{line.strip()!r:.40} lies outside the sections from NAME to ENDATA")
            self.sections[section](fields)
            section = "" if section in _WITH_A_VALUE else section
        return self._finished()

    def _is_heading(self, line: str, fields: list[str]) -> bool:
        """A column may be called NAME, and a set of values RHS."""
        word = fields[0].upper()
        if len(fields) == 1:
            return word in self.sections or word in _REFUSED or word == "ENDATA"
        if word == "NAME":
            return not self.kinds
        return word in _WITH_A_VALUE and len(fields) == 2 and not (line[0].isspace() and self.kinds)

    def _sense(self, fields: list[str]) -> None:
        if fields[0][:3].lower() not in ("max", "min"):
            raise self.error(f"the objective's sense must be MAX or MIN, not '{fields[0]:.40}'")
        self.maximize, self.is_negated = fields[0][:3].lower() == "max", False

    def _objective(self, fields: list[str]) -> None:
        if self.columns:
            raise self.error("OBJNAME must come before COLUMNS")
        self.objective = fields[0]

    def _row(self, fields: list[str]) -> None:
        if len(fields) != 2 or fields[0].upper() not in ("N", "L", "G", "E"):
            raise self.error(f"expected N, L, G or E and a row's name, not {' '.join(fields)!r:.60}")
        kind, name = fields[0].upper(), fields[1]
        if name in self.kinds:
            raise self.error(f"two rows are called '{name}'")
        self.kinds[name] = kind
        if kind == "N":
            self.objective = self.objective or name
        else:
            self.add_row(name, (-inf, inf))

    def _pairs(self, fields: list[str]) -> list[tuple[str, str]]:
        if not fields or len(fields) % 2:
            raise self.error("expected a name, and then rows, each with its number")
        for row in fields[::2]:
            if row not in self.kinds:
                raise self.error(f"ROWS does not declare '{row:.60}'. {did_you_mean(row, self.kinds)}")
        return list(zip(fields[::2], fields[1::2], strict=True))

    def _entries(self, fields: list[str]) -> None:
        if fields[-1].upper().strip("'\"") in ("INTORG", "INTEND"):
            self.is_marked = "INTORG" in fields[-1].upper()
            return
        column = self.column(name := fields[0])
        if self.is_marked:
            self.integer.add(column)
        for row, text in self._pairs(fields[1:]):
            value = self.coefficient(text, name)
            if (
                column in self.costs
                if row == self.objective
                else (self.rows.get(row), column) in self.entries
            ):
                raise self.error(f"'{name}' has two coefficients in the row '{row}'")
            if row == self.objective:
                self.costs[column] = -value if self.is_negated else value
            elif row in self.rows:
                self.entries[self.rows[row], column] = value

    def _values(self, fields: list[str], given: dict[str, float]) -> None:
        """The name of the set of values comes first, or is left out."""
        for row, text in self._pairs(fields[len(fields) % 2 :]):
            if given.setdefault(row, value := self.number(text, row)) != value:
                raise self.error(f"the row '{row}' has two values here, {given[row]:g} and {value:g}")

    def _bound(self, fields: list[str]) -> None:
        kind, fields = fields[0].upper(), fields[1:]
        if kind in _WITHOUT_A_VALUE and 1 <= len(fields) <= 3:  # Some writers give one all the same.
            is_first = len(fields) == 1 or (fields[0] in self.columns and fields[1] not in self.columns)
            self.bound(name := fields[not is_first], *_WITHOUT_A_VALUE[kind])
        elif kind in ("LO", "LI", "UP", "UI", "FX") and 2 <= len(fields) <= 3:
            value = self.number(fields[-1], name := fields[-2])
            self.bound(name, None if kind[0] == "U" else value, None if kind[0] == "L" else value)
        elif kind in ("SC", "SI") and fields:
            raise self.error(f"column '{fields[1 if len(fields) > 2 else 0]}' {SEMI_CONTINUOUS}")
        else:
            raise self.error(f"expected a bound, such as UP BND x 4, not {' '.join([kind, *fields])!r:.60}")
        if kind in ("BV", "LI", "UI"):
            self.integer.add(self.columns[name])

    def _finished(self) -> Model:
        if self.objective and self.kinds.get(self.objective) != "N":
            raise InputError(f"{self.path}: OBJNAME names '{self.objective}', which is no row of kind N")
        for name, row in self.rows.items():
            kind, rhs = self.kinds[name], self.rhs.get(name, 0.0)
            width = self.ranges.get(name, 0.0 if kind == "E" else inf)
            is_below = kind == "L" or (kind == "E" and width < 0)
            far = abs(width) * (-1 if is_below else 1) + (rhs if abs(width) < inf else 0)
            self.sides[row] = (far, rhs) if is_below else (rhs, far)
        # By custom, a column between markers is binary unless it has some bound.
        self.upper |= dict.fromkeys(self.integer - self.lower.keys() - self.upper.keys(), 1.0)
        return self.model()
