"""The figures by name."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any

from sim.analysis.comparison import sole_operator
from sim.analysis.figures.curves import cone, curves, sweep
from sim.analysis.figures.estimates import estimates, maps
from sim.analysis.figures.fonts import add_missing_fonts
from sim.analysis.figures.naming import Naming, literal
from sim.analysis.figures.stress import stress
from sim.analysis.figures.style import NothingToDrawError, Plate, given_axes, styled
from sim.analysis.figures.world import operators, outcomes, world
from sim.analysis.labels import checked_labels
from sim.analysis.remarks import on_lapses
from sim.analysis.statistics import is_sound
from sim.analysis.tables import Selection
from sim.analysis.view import ResultsView
from sim.core.errors import InputError, did_you_mean

FIGURES: dict[str, Callable[..., Plate]] = {
    "stress": stress,
    "sweep": sweep,
    "curves": curves,
    "cone": cone,
    "estimates": estimates,
    "map": maps,
    "outcomes": outcomes,
    "operators": operators,
    "world": world,
}
_OF_ONE_POINT = ("cone", "estimates", "map", "world")


def figure_of(
    results: ResultsView,
    what: str,
    point: int | None = None,
    learners: str | Sequence[str] | None = None,
    labels: Mapping[Any, str] | None = None,
    **options: Any,
) -> Plate:
    if what not in FIGURES:
        raise InputError(f"there is no figure '{what}'. {did_you_mean(what, FIGURES)}")
    known = ["point", "learners", "labels", *list(signature(FIGURES[what]).parameters)[2:]]
    for option in sorted(options.keys() - known):
        raise InputError(f"the figure '{what}' takes no `{option}`, but only {', '.join(known)}")
    names = [learners] if isinstance(learners, str) else list(learners or ())
    naming = Naming(checked_labels(results, labels), names)
    if names:
        results = _of_learners(results, names)
    if point is not None or what in _OF_ONE_POINT:
        results = results.at(point or 0)
    if not is_sound(results.summary).any() and what not in _OF_ONE_POINT:
        raise NothingToDrawError(
            ". ".join(["no run has finished", *on_lapses(results.summary, results.swept)[:1]])
        )
    with styled():
        figure = FIGURES[what](results, naming, **options)
        if operator := sole_operator(results):
            _add_title(figure, literal(f"Operator: {operator}", 80), options.get("ax"))
        add_missing_fonts(figure)
    return figure


def _of_learners(results: ResultsView, names: list[str]) -> ResultsView:
    known = results.study["learners"]
    for name in (name for name in names if name not in known):
        raise InputError(f"there is no learner '{name}'. {did_you_mean(name, known)}")
    points = list(range(len(results.tables.labels)))
    return ResultsView(Selection(results.tables, points, names), lambda: results.study, results.folder)


def _add_title(figure: Plate, title: str, ax: Any) -> None:
    if ax is None:
        figure.suptitle("\n".join(filter(None, [figure.get_suptitle(), title])), fontsize="medium")
    else:
        axes = given_axes(ax)[0]
        axes.set_title("\n".join(filter(None, [axes.get_title(), title])))
