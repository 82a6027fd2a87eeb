"""The figures of a fit's report. Each takes a table of the fit, and the weight that ratios are to."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from pandas import DataFrame

from sim.analysis.figures.naming import literal
from sim.analysis.figures.style import GREY, MOST_PANELS, Plate, panels

BLUE = "#0072B2"
MOST_BARS = 25


def _rows(labels: list[str]) -> tuple[Plate, Axes]:
    figure, (axes,) = panels(1, size=(6.4, 0.3 * len(labels) + 0.3))
    axes.set_yticks(range(len(labels)), [literal(label, 32) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    return figure, axes


def weights(table: DataFrame, base: str | None) -> Plate:
    """Each estimate, with its 95% interval."""
    table = table[table["identifiable"]]
    has_ratios = "ratio" in table and len(table) > 1 and table["ratio_lower"].notna().any()
    if has_ratios:
        table = table[table.index.str.casefold() != str(base).casefold()]
    middle, lower, upper = (
        ("ratio", "ratio_lower", "ratio_upper") if has_ratios else ("weight", "lower", "upper")
    )
    table = table[:MOST_BARS]
    figure, axes = _rows(list(table.index))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(range(len(table)), table[lower], table[upper], color=BLUE, linewidth=2)
    axes.plot(table[middle], range(len(table)), "o", color=BLUE)
    axes.set_xlabel(literal(f"ratio to {base}") if has_ratios else "weight")
    return figure


def shares(table: DataFrame, base: str | None) -> Plate:
    """The shares in the log, beside those that the model predicts for it."""
    figure, axes = _rows(list(map(str, table.index)))
    for column, offset, colour in (("observed", -0.2, "#AAAAAA"), ("predicted", 0.2, BLUE)):
        axes.barh(np.arange(len(table)) + offset, table[column], 0.38, color=colour, label=column)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def tastes(people: DataFrame, base: str | None) -> Plate:
    """Each person's most likely weights. Few choices show them, so they vary less than tastes do."""
    figure, each = panels(min(people.shape[1], MOST_PANELS), size=(2.6, 1.7))
    for axes, (name, values) in zip(each, people.items(), strict=False):
        axes.hist(values, bins=24, color=BLUE)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_title(literal(name, 30))
        axes.locator_params(nbins=4)
    figure.supylabel("people", fontsize=9)
    return figure


# By the title of the part of the report that has it.
DRAWINGS: dict[str, tuple[str, Callable[[DataFrame, str | None], Plate]]] = {
    "Weights": ("weights", weights),
    "Shares": ("shares", shares),
    "The spread of tastes": ("tastes", tastes),
}
