"""The CPLEX LP format, with the names that Gurobi and OR-Tools put in it, such as x[1,a]."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from sim.data.readers.draft import SEMI_CONTINUOUS, Draft
from sim.sets.linear import Model

_LETTER = r"[^\s+\-*^<>=:\[\]]"
_TOKEN = re.compile(
    rf"""(?P<label>^\s*[^\s:<>=]+(?=\s*:(?!:)))\s*:
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?(?!{_LETTER}|\[))
    | (?P<relation><=?|>=?|=[<>=]?) | (?P<sign>[-+](?!>))
    | (?P<name>subject\s+to\b|such\s+that\b|semi-continuous\b|lazy\s+constraints\b|user\s+cuts\b
        |general\s+constraints\b|(?![,.])(?:{_LETTER}|(?<={_LETTER}|\])\[[^\[\]]*\])++)(?P<colon>\s*:)?
    | (?P<other>\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_SECTIONS = {
    **dict.fromkeys(
        ("subject to", "such that", "st", "s.t.", "st.", "lazy constraints", "user cuts"), "rows"
    ),
    **dict.fromkeys(("bounds", "bound"), "bounds"),
    **dict.fromkeys(("general", "generals", "gen", "integer", "integers"), "general"),
    **dict.fromkeys(("binary", "binaries", "bin"), "binary"),
    **dict.fromkeys(("semi", "semis", "semi-continuous"), "semi"),
    **dict.fromkeys(("sos", "general constraints", "pwlobj"), "other"),
    "end": "end",
}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    column: int


def read_lp(path: Path, text: str) -> Model:
    return _Lp(path, text).read()


def _tokens(text: str) -> Iterator[_Token]:
    for number, line in enumerate(text.split("\n"), 1):
        for found in _TOKEN.finditer(line.partition("\\")[0]):
            group = "name" if found["colon"] else str(found.lastgroup)
            yield _Token("label" if found["colon"] else group, found[group].strip(), number, found.start())
    while True:
        yield _Token("nothing", "the end of the file", number, 0)


class _Lp(Draft):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(path, text)
        self._tokens = _tokens(text)
        self.next, self.after = next(self._tokens), next(self._tokens)
        self.binary: set[int] = set()

    def read(self) -> Model:
        self.maximize = self._take().text.lower().startswith("max")
        if self.next.kind == "label":
            self._take()
        self.costs, _ = self._sum()
        statements = {"rows": self._row, "bounds": self._bound}
        while (section := self._heading()) != "end":
            if not section:
                raise self._unexpected("+, - or a section such as Subject To")
            self._take()
            while not self._heading(section):
                statements[section]() if section in statements else self._listed(section)
        self._take()
        if self.next.kind != "nothing":
            raise self._unexpected("nothing after End")
        for column in self.binary:
            self.lower[column] = max(self.lower.get(column, 0.0), 0.0)
            self.upper[column] = min(self.upper.get(column, 1.0), 1.0)
        return replace(self.model(), rows=self._row_names())

    def _row_names(self) -> list[str]:
        """A row without a name was entered under its position, after a colon, which no label holds."""
        names = []
        for name in self.rows:
            while name.startswith(":") and name[1:] in self.rows:
                name += "_"
            names.append(name.removeprefix(":"))
        return names

    def _take(self, kind: str = "") -> _Token:
        if kind and self.next.kind != kind:
            raise self._unexpected("<=, >= or =" if kind == "relation" else f"a {kind}")
        token, self.next, self.after = self.next, self.after, next(self._tokens)
        self.line = token.line
        return token

    def _unexpected(self, wanted: str) -> Exception:
        self.line = self.next.line
        if self.next.text in ("[", "^"):
            return self.error("the model has quadratic terms; only linear models can be learned")
        return self.error(f"not a valid LP file: expected {wanted}, not {self.next.text!r:.40}")

    def _heading(self, within: str = "") -> str | None:
        """The section that the next word starts, unless it is a column with such a name as `end` or `bin`."""
        word, after = self.next, self.after
        section = _SECTIONS.get(" ".join(word.text.lower().split()))
        if word.kind != "name":  # Some write a colon after Subject To.
            return section if word.kind == "label" and " " in word.text else None
        if not section or after.kind == "nothing":
            return section
        if not self.columns and section != "rows":
            return None
        if after.line == word.line and (after.kind in ("relation", "sign") or after.text.lower() == "free"):
            return section if " " in word.text or (section == "rows" and self.costs and not within) else None
        if word.text not in self.columns or within not in ("general", "binary"):
            return section
        if word.column == 0 and section != "end":
            self.line = word.line
            raise self.error(f"'{word.text}' may be a column or a section here. Rename the column")
        return None

    def _sign(self) -> float:
        sign = 1.0
        while self.next.kind == "sign":
            sign *= -1 if self._take().text == "-" else 1
        return sign

    def _value(self) -> float:
        return self._sign() * self.number(self._take("number").text, "a bound")

    def _is_column(self) -> bool:
        """Within a sum, a section starts only on a new line."""
        is_beside = self.next.line == self.line and " " not in self.next.text
        return self.next.kind == "name" and (is_beside or not self._heading())

    def _sum(self) -> tuple[dict[int, float], float]:
        """The coefficient of each column in a sum of terms, and its constant."""
        terms: dict[int, float] = {}
        constant, more = 0.0, self.next.kind in ("sign", "number") or self._is_column()
        while more:
            sign, size = self._sign(), self._take().text if self.next.kind == "number" else ""
            if size and not self._is_column():
                constant += sign * self.number(size, "a constant")
            else:
                column = self.column(name := self._take("name").text)
                terms[column] = terms.get(column, 0.0) + sign * self.coefficient(size or "1", name)
            more = self.next.kind == "sign"
        return terms, constant

    def _sides(self, is_left: bool = False, value: float = 0.0) -> tuple[float | None, float | None]:
        """The lower and upper bound from a relation and the number after it, or the `value` to its left."""
        relation = self._take("relation").text
        value = value if is_left else self._value()
        below, above = "><" if is_left else "<>"
        return None if below in relation else value, None if above in relation else value

    def _row(self) -> None:
        name = self._take().text if self.next.kind == "label" else f":r{len(self.rows) + 1}"
        is_empty = self.next.kind == "relation"
        terms, constant = self._sum()
        sides = []
        if not terms and not is_empty:  # As in 2 <= x + y <= 5.
            sides.append(self._sides(True, constant))
            terms, constant = self._sum()
        if not sides or self.next.kind == "relation":
            sides.append(self._sides())
        if self.next.line == self.line and self.next.kind not in ("label", "nothing") and not self._heading():
            raise self._unexpected("the row to end at its right-hand side")
        lower = max((low for low, _ in sides if low is not None), default=-inf)
        upper = min((high for _, high in sides if high is not None), default=inf)
        self.entries.update({(len(self.rows), column): value for column, value in terms.items()})
        self.add_row(name, (lower - constant, upper - constant))

    def _bound(self) -> None:
        left = None if self.next.kind == "name" else self._sides(True, self._value())
        name = self._take("name").text
        if left:
            self.bound(name, *left)
        if not left and self.next.text.lower() == "free":
            self._take()
            self.bound(name, -inf, inf)
        elif not left or self.next.kind == "relation":
            lower, upper = self._sides()
            self.bound(name, -inf if self.by_or_tools and not left and lower is None else lower, upper)

    def _listed(self, section: str) -> None:
        if section == "other":
            self.line = self.next.line
            raise self.error("special ordered sets and general constraints are not read; use binary columns")
        column = self.known_column(name := self._take("name").text)
        if section == "semi":
            raise self.error(f"column '{name}' {SEMI_CONTINUOUS}")
        self.integer.add(column)
        if section == "binary":
            self.binary.add(column)
