"""Figures over the rounds of a run, and over the points of a sweep."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.comparison import label_text, short_names
from sim.analysis.figures import style
from sim.analysis.figures.naming import Naming, literal
from sim.analysis.figures.style import GREY, Look, NothingToDrawError, Plate
from sim.analysis.statistics import curve_bands, grouped, lead_of
from sim.analysis.view import ResultsView
from sim.core.errors import InputError

_AGENT: Look = {"color": GREY, "linestyle": ":"}
_BOUND: Look = {"linestyle": "--", "linewidth": 1}


def curves(
    results: ResultsView,
    naming: Naming,
    column: str | None = None,
    log: bool = False,
    x: str = "round",
    ax: Any = None,
) -> Plate:
    """Mean curves, with 95% intervals over replications."""
    _require_axis(x)
    points, summary, looks = results.study["points"], results.summary, style.looks_of(results, naming)
    lead = column or lead_of(summary)
    if len(points) > 1:
        views = [(results.at(index), lead) for index in style.spread(len(points), style.MOST_PANELS)]
    elif column or isinstance(ax, Axes):
        views = [(results, lead)]
    elif lead == "hit_rate":
        views = [(results, lead), (results, "mistakes")]
    else:
        columns = [lead, *["regret"] * int(summary["suboptimality"].any())]
        columns += [each for each in summary["bound_on"].dropna().unique() if each not in columns]
        columns += ["angle"] * int(summary["angle"].notna().any())
        views = [(results, each) for each in columns]
    figure, panels = style.panels(len(views), across=2 if len(views) == 4 else 3, ax=ax)
    others: dict[str, Look] = {}
    for axes, (view, each) in zip(panels, views, strict=True):
        axes.set(xlabel=naming.text(x), ylabel=naming.column(each))
        if len(points) > 1:
            axes.set_title(naming.point(view.study["points"][0]["labels"]))
        if not view.curves.empty:
            others |= _draw_curves(axes, view, each, x, looks, log)
    style.add_legend(figure, looks, others, ax)
    return figure


def _require_axis(x: str) -> None:
    if x not in ("round", "time"):
        raise InputError(f"x must be 'round' or 'time', not {x!r}")


def _draw_curves(
    axes: Axes, results: ResultsView, column: str, x: str, looks: dict[str, Look], log: bool
) -> dict[str, Look]:
    """Returns what the legend must explain besides the learners."""
    summary, others = results.summary, {}
    bands = curve_bands(results.curves, summary, column, x)
    if column in ("regret", "surrogate_regret"):  # The agent's own loss limits their bands.
        gaps = curve_bands(results.curves, summary, "suboptimality", x).drop(columns="replications")
        bands = bands.merge(gaps, "left")
    heights = [bands[column]]
    for name, rows in bands.groupby("learner", sort=False):
        look = looks[name] | {"markevery": 0.2}
        style.band(axes, rows[x], rows, column, **look)
    if column == "shortfall" and summary["suboptimality"].any() and len(bands):
        rows = curve_bands(results.curves, summary, "suboptimality", x)
        rows = rows[rows["learner"] == rows["learner"].iloc[0]]
        axes.plot(rows[x], rows["suboptimality"], **_AGENT)
        others[r"the agent's $\Delta_t$"] = _AGENT
    bounded = summary.loc[summary["bound_on"] == column, "learner"].unique()
    if len(bounded):
        rows = curve_bands(results.curves, summary, "bound", x)
        for name in bounded:
            own = rows[rows["learner"] == name]
            axes.plot(own[x], own["bound"], color=looks[name]["color"], **_BOUND)
            heights.append(own["bound"])
        if rows["bound"].notna().any():
            others["proven bound"] = _BOUND | {"color": GREY}
    if log or column == "angle" or (len(bounded) and not (bands[column] < 0).any()):
        style.logarithmic(axes, "y", pd.concat(heights))
    if log:
        style.logarithmic(axes, "x", bands[x])
    else:
        axes.locator_params(axis="x", nbins=4)
    return others


def cone(results: ResultsView, naming: Naming, x: str = "round", ax: Any = None) -> Plate:
    """The share of directions that explain every choice so far, for each agent's history."""
    _require_axis(x)
    history = ["replication", "agent"]
    rows = results.curves.dropna(subset="log10_cone_volume") if len(results.curves) else results.curves
    if rows.empty:
        raise NothingToDrawError("these results have no cone volumes")
    rows = rows[rows["learner"] == rows["learner"].iloc[0]]
    ends = results.summary[results.summary["learner"] == rows["learner"].iloc[0]]
    figure, (axes,) = style.panels(1, size=(5.2, 2.8), ax=ax)
    measured: Look = {"color": GREY, "linewidth": 1, "marker": "."}
    cross: Look = {"color": "black", "marker": "x", "linestyle": "", "markersize": 6}
    for _, (_, own) in zip(range(30), grouped(rows, history), strict=False):
        axes.plot(own[x], own["log10_cone_volume"], alpha=0.7, **measured)
    # An empty cone has no logarithm, so its round is marked on the axis.
    emptied = _when_emptied(results.curves, ends.iloc[:30], x)
    axes.plot(emptied, 0 * emptied, transform=axes.get_xaxis_transform(), clip_on=False, **cross)
    axes.set(xlabel=naming.text(x), ylabel=naming.labels.get("log10_cone_volume", r"$\log_{10}$ cone volume"))
    axes.set_ylim(min(axes.get_ylim()[0], -1), 0)  # No share is above one.
    style.logarithmic(axes, "x", [*rows[x], *emptied])
    kinds = literal(", ".join(ends["cone_kind"].dropna().unique()), 60)
    others = {f"one history ({kinds})": measured}
    style.add_legend(figure, {}, others | ({"empty": cross} if len(emptied) else {}), ax)
    return figure


