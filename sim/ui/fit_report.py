"""A fit's report, for a client: one page that needs no network, with its figures and its table of weights."""

from base64 import b64encode
from pathlib import Path

from sim.analysis.figures.fits import DRAWINGS
from sim.analysis.figures.style import styled
from sim.analysis.latex import latex_of
from sim.analysis.report_files import write_report
from sim.fitting.fit import load_fit
from sim.fitting.summary import topics
from sim.ui.report import ROWS_ON_THE_PAGE, Section, templates


def report_fit(folder: Path) -> Path:
    fit, files, sections = load_fit(folder), {}, []
    for title, sentences, table, numbers in topics(fit, ROWS_ON_THE_PAGE, advice=False):
        sections.append(section := Section(title, sentences, sheets=[table] if table else []))
        if title == "Weights" and table:
            files["table.tex"] = latex_of(table).encode(errors="backslashreplace")
        if title in DRAWINGS:
            name, draw = DRAWINGS[title]
            with styled():
                forms = draw(numbers, fit.model.keys.relative_to).in_every_form()
            image = b64encode(forms.pop("svg")).decode()
            files |= {f"figures/{name}.{form}": content for form, content in forms.items()}
            section.figures.append({"stem": f"figures/{name}", "svg": image, "caption": draw.__doc__ or ""})
    source = Path(fit.model.sample.source.rpartition(",")[0]).name or "the pairs"
    page = templates().get_template("fit_report.html")
    text = page.render(
        title=f"What the {fit.model.noun}s in {source} show",
        sections=sections,
        colours={},
        most_rows=ROWS_ON_THE_PAGE,
    )
    return (
        write_report(folder, files | {"report.html": text.encode(errors="backslashreplace")}) / "report.html"
    )
