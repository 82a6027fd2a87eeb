"""The figure of a stress test."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from sim.analysis.figures import style
from sim.analysis.figures.naming import Naming, literal
from sim.analysis.figures.style import GREY, Look, NothingToDrawError, Plate
from sim.analysis.stress import stress_tests
from sim.analysis.view import ResultsView

_AGENT: Look = {"color": GREY, "linestyle": ":", "linewidth": 1.2}
_BOUND: Look = {"linestyle": "--", "linewidth": 1}


def stress(results: ResultsView, naming: Naming, case: int = 0) -> Plate:
    """Shortfall and regret against the agent's own suboptimality. Below the dots, a learner beats it."""
    tests = stress_tests(results)
    if not 0 <= case < len(tests):
        raise NothingToDrawError("these are not the results of `oilo stress`, or have no such case")
    test, looks = tests[case], style.looks_of(results, naming)
    table, count = test.table[test.table["behaviour"] != "optimal"], len(test.behaviours)
    figure, panels = style.panels(2 * count, across=count, size=(2.15, 2.5), sharey="row", sharex="col")
    for kind, upper, lower in zip(test.behaviours, panels[:count], panels[count:], strict=True):
        rows = table[table["behaviour"] == kind]
        for name, own in rows.groupby("learner", sort=False):
            own = own.sort_values("suboptimality")
            style.band(upper, own["suboptimality"], own, "shortfall", **looks[name])
            style.band(lower, own["suboptimality"], own, "regret", **looks[name])
            if name == "metagrad":
                lower.plot(own["suboptimality"], own["bound"], color=looks[name]["color"], **_BOUND)
        style.logarithmic(upper, "x", rows["suboptimality"])
        ends = np.geomspace(*upper.get_xlim()) if upper.get_xscale() == "log" else np.zeros(2)
        upper.plot(ends, ends, **_AGENT)
        lower.axhline(0, **_AGENT)
        upper.set_title(kind, fontweight="bold")
        lower.set_xlabel(r"the agent's $\Delta_T$")
    style.logarithmic(panels[0], "y", table["shortfall"])
    _both_signs(panels[count], table)
    panels[0].set_ylabel(naming.text("shortfall"))
    panels[count].set_ylabel(naming.text("regret"))
    others = {"as good as the agent": _AGENT}
    if table.loc[table["learner"] == "metagrad", "bound"].notna().any():
        others["metagrad's bound"] = _BOUND | {"color": looks["metagrad"]["color"]}
    style.add_legend(figure, looks, others)
    if test.case:
        figure.suptitle(literal(test.case, 90), fontsize="medium")
    return figure


def _both_signs(axes: Axes, table: pd.DataFrame) -> None:
    """Regret spans orders of magnitude on either side of zero."""
    sizes = table["regret"].abs()
    if sizes.any():
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(sizes[sizes > 0].median())))
        axes.autoscale(axis="y")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−")))