def _when_emptied(curves: pd.DataFrame, ends: pd.DataFrame, x: str) -> np.ndarray:
    history, moments = ["replication", "agent", "learner"], []
    for end in ends.dropna(subset="cone_empty_round").to_dict("records"):
        own = curves[(curves[history] == [end[key] for key in history]).all(axis=1)]
        moments.append(np.interp(end["cone_empty_round"], own["round"], own[x]) if len(own) else np.nan)
    return np.array(moments)


def sweep(
    results: ResultsView, naming: Naming, column: str | None = None, log: bool = False, ax: Any = None
) -> Plate:
    """Means at the end of the runs, with 95% intervals, over the sweep."""
    column = column or lead_of(results.summary)
    table, looks = results.table(*{column, "suboptimality"}), style.looks_of(results, naming)
    varied = [key for key in results.swept if table[key].nunique(dropna=False) > 1]
    if not varied:
        raise NothingToDrawError("these results have no sweep")
    along = max(varied, key=lambda key: (table[key].dtype.kind in "if", table[key].nunique()))
    numeric, rest = (
        table[along].dtype.kind in "if" and table[along].notna().all(),
        [k for k in varied if k != along],
    )
    # Without iter, list would count the groups, which pandas 2 cannot do if a key is null.
    facets = list(iter(grouped(table, rest))) if rest else [((), table)]
    if len(facets) == len(results.study["points"]):  # A list of points, with no key of its own to follow.
        table["point"] = table[varied].map(label_text).agg(", ".join, axis=1)
        along, numeric, rest, facets = "point", False, [], [((), table)]
    facets = [facets[index] for index in style.spread(len(facets), style.MOST_PANELS)]
    figure, panels = style.panels(len(facets), size=(3.2 if numeric else 4.2, 2.8), ax=ax, sharey=True)
    for axes, (labels, facet) in zip(panels, facets, strict=True):
        axes.set_title(naming.point(dict(zip(rest, labels, strict=True))))
        axes.set(
            xlabel=naming.text(along, short_names(results.swept).get(along)), ylabel=naming.column(column)
        )
        if numeric:
            _draw_trends(axes, facet.sort_values(along), along, column, looks, log)
        else:
            _draw_groups(axes, facet, along, column, looks, naming)
        if log:
            style.logarithmic(axes, "y", table[column])
    style.add_legend(figure, looks, ax=ax)
    return figure


def _draw_trends(
    axes: Axes, table: pd.DataFrame, along: str, column: str, looks: dict[str, Look], log: bool
) -> None:
    for name, rows in table.groupby("learner", sort=False):
        look = looks[name] | {"markevery": -(-len(rows) // 20)}
        style.band(axes, rows[along], rows, column, **look)
    if table[along].min() > 0 and (log or table[along].max() >= 50 * table[along].min()):
        style.logarithmic(axes, "x", table[along])


def _draw_groups(
    axes: Axes, table: pd.DataFrame, along: str, column: str, looks: dict[str, Look], naming: Naming
) -> None:
    places, labels = pd.factorize(table[along].map(label_text))
    for index, (name, look) in enumerate(looks.items()):
        own = (table["learner"] == name).to_numpy()
        shift = 0.6 * ((index + 0.5) / len(looks) - 0.5)
        reach = abs(np.array(style.interval(table[own], column)) - table[column][own].to_numpy())
        axes.errorbar(places[own] + shift, table[column][own], reach, linestyle="", **look)
    ticks = style.spread(len(labels), 12)
    turned: Look = {"rotation": 40, "ha": "right"} if len(ticks) > 4 else {}
    axes.set_xticks(
        ticks, [naming.value(along, labels[tick], 30 if turned else 16) for tick in ticks], **turned
    )
