"""The table that papers print: learners against settings, with the best of each setting marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sim.analysis.comparison import caveats_in, label_text, lapse_in, replications_in, short_names
from sim.analysis.remarks import on_lapses, on_tuning
from sim.analysis.statistics import lead_of
from sim.analysis.view import ResultsView
from sim.core.errors import InputError, did_you_mean
from sim.core.wording import TextTable, aligned, null_text, percent
from sim.metrics.columns import CAVEATS, COLUMNS, column_called, ranked, title_of

MOST_ACROSS = 5  # With their intervals, so many figures fill the width of a page.
MEASURE = "measure"
PARTIAL = "†"  # Marks a mean that lacks some of its runs.

Keys = str | Sequence[str] | None
Place = tuple[Any, ...]  # The values of the rows' keys, or of the columns'.


@dataclass(frozen=True)
class MarkedTable(TextTable):
    best: set[tuple[int, int]]  # Rows and columns.


class Crosstab:
    """Each axis has keys: `learner`, swept keys, and `measure` for the summary's columns that it shows."""

    def __init__(self, results: ResultsView, rows: Keys = None, columns: Keys = None) -> None:
        self.results = results
        self.settings = _telling_keys(results)
        asked = [[self._known(key) for key in _listed(keys)] for keys in (rows, columns)]
        self.measures = [key for keys in asked for key in keys if key in COLUMNS and key != "learner"]
        self.measures = self.measures or self._usual_measures()
        self.means = results.table(*self.measures)
        self.row_keys, self.column_keys = self._axes(*asked)
        self.cells: dict[tuple[Place, Place], str] = {}
        self.best: set[tuple[Place, Place]] = set()
        self.partial: set[tuple[Place, Place]] = set()
        for measure in self.measures:
            self._fill(measure)
        self.rows = _nested([row for row, _ in self.cells])
        self.columns = _nested([column for _, column in self.cells])

    def _known(self, key: str) -> str:
        known = [
            "learner",
            *self.results.swept,
            *(name for name, each in COLUMNS.items() if each.kind is not str and name != "replication"),
        ]
        key = self.results.tables.columns.get(key, key)
        if key not in known:
            raise InputError(
                f"there is no swept key or column of numbers '{key}'. {did_you_mean(key, known)}"
            )
        return key

    def _usual_measures(self) -> list[str]:
        summary = self.results.summary
        others = (
            [] if self.settings else ["regret"] * int(summary["suboptimality"].any()) + ["hit_rate", "angle"]
        )
        return list(
            dict.fromkeys([lead_of(summary), *(name for name in others if summary[name].notna().any())])
        )

    def _axes(self, rows: list[str], columns: list[str]) -> tuple[list[str], list[str]]:
        """Keys that are not placed go on the axis that was not given, or else on the rows."""
        for key in {*rows} & {*columns}:
            raise InputError(f"'{key}' cannot be in both the rows and the columns")
        rows, columns = (
            list(dict.fromkeys(MEASURE if key in self.measures else key for key in keys))
            for keys in (rows, columns)
        )
        if MEASURE in rows and MEASURE in columns:
            raise InputError(f"give {' and '.join(self.measures)} all in the rows, or all in the columns")
        if not {*rows, *columns} - {MEASURE} and not rows:
            settings, learners = len(self.results.tables.labels), self.means["learner"].nunique()
            if settings * len(self.measures) <= MOST_ACROSS or settings <= learners:
                rows = ["learner"]
            else:
                columns = [*columns, "learner"]
        rest = [key for key in (*self.settings, "learner") if key not in rows + columns]
        rows, columns = (
            (rows, columns + rest) if rows and not {*columns} - {MEASURE} else (rows + rest, columns)
        )
        return rows, [MEASURE] * (MEASURE not in rows + columns) + columns

    def _fill(self, measure: str) -> None:
        rivals: dict[Place, dict[Any, float]] = {}
        stacks: dict[Place, dict[Any, tuple[float, float]]] = {}  # Figures that are read against each other.
        for row in self.means[self.means[measure].notna() | (self.means["replications"] == 0)].to_dict(
            "records"
        ):
            texts = {key: label_text(row[key]) for key in (*self.results.swept, "learner")} | {
                MEASURE: measure
            }
            at = tuple(texts[key] for key in self.row_keys), tuple(texts[key] for key in self.column_keys)
            self.cells[at] = lapse_in(row)
            if not row["replications"]:
                continue
            self.partial |= {at} if lapse_in(row) else set()
            stack = tuple(texts[key] for key in self.column_keys if key != "learner")
            stacks.setdefault(stack, {})[at] = row[measure], row[f"{measure}_ci"]
            rivals.setdefault(tuple(texts[key] for key in self.settings), {})[at] = row[measure]
        for figures in stacks.values():
            self.cells.update(zip(figures, aligned(list(figures.values())), strict=True))
        for scores in rivals.values() if column_called(measure).better else ():
            printed = {at: self.cells[at].partition(" ")[0] for at in scores}
            top = printed[ranked(scores, measure)[0]]
            tied = {at for at in scores if printed[at] == top}
            self.best |= tied if len(tied) < len(scores) else set()

    def title(self, key: str) -> str:
        return "" if key == MEASURE else short_names(self.results.swept).get(key, key)

    @property
    def caption(self) -> str:
        return replications_in(self.means) + " The best mean of each setting is in bold." * bool(self.best)

    @property
    def warnings(self) -> list[str]:
        """What must stand with the figures wherever they go."""
        shares = [
            f"Up to {percent(self.means[f'{name}_share'].max())} of rounds {CAVEATS[name]}."
            for name in caveats_in(self.means)[0]
        ]
        summary = self.results.summary
        operators = summary["operated_by"].dropna().unique() if "operated_by" in summary else []
        lapses = on_lapses(summary, self.results.swept, with_causes=False)
        lapses += [f"{PARTIAL} marks those that lack some."] * bool(self.partial)
        return (
            shares + [f"Operator: {label}." for label in operators] + lapses + on_tuning(self.results.study)
        )

    def as_text(self) -> MarkedTable:
        """With one row of headings."""
        shown = [
            at for at, key in enumerate(self.column_keys) if key != MEASURE or len(self.measures) > 1
        ] or [0]
        headings = [
            ", ".join(
                f"{self.title(key)} = {text}" if is_bare(key, text) else text
                for key, text in (
                    (self.column_keys[at], in_words(self.column_keys[at], column[at])) for at in shown
                )
            )
            for column in self.columns
        ]
        rows = [
            [
                *map(in_words, self.row_keys, row, strict=True),
                *(
                    self.cells.get((row, column), "") + PARTIAL * ((row, column) in self.partial)
                    for column in self.columns
                ),
            ]
            for row in self.rows
        ]
        texts = len(self.row_keys)
        best = {
            (down, across)
            for down, row in enumerate(self.rows)
            for across, column in enumerate(self.columns, texts)
            if (row, column) in self.best
        }
        caption = " ".join(
            [f"{', '.join(map(title_of, self.measures)).capitalize()}.", self.caption, *self.warnings]
        )
        return MarkedTable([*map(self.title, self.row_keys), *headings], rows, texts, caption, best)


