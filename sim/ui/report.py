"""One page that needs no network, with its figures as PDF and PNG and its tables as LaTeX."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from sim.analysis.comparison import comparison
from sim.analysis.figures.catalogue import FIGURES, figure_of
from sim.analysis.figures.style import NothingToDrawError, spread
from sim.analysis.outcomes import event_sheet, outcome_sheet
from sim.analysis.report_files import write_report
from sim.analysis.results import Results
from sim.analysis.stress import stress_tests
from sim.analysis.view import ResultsView
from sim.core.wording import TextTable, colours_of, counted, printable
from sim.scenario.sweep import describe

POINTS_IN_DETAIL = 3
ROWS_ON_THE_PAGE = 2000
EVENTS_ON_THE_PAGE = 100
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, these would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$"}
)


@dataclass
class Section:
    title: str
    sentences: list[str] = field(default_factory=list)
    figures: list[dict[str, str]] = field(default_factory=list)
    sheets: list[TextTable] = field(default_factory=list)
    emphatic: bool = False


class Report:
    def __init__(self, results: Results, folder: Path) -> None:
        self.results = results
        self.folder = folder
        self.tests = stress_tests(results)
        self.files: dict[str, bytes] = {}

    def write(self) -> Path:
        study = self.results.study
        sections = [*self._log(), *self._stress(), *self._outcomes(), self._comparison(), *self._points()]
        page = templates().get_template("report.html")
        text = page.render(
            study=study,
            facts=self._facts(),
            sections=[each for each in sections if each.sentences or each.figures or each.sheets],
            colours=colours_of(study["learners"]),
            most_rows=ROWS_ON_THE_PAGE,
            scenario=yaml.safe_dump(
                study["scenario"], sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
        )
        self.files["report.html"] = text.encode(errors="backslashreplace")
        return write_report(self.folder, self.files) / "report.html"

    def _facts(self) -> list[str]:
        results, summary = self.results, self.results.summary
        asked = sum(point["replications"] for point in results.study["points"])
        runs = summary.assign(done=summary["status"] == "done")
        done = runs.groupby([*results.swept, "replication"], dropna=False)["done"].all().sum()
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
        from sim.study.replay import replay_topics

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
            sections.append(
                Section(f"Where each learner breaks{where}", sheets=[test.breaking_points(), test.details()])
            )
            self._save_latex(f"stress{suffix}.tex", test.details())
        return sections

    def _outcomes(self) -> list[Section]:
        if self.tests:
            return []
        if sheet := outcome_sheet(self.results):
            self._save_latex("outcomes.tex", sheet)
        figures = self._figures(["outcomes", "operators"])
        return [Section("Outcomes", sheets=[sheet] if sheet else [], figures=figures)]

    def _world(self, point: int, suffix: str = "", where: str = "") -> Section:
        events = event_sheet(self.results.at(point), EVENTS_ON_THE_PAGE)
        figures = self._figures(["world"], suffix, point=point)
        return Section(f"What the world did{where}", figures=figures, sheets=[events] if events else [])

    def _comparison(self) -> Section:
        sheet = comparison(self.results)
        self._save_latex("table.tex", sheet)
        if self.tests:
            figures = self._figures(["curves"], results=self.tests[0].extremes())
            return Section("At the highest levels", figures=figures)
        return Section("Learners compared", sheets=[sheet], figures=self._figures(["sweep", "curves"]))

    def _points(self) -> list[Section]:
        points = self.results.study["points"]
        if len(points) == 1:
            figures = self._figures(["estimates", "map", "cone"])
            return [Section("What was learned", figures=figures), self._world(0)]
        sections = []
        for index in spread(len(points), 1 if self.tests else POINTS_IN_DETAIL):
            title = describe(points[index]["labels"]) or "The scenario as it is"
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
            stem = f"figures/{name}{suffix}"
            self.files[f"{stem}.png"] = figure.rendered("png")
            figure.set_layout_engine("none")  # It has been laid out, which is most of the work.
            self.files[f"{stem}.pdf"] = figure.rendered("pdf")
            image = b64encode(figure.rendered("svg")).decode()
            figures.append({"stem": stem, "svg": image, "caption": FIGURES[name].__doc__ or ""})
        return figures

    def _save_latex(self, name: str, sheet: TextTable) -> None:
        self.files[name] = latex_of(sheet).encode(errors="backslashreplace")


def templates() -> Environment:
    loader = PackageLoader("sim.ui", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["printable"] = printable
    return environment


def latex_of(sheet: TextTable) -> str:
    def line(cells: list[str]) -> str:
        texts = [printable(cell).translate(_LATEX) for cell in cells]
        numbers = [text.replace("-", "$-$") for text in texts[sheet.text_columns :]]
        return " & ".join(texts[: sheet.text_columns] + numbers) + r" \\"

    columns = "l" * sheet.text_columns + "r" * (len(sheet.headings) - sheet.text_columns)
    head = [f"% {sheet.caption}", r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{{columns}}}"]
    body = [r"\toprule", line(sheet.headings), r"\midrule", *map(line, sheet.rows), r"\bottomrule"]
    return "\n".join([*head, *body, r"\end{tabular}", ""])
