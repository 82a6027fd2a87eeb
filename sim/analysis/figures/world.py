"""Figures of what the world did, and of what operators made of it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.figures import style
from sim.analysis.figures.naming import Naming, literal
from sim.analysis.figures.style import GREY, Look, NothingToDrawError, Plate
from sim.analysis.outcomes import by_point, first_run, mean_and_margin, outcome_names, point_labels
from sim.analysis.statistics import curve_bands, intervals
from sim.analysis.view import ResultsView
from sim.core.wording import colours_of
from sim.metrics.columns import title_of

MOST_LINES = 8
MOST_POINTS = 24
_SET = ("price", "toll")  # These hold until they are set again. The rest move between readings.


def outcomes(results: ResultsView, naming: Naming) -> Plate:
    """What the runs came to: means, with 95% intervals over replications."""
    names = [name for name in outcome_names(results) if results.outcomes[name].any()][: style.MOST_PANELS]
    if not names or not results.swept:
        raise NothingToDrawError("it compares the outcomes of a sweep, and there are none")
    shown = style.spread(len(results.study["points"]), MOST_POINTS)
    labels, runs = _names(results, naming), by_point(results)
    size = 2.4 + 1.6 / min(len(names), 3), 0.3 + 0.35 * len(shown)
    figure, panels = style.panels(len(names), size=size, sharey=True)
    for axes, name in zip(panels, names, strict=True):
        means, margins = np.array([mean_and_margin(runs[point][name]) for point in shown]).T
        ends = style.interval(pd.DataFrame({name: means, f"{name}_ci": margins}), name)
        axes.barh(
            range(len(shown)), means, 0.6, xerr=abs(np.array(ends) - means), color="#56B4E9", ecolor=GREY
        )
        axes.set_yticks(range(len(shown)), [labels[point] for point in shown])
        axes.set(xlabel=naming.column(name), ylim=(len(shown) - 0.5, -0.5))
        axes.grid(False, axis="y")
        axes.locator_params("x", nbins=4)
    return figure


def operators(results: ResultsView, naming: Naming) -> Plate:
    """The sweep's points together: the world's totals over time, and how near a learner came to c*."""
    if not any(key.partition(".")[0] == "operator" for key in results.swept):
        raise NothingToDrawError("it compares operators, and the sweep is over none")
    labels, series = _names(results, naming), results.world
    views = {labels[point]: results.at(point) for point in style.spread(len(labels), MOST_LINES)}
    looks: dict[str, Look] = {
        name: {"color": colour, "label": name} for name, colour in colours_of(views).items()
    }
    totals = series.loc[series["item"].isna(), "quantity"].unique()[:2]
    learner = "bayes" if "bayes" in (learners := results.summary["learner"].unique()) else learners[0]
    figure, panels = style.panels(len(totals) + 1, size=(3.6, 2.8))
    for name, view in views.items():
        for axes, quantity in zip(panels, totals, strict=False):
            axes.set(xlabel=naming.text("time"), ylabel=naming.column(quantity))
            _draw_total(axes, view.world, quantity, looks[name])
        if not view.curves.empty:
            bands = curve_bands(view.curves, view.summary, "angle")
            bands = bands[bands["learner"] == learner]
            style.band(panels[-1], bands["round"], bands, "angle", **looks[name])
    for axes in panels[:-1]:
        _look_past_the_start(axes)
    panels[-1].set(xlabel="round", ylabel=f"angle of {naming.text(learner)} (radians)")
    style.logarithmic(panels[-1], "y", np.concatenate([[], *(line.get_ydata() for line in panels[-1].lines)]))
    style.add_legend(figure, looks)
    return figure


def _draw_total(axes: Axes, series: pd.DataFrame, quantity: str, look: Look) -> None:
    """Every run is read at the times of the first, as far as all of them got."""
    rows = series[(series["quantity"] == quantity) & series["item"].isna()]
    if rows.empty:
        return
    runs, times = rows.groupby("replication"), first_run(rows)["time"].to_numpy()
    times = np.unique(times[times <= runs["time"].max().min()])
    read = [
        pd.DataFrame({"time": times, "value": np.interp(times, run["time"], run["value"])}) for _, run in runs
    ]
    means = intervals(pd.concat(read), ["time"], ["value"])
    style.band(axes, times, {quantity: means["value"], f"{quantity}_ci": means["value_ci"]}, quantity, **look)


def _look_past_the_start(axes: Axes) -> None:
    """Keep a peak in the first tenth, such as the first day's jam, from flattening all the rest."""
    lines = [np.asarray(line.get_ydata(), float) for line in axes.lines]
    later = np.concatenate([[], *(values[len(values) // 10 :] for values in lines)])
    if len(later) and 0 < (span := np.ptp(later)) < (axes.get_ylim()[1] - later.max()):
        axes.set_ylim(max(axes.get_ylim()[0], later.min() - span / 4), later.max() + span)


def world(results: ResultsView, naming: Naming, replication: int | None = None) -> Plate:
    """What the world recorded in one run. Of many items, those that moved most. Ticks below mark events."""
    series, events = results.world, results.events
    series = first_run(series) if replication is None else series[series["replication"] == replication]
    if series.empty:
        raise NothingToDrawError("the world recorded nothing in this run")
    events = events[events["replication"] == series["replication"].iloc[0]]
    quantities = list(series.fillna({"item": ""}).groupby("quantity", sort=False))[: style.MOST_PANELS]
    figure, panels = style.panels(len(quantities), across=1, size=(8, 1.9), sharex=True)
    shown = {
        quantity: _liveliest(rows, MOST_LINES if quantity in _SET else 4) for quantity, rows in quantities
    }
    colours = colours_of(item for items in shown.values() for item in items if item) | {"": "#333333"}
    for axes, (quantity, rows) in zip(panels, quantities, strict=True):
        for item in shown[quantity]:
            times, values = rows.loc[rows["item"] == item, ["time", "value"]].to_numpy().T
            look: Look = {"color": colours[item], "linewidth": 1, "marker": "." if len(times) == 1 else ""}
            if quantity in _SET:
                axes.step([*times, series["time"].max()], [*values, values[-1]], where="post", **look)
            else:
                axes.plot(times, values, **look)
        axes.set(ylabel=naming.text(str(quantity), title_of(str(quantity)), 20))
        if any(shown[quantity]):
            names = [literal(item, 24) for item in shown[quantity]]
            axes.legend(axes.lines, names, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
    below = panels[-1]
    below.plot(events["time"], [0.02] * len(events), "|", color=GREY, transform=below.get_xaxis_transform())
    below.set(xlabel="time")
    return figure


def _liveliest(rows: pd.DataFrame, most: int) -> list[str]:
    values = rows.groupby("item", sort=False)["value"]
    ranges = (values.max() - values.min()).fillna(0)
    return ranges.index[ranges.index.isin(ranges.nlargest(most).index)].tolist()


def _names(results: ResultsView, naming: Naming) -> list[str]:
    names = []
    for row in point_labels(results).to_dict("records"):
        operator = row.pop("operator", "")
        names.append(", ".join(filter(None, [naming.point(row, 30), naming.text(operator)])))
    return names