def _listed(keys: Keys) -> list[str]:
    return [keys] if isinstance(keys, str) else list(keys or ())


def _telling_keys(results: ResultsView) -> list[str]:
    """The swept keys that vary, without those that only repeat another."""
    points = {key: tuple(map(label_text, values)) for key, values in results.tables.points.items()}
    first = {values: key for key, values in reversed(points.items())}
    return [key for key, values in points.items() if len({*values}) > 1 and first[values] == key]


def _nested(places: list[Place]) -> list[Place]:
    """Each once, in the order in which they came, but with those that start alike together."""
    starts = dict.fromkeys(place[: end + 1] for place in places for end in range(len(place)))
    rank = {start: at for at, start in enumerate(starts)}
    return sorted({*places}, key=lambda place: [rank[place[: end + 1]] for end in range(len(place))])


def in_words(key: str, value: str) -> str:
    """A value as a reader would have it: {kind: random, probability: 0.1} is `random 0.1`."""
    if key == MEASURE:
        return title_of(value)
    if key != "learner" and value.startswith("{kind: "):
        return re.sub(r"\w+: |[{},]", "", value)
    return value or null_text(key)


def is_bare(key: str, text: str) -> bool:
    """Whether a value says nothing without the name of its key."""
    return key != "learner" and bool(re.fullmatch(r"[-+.\de]+|True|False|none|\[.*\]", text))
