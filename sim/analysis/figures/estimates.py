"""Figures of the last estimates beside the truth, for one agent in one replication."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from sim.analysis.figures import style
from sim.analysis.figures.naming import Naming, literal
from sim.analysis.figures.style import GREY, Look, NothingToDrawError, Plate
from sim.analysis.tables import as_grid
from sim.analysis.view import ResultsView
from sim.core.wording import counted

MOST_ROWS = 30
MOST_LEARNERS = 12
_TRUTH = "#CCCCCC"


def _of_one_agent(
    results: ResultsView, naming: Naming, agent: str | None, replication: int | None
) -> dict[str, pd.DataFrame]:
    rows = results.estimates
    for key, wanted in (("replication", replication), ("agent", agent)):
        if len(rows):
            rows = rows[rows[key] == (rows[key].iloc[0] if wanted is None else wanted)]
    if rows.empty:
        raise NothingToDrawError("these results have no estimates for that agent and replication")
    found = {name: own.reset_index(drop=True) for name, own in rows.groupby("learner", sort=False)}
    return {
        name: found[name]
        for name in [each for each in naming.learners or found if each in found][:MOST_LEARNERS]
    }


def _whose(results: ResultsView, naming: Naming, found: dict[str, pd.DataFrame], more: str = "") -> str:
    """A title, which also names the learners that the figure lacks."""
    agent, replication = next(iter(found.values())).loc[0, ["agent", "replication"]]
    summary = results.summary
    rows = summary[(summary["agent"] == agent) & (summary["replication"] == replication)]
    absent = rows[~rows["learner"].isin(list(found))]
    failed = [naming.text(name) for name in absent.loc[absent["status"] == "failed", "learner"]]
    lines = [literal(f"{agent}, replication {replication}", 60) + more]
    lines += [f"failed: {', '.join(failed)}"] * bool(failed)
    lines += [f"no room for {counted(len(absent) - len(failed), 'more learner')}"] * (
        len(absent) > len(failed)
    )
    return "\n".join(lines)


def estimates(
    results: ResultsView,
    naming: Naming,
    agent: str | None = None,
    replication: int | None = None,
    ax: Any = None,
) -> Plate:
    """Each learner's last estimate beside the truth, with 95% intervals where a learner has them."""
    found, looks = _of_one_agent(results, naming, agent, replication), style.looks_of(results)
    looks = {name: looks[name] | {"label": naming.text(name)} for name in found}  # Other runs do not matter.
    first = next(iter(found.values()))
    known = first["truth"].notna().all()
    if known and len(first) > MOST_ROWS:
        hollow = "; hollow: part of a direction that no choice reveals" * int(not first["identifiable"].all())
        return _scatters(found, looks, _whose(results, naming, found, hollow), ax)
    weights = sum(rows["estimate"].abs().fillna(0) for rows in found.values())
    shown = np.sort(np.argsort(-np.asarray(weights), kind="stable")[:MOST_ROWS])
    figure, (axes,) = style.panels(1, size=(6.4, 0.9 + len(shown) * max(0.25, 0.07 * len(found))), ax=ax)
    places = np.arange(len(shown))
    if known:
        axes.barh(places, first["truth"][shown], height=0.85, color=_TRUTH)
    for index, (name, rows) in enumerate(found.items()):
        rows, heights = rows.loc[shown], places + 0.75 * ((index + 0.5) / len(found) - 0.5)
        axes.hlines(heights, rows["lower"], rows["upper"], color=looks[name]["color"], linewidth=1.2)
        axes.plot(rows["estimate"], heights, linestyle="", **looks[name])
    hidden = ~first["identifiable"][shown].astype(bool)
    names = [
        literal(name, 30) + " †" * mark for name, mark in zip(first["coordinate"][shown], hidden, strict=True)
    ]
    axes.set_yticks(places, names)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.grid(axis="y", visible=False)
    axes.set_title(
        _whose(
            results, naming, found, f"; the {MOST_ROWS} largest of {len(first):,}" * (len(first) > MOST_ROWS)
        )
    )
    axes.set_xlabel("weight" + "   († part of a direction that no choice reveals)" * int(hidden.any()))
    truth = {"truth": {"color": _TRUTH, "linewidth": 7}} if known else {}
    style.add_legend(figure, {name: looks[name] | {"linestyle": ""} for name in found}, truth, ax)
    return figure


