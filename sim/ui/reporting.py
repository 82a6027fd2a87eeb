"""The report that suits a folder: a fit's, or a study's."""

from pathlib import Path

from sim.analysis.results import load
from sim.ui.report import Report
lazy from sim.ui.fit_report import report_fit


def report(folder: str | Path) -> Path:
    """Write report.html in a results folder, with its figures and LaTeX tables. Returns the page's path."""
    if Path(folder, "fit.zip").expanduser().is_file():
        return report_fit(Path(folder).expanduser())
    return Report(load(folder), Path(folder).expanduser()).write()
