"""What all figures have in common. They do not use pyplot, and leave the user's settings alone."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from sim.analysis.figures.naming import Naming, literal
from sim.analysis.remarks import lapses_in_words
from sim.analysis.view import ResultsView
from sim.core.errors import InputError
from sim.core.wording import colours_of, counted
from sim.metrics.columns import column_called

Look = dict[str, Any]  # How Matplotlib is to draw a line.

GREY = "#666666"
MOST_PANELS = 12
MOST_IN_A_LEGEND = 24
# With the colours, these tell learners apart in print too.
_MARKERS = {"bayes": "o", "ogd": "s", "ons": "^", "metagrad": "D", "corectron": "v"}
_MARKERS |= {"rvm": "P", "ellipsoid": "X", "centroid": "<", "circle": ">", "mwu": "*"}
_SPARE_MARKERS = "ph*PX<>d"
_SETTINGS: Any = {
    "font.size": 9,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "text.usetex": False,
    "text.parse_math": True,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",  # The browser then sets the text, in any script.
}


class NothingToDrawError(InputError):
    """These results do not have what the figure shows."""


class Plate(Figure):
    """A figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        return self.rendered("png", dpi=110)

    def rendered(self, form: str, dpi: int = 200) -> bytes:
        buffer = BytesIO()
        with styled():
            self.savefig(buffer, format=form, dpi=dpi)
        return buffer.getvalue()

    def in_every_form(self) -> dict[str, bytes]:
        """As PNG, PDF and SVG. It is laid out once, since with an engine each would be drawn twice."""
        if engine := self.get_layout_engine():
            with styled():
                engine.execute(self)
                self.set_layout_engine(None)
        return {form: self.rendered(form) for form in ("png", "pdf", "svg")}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(
    count: int, across: int = 3, size: tuple[float, float] = (3.2, 2.6), ax: Any = None, **shared: Any
) -> tuple[Plate, list[Axes]]:
    """A new figure, unless the user gave their own axes."""
    if ax is not None:
        if len(given := given_axes(ax)) != count:
            raise InputError(
                f"this figure has {counted(count, 'panel')}, so `ax` needs as many axes, not {len(given)}; "
                "`point`, `column` or `learners` may narrow it"
            )
        return cast(Plate, given[0].figure), given
    across = min(count, across)
    down = -(-count // across)
    figure = Plate(figsize=(max(size[0] * across, 5.2), size[1] * down + 0.6), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def given_axes(ax: Any) -> list[Axes]:
    given = list(np.ravel(ax))
    if not (given and all(isinstance(each, Axes) for each in given)):
        raise InputError("ax must be Matplotlib axes, or a list of them")
    return given


def looks_of(results: ResultsView, naming: Naming | None = None) -> dict[str, Look]:
    """Each learner's label, colour and marker. A built-in one has the same two in every study."""
    naming, lapses = naming or Naming(), lapses_in_words(results.summary, results.swept)
    colours = colours_of(results.study["learners"])
    taken = {_MARKERS.get(name) for name in colours}
    spare = cycle(marker for marker in _SPARE_MARKERS if marker not in taken)
    markers = {name: _MARKERS.get(name) or next(spare) for name in colours}
    present = set(results.summary["learner"])
    return {
        name: {
            "label": naming.text(name) + (f" ({lapses[name]})" if name in lapses else ""),
            "color": colours[name],
            "marker": markers[name],
        }
        for name in naming.learners or colours
        if name in present
    }


def add_legend(
    figure: Figure, looks: dict[str, Any], others: dict[str, Any] | None = None, ax: Any = None
) -> None:
    entries = [(look.get("label") or literal(name, 30), look) for name, look in looks.items()]
    if rest := entries[MOST_IN_A_LEGEND:]:
        entries[MOST_IN_A_LEGEND:] = [(f"and {len(rest):,} more", {"linestyle": ""})]
    entries += (others or {}).items()
    lengths = [max(map(len, name.split("\n"))) for name, _ in entries]
    room = figure.get_figwidth() / (0.6 + 0.07 * (np.mean(lengths) + max(lengths)) / 2)
    handles = [Line2D([], [], **look) for _, look in entries]
    names = [name for name, _ in entries]
    if ax is None:
        figure.legend(handles, names, loc="outside lower center", ncols=max(1, min(len(names), int(room))))
    else:
        given_axes(ax)[0].legend(handles, names)


def interval(table: Any, column: str) -> list[Any]:
    """The ends of each mean's interval, within the values that the column can take."""
    mean, margin = table[column], table[f"{column}_ci"]
    low, high = column_called(column).span
    if column in ("regret", "surrogate_regret") and "suboptimality" in table:
        low = -(table["suboptimality"] + table["suboptimality_ci"].fillna(0))  # No shortfall is negative.
    if column == "mistakes" and "round" in table:
        high = table["round"]
    return [end.clip(low, high) for end in (mean - margin, mean + margin)]


def band(axes: Axes, x: Any, table: Any, column: str, **look: Any) -> None:
    axes.plot(x, table[column], **look)
    axes.fill_between(x, *interval(table, column), color=look["color"], alpha=0.18, linewidth=0)


def logarithmic(axes: Axes, which: str, values: Any) -> None:
    """A log scale over the positive values, if there are any, whatever the intervals reach."""
    positive = np.asarray(values, float)
    positive = positive[positive > 0]
    if not len(positive):
        return
    axes.set(**{f"{which}scale": "log", f"{which}lim": (positive.min() / 1.4, positive.max() * 1.4)})
    axis = getattr(axes, f"{which}axis")
    plainly = FuncFormatter(lambda value, _: f"{value:g}")
    axis.set_major_formatter(plainly)
    axis.set_minor_locator(NullLocator())
    if positive.max() < 30 * positive.min():
        axis.get_major_locator().set_params(subs=(1, 2, 5))


def spread(count: int, most: int) -> Sequence[int]:
    """At most so many indices, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
