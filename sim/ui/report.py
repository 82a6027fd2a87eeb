"""One page that needs no network, with its figures as PDF and PNG and its tables as LaTeX."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from sim.analysis.comparison import comparison, point_title
from sim.analysis.crosstab import Crosstab
from sim.analysis.figures.catalogue import FIGURES, figure_of
from sim.analysis.figures.style import NothingToDrawError, spread
from sim.analysis.finding import finding
from sim.analysis.folder import Manifest
from sim.analysis.latex import PaperTable, latex_of
from sim.analysis.outcomes import event_sheet, outcome_sheet
from sim.analysis.report_files import write_report
from sim.analysis.results import Results
from sim.analysis.stress import stress_tests
from sim.analysis.view import ResultsView
from sim.core.wording import TextTable, colours_of, counted, printable
lazy from sim.study.replay import replay_topics

POINTS_IN_DETAIL = 3
ROWS_ON_THE_PAGE = 2000
EVENTS_ON_THE_PAGE = 100
COLUMNS_ON_THE_PAGE = 9
LEARNERS_IN_A_TITLE = 4


@dataclass
class Section:
    title: str
    sentences: list[str] = field(default_factory=list)
    figures: list[dict[str, str]] = field(default_factory=list)
    sheets: list[TextTable] = field(default_factory=list)
    emphatic: bool = False
    folded: TextTable | None = None  # Detail that a reader opens.


class Report:
    def __init__(self, results: Results, folder: Path) -> None:
        self.results = results
        self.folder = folder
        self.tests = stress_tests(results)
        self.files: dict[str, bytes] = {}

    def write(self) -> Path:
        study = self.results.study
        sections = [
            *(self._stress() or [Section("Finding", finding(self.results), emphatic=True)]),
            *self._log(),
            *self._outcomes(),
            self._comparison(),
            *self._points(),
        ]
        page = templates().get_template("report.html")
        text = page.render(
            study=study,
            title=study["scenario"].get("name") or _subject(study),
            facts=self._facts(),
            sections=[each for each in sections if each.sentences or each.figures or each.sheets],
            colours=colours_of(study["learners"]),
            most_rows=ROWS_ON_THE_PAGE,
            scenario=yaml.safe_dump(
                study["scenario"], sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
        )
        self._save("report.html", text)
        return write_report(self.folder, self.files) / "report.html"

    def _facts(self) -> list[str]:
        results, summary = self.results, self.results.summary
        asked = sum(point["replications"] for point in results.study["points"])
        runs = summary.assign(done=summary["status"] == "done")
        done = runs.groupby([*results.swept, "replication"], dropna=False)["done"].any().sum()
        facts = [f"{done:,} of {counted(asked, 'run')} finished. Only finished runs enter the statistics."]
        failed = summary[summary["status"] == "failed"]
        for (name, cause), count in Counter(zip(failed["learner"], failed["error"], strict=True)).most_common(
            8
        ):
            facts.append(f"{name} failed ({counted(count, 'row')}): {cause}")
        return facts + results.study["notes"][:6]

    def _log(self) -> list[Section]:
        is_log = self.results.study["scenario"]["world"]["kind"] == "log"
        if not is_log or set(self.results.swept) - {"world.shuffle"}:  # `oilo fit` sweeps that key.
            return []
        return [
            Section(title, sentences, sheets=[table] if table else [])
            for title, sentences, table, _ in replay_topics(self.results)
        ]

    def _stress(self) -> list[Section]:
        sections = []
        for case, test in enumerate(self.tests[: POINTS_IN_DETAIL * 3]):
            suffix, where = (f"-{case}", f": {test.case}") if test.case else ("", "")
            figures = self._figures(["stress"], suffix, case=case)
            sections.append(Section(f"Verdict{where}", test.verdict(), figures, emphatic=True))
            sheets = [test.breaking_points(), _learners_by_setting(test.results)]
            sections.append(
                Section(f"Where each learner breaks{where}", sheets=sheets, folded=test.details())
            )
            self._save(f"stress{suffix}.tex", latex_of(test.details()))
        return sections

    def _outcomes(self) -> list[Section]:
        if self.tests:
            return []
        if sheet := outcome_sheet(self.results):
            self._save("outcomes.tex", latex_of(sheet))
        figures = self._figures(["outcomes", "operators"])
        return [Section("Outcomes", sheets=[sheet] if sheet else [], figures=figures)]

    def _world(self, point: int, suffix: str = "", where: str = "") -> Section:
        events = event_sheet(self.results.at(point), EVENTS_ON_THE_PAGE)
        figures = self._figures(["world"], suffix, point=point)
        return Section(f"What the world did{where}", figures=figures, sheets=[events] if events else [])

    def _comparison(self) -> Section:
        table = Crosstab(self.results)
        self._save("table.tex", str(PaperTable(table)))
        if self.tests:
            figures = self._figures(["curves"], results=self.tests[0].extremes())
            return Section("At the highest levels", figures=figures)
        section = Section("Learners compared", figures=self._figures(["sweep", "curves"]))
        if not table.settings:
            return replace(section, sheets=[comparison(self.results)])
        return replace(section, sheets=[_learners_by_setting(self.results)], folded=comparison(self.results))

    def _points(self) -> list[Section]:
        points = self.results.study["points"]
        if len(points) == 1:
            figures = self._figures(["estimates", "map", "cone"])
            return [Section("What was learned", figures=figures), self._world(0)]
        sections = []
        for index in spread(len(points), 1 if self.tests else POINTS_IN_DETAIL):
            title = point_title(points[index]["labels"]) or "The scenario as it is"
            figures = self._figures(["curves", "estimates", "map", "cone"], f"-{index}", point=index)
            sections += [Section(title, figures=figures), self._world(index, f"-{index}", f": {title}")]
        return sections

    def _figures(
        self, names: list[str], suffix: str = "", results: ResultsView | None = None, **options: Any
    ) -> list[dict[str, str]]:
        figures = []
        for name in names:
            try:
                figure = figure_of(results or self.results, name, **options)
            except NothingToDrawError:
                continue
            stem, forms = f"figures/{name}{suffix}", figure.in_every_form()
            image = b64encode(forms.pop("svg")).decode()
            self.files |= {f"{stem}.{form}": content for form, content in forms.items()}
            figures.append({"stem": stem, "svg": image, "caption": FIGURES[name].__doc__ or ""})
        return figures

    def _save(self, name: str, text: str) -> None:
        self.files[name] = text.encode(errors="backslashreplace")


def _subject(study: Manifest) -> str:
    """The title of a study that has no name."""
    learners, worlds = study["learners"], (point["settings"]["world"]["kind"] for point in study["points"])
    who = ", ".join(learners) if len(learners) <= LEARNERS_IN_A_TITLE else counted(len(learners), "learner")
    return f"{who} on {', '.join(dict.fromkeys(map(_world_name, worlds)))}"


def _world_name(kind: str) -> str:
    """A manifest has a user's class as `class Name with code ...`, or as `file.py:Name`."""
    return kind.removeprefix("class ").partition(" with code ")[0].rpartition(":")[2]


def _learners_by_setting(results: ResultsView) -> TextTable:
    table = Crosstab(results)
    if len(table.columns) > COLUMNS_ON_THE_PAGE:
        table = Crosstab(results, rows=[*table.settings, "learner"])
    return table.as_text()


def templates() -> Environment:
    loader = PackageLoader("sim.ui", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["printable"] = printable
    return environment