def _scatters(found: dict[str, pd.DataFrame], looks: dict[str, Look], title: str, ax: Any) -> Plate:
    across = 3 if len(found) > 4 else 4
    figure, panels = style.panels(len(found), across, size=(2.5, 2.3), ax=ax, sharex=True, sharey=True)
    for axes, (name, rows) in zip(panels, found.items(), strict=True):
        colour, seen, many = looks[name]["color"], rows["identifiable"].astype(bool), len(rows) > 2000
        axes.plot(*[[rows["truth"].min(), rows["truth"].max()]] * 2, color=GREY, linewidth=0.8)
        axes.vlines(rows["truth"], rows["lower"], rows["upper"], color=colour, alpha=0.15, rasterized=many)
        for part, fill in ((rows[seen], colour), (rows[~seen], "none")):
            look = {"color": colour, "markerfacecolor": fill, "markersize": 3, "markeredgewidth": 0.6}
            axes.plot(part["truth"], part["estimate"], looks[name]["marker"], rasterized=many, **look)
        axes.set(title=looks[name]["label"], xlabel="truth")
        axes.locator_params(nbins=4)
    panels[0].set_ylabel("estimate")
    if ax is None:
        figure.suptitle(title, fontsize="medium")
    return figure


def maps(
    results: ResultsView, naming: Naming, agent: str | None = None, replication: int | None = None
) -> Plate:
    """The true and the recovered values in their places, on one colour scale."""
    found = _of_one_agent(results, naming, agent, replication)
    first = next(iter(found.values()))
    is_grid, is_network = (key in first and first[key].notna().any() for key in ("row", "x0"))
    if not (is_grid or is_network):
        raise NothingToDrawError("this world's coordinates have no places on a map")
    values = [("truth", first["truth"])] * int(first["truth"].notna().any())
    values += [(name, rows["estimate"]) for name, rows in found.items()]
    low, high = values[0][1].quantile([0, 1] if is_grid else [0.02, 0.98])
    scale = ScalarMappable(Normalize(low, high) if high > low else Normalize(0, 2 * high or 1), "viridis")
    shape = (first["row"].max() + 1) / (first["column"].max() + 1) if is_grid else 1
    figure, panels = style.panels(len(values), size=(3.1, 0.3 + 2.7 * min(max(shape, 0.3), 1.3)))
    for axes, (name, value) in zip(panels, values, strict=True):
        if is_grid:
            cells = as_grid(first.assign(value=value), "value")
            axes.imshow(scale.to_rgba(cells), interpolation="nearest")
        else:
            _draw_links(axes, first, scale.to_rgba(value.to_numpy()))
        axes.set_title(naming.text(name))
        axes.set_axis_off()
    label = "slowness" if is_grid else "cost of each link"
    figure.colorbar(scale, ax=panels, label=label, shrink=0.8, extend="both", aspect=25)
    figure.suptitle(_whose(results, naming, found), fontsize="medium")
    return figure


def _draw_links(axes: Axes, rows: pd.DataFrame, colours: np.ndarray) -> None:
    """Each link keeps to its right, so that both directions of a road show."""
    links = rows[["x0", "y0", "x1", "y1"]].to_numpy(float).reshape(-1, 2, 2)
    along = links[:, 1] - links[:, 0]
    lengths = np.linalg.norm(along, axis=1, keepdims=True)
    width = float(np.clip(25 / np.sqrt(len(links)), 0.4, 2.5))
    extent = np.nanmax(np.nanmax(links, axis=(0, 1)) - np.nanmin(links, axis=(0, 1)))
    aside = along[:, ::-1] * [1, -1] / np.where(lengths > 0, lengths, 1) * extent * width / 280
    lines = LineCollection(list(links + aside[:, None]), colors=colours, linewidths=width)
    lines.set_rasterized(len(links) > 2000)
    axes.add_collection(lines)
    axes.autoscale_view()
    axes.set_aspect("equal")
