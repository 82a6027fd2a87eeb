"""Tables as LaTeX, for the booktabs package."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from sim.analysis.comparison import label_text
from sim.analysis.crosstab import PARTIAL, Crosstab, Place, in_words, is_bare
from sim.analysis.labels import checked_labels, text_and_mathematics
from sim.core.wording import TextTable, printable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, these would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", PARTIAL: r"$^\dagger$"}
)


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)


def _with_mathematics(label: str) -> str:
    parts = text_and_mathematics(label)
    return "".join(part if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _figure(text: str, bold: bool = False, partial: bool = False) -> str:
    """A number with its margin, if that is what the text is."""
    if not re.fullmatch(r"-?\d[-+\d.,e ±]*", text):
        return _escaped(text)
    text = re.sub(r"e([-+]\d+)", lambda power: rf"\times10^{{{int(power[1])}}}", text.replace(",", "{,}"))
    mean, _, margin = text.partition(" ± ")
    return (
        "$"
        + (rf"\mathbf{{{mean}}}" if bold else mean)
        + rf" \pm {margin}" * bool(margin)
        + r"{}^\dagger" * partial
        + "$"
    )


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(comments: list[str], texts: int, numbers: int, head: list[str], body: list[str]) -> list[str]:
    remarks = [f"% {printable(each)}" for each in (*comments, r"Needs \usepackage{booktabs}.")]
    start = rf"\begin{{tabular}}{{{'l' * texts}{'r' * numbers}}}"
    return [*remarks, start, r"\toprule", *head, r"\midrule", *body, r"\bottomrule"]


def latex_of(sheet: TextTable) -> str:
    texts = sheet.text_columns
    body = [_line([*map(_escaped, row[:texts]), *map(_figure, row[texts:])]) for row in sheet.rows]
    head = [_line(list(map(_escaped, sheet.headings)))]
    lines = _tabular([sheet.caption], texts, len(sheet.headings) - texts, head, body)
    return "\n".join([*lines, r"\end{tabular}", ""])


class PaperTable:
    """`labels` replace keys, learners, swept values and columns. Only in them is $...$ mathematics."""

    def __init__(self, table: Crosstab, labels: Mapping[Any, str] | None = None) -> None:
        self.table = table
        self.labels = checked_labels(table.results, labels)
        self.texts = max(len(table.row_keys), 1)

    def __str__(self) -> str:
        table, width = self.table, self.texts + len(self.table.columns)
        lines = _tabular(
            [table.caption, *self._tuned()], self.texts, len(table.columns), self._head(), self._body()
        )
        notes = [
            rf"\multicolumn{{{width}}}{{l}}{{\footnotesize {self._remark(each)}}} \\"
            for each in table.warnings
        ]
        return "\n".join([*lines, *notes, r"\end{tabular}", ""])

    def _tuned(self) -> list[str]:
        means = self.table.means
        rows = means.dropna(subset="tuned").to_dict("records") if "tuned" in means else []
        return [
            "Tuned on other seeds: "
            + ", ".join([*(f"{key}={label_text(row[key])}" for key in self.table.settings), row["learner"]])
            + f": {row['tuned']}"
            for row in rows
        ]

    def _named(self, name: str, usual: str) -> str:
        label = self.labels.get(name, self.labels.get(usual))
        return _escaped(usual) if label is None else _with_mathematics(label)

    def _remark(self, sentence: str) -> str:
        """One about a learner starts with its name."""
        for name in sorted(self.table.results.study["learners"], key=len, reverse=True):
            if sentence.startswith(f"{name} "):
                return self._named(name, name) + _escaped(sentence.removeprefix(name))
        return _escaped(sentence)

    def _key(self, key: str) -> str:
        return self._named(key, self.table.title(key))

    def _value(self, key: str, value: str) -> str:
        return self._named(value, in_words(key, value))

    def _head(self) -> list[str]:
        """A row for each of the columns' keys, in which a value spans the columns that share it."""
        keys, lines = self.table.column_keys, []
        for level, key in enumerate(keys):
            is_last, first, rules = level == len(keys) - 1, self.texts + 1, []
            cells = (list(map(self._key, self.table.row_keys)) if is_last else []) or [""] * self.texts
            for start, alike in groupby(column[: level + 1] for column in self.table.columns):
                span, text = len(list(alike)), self._value(key, start[-1])
                if start[-1] not in self.labels and is_bare(key, in_words(key, start[-1])):
                    text = f"{self._key(key)} = {text}"
                cells.append(text if is_last else rf"\multicolumn{{{span}}}{{c}}{{{text}}}")
                rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
                first += span
            lines += [_line(cells)] if is_last else [_line(cells), " ".join(rules)]
        return lines or [_line([*map(self._key, self.table.row_keys), ""])]

    def _body(self) -> list[str]:
        table, lines = self.table, []
        above: Place = ()
        for row in table.rows:
            if len(row) > 1 and above and row[0] != above[0]:
                lines.append(r"\addlinespace")
            names = [
                "" if row[: at + 1] == above[: at + 1] else self._value(key, row[at])
                for at, key in enumerate(table.row_keys)
            ]
            places = [(row, column) for column in table.columns]
            figures = [
                _figure(table.cells.get(at, "--"), at in table.best, at in table.partial) for at in places
            ]
            lines.append(_line([*(names or [""]), *figures]))
            above = row
        return lines
