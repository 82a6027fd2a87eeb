"""The figures by name."""

from collections.abc import Callable
from typing import Any

from sim.analysis.comparison import sole_operator
from sim.analysis.figures.curves import cone, curves, sweep
from sim.analysis.figures.estimates import estimates, maps
from sim.analysis.figures.fonts import add_missing_fonts
from sim.analysis.figures.stress import stress
from sim.analysis.figures.style import NothingToDrawError, Plate, literal, styled
from sim.analysis.figures.world import operators, outcomes, world
from sim.analysis.statistics import is_sound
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


def figure_of(results: ResultsView, what: str, point: int | None = None, **options: Any) -> Plate:
    if what not in FIGURES:
        raise InputError(f"there is no figure '{what}'. {did_you_mean(what, FIGURES)}")
    if point is not None or what in _OF_ONE_POINT:
        results = results.at(point or 0)
    if not is_sound(results.summary).any() and what not in _OF_ONE_POINT:
        raise NothingToDrawError("no run has finished")
    with styled():
        figure = FIGURES[what](results, **options)
        if operator := sole_operator(results):
            titles = filter(None, [figure.get_suptitle(), literal(f"Operator: {operator}", 80)])
            figure.suptitle("\n".join(titles), fontsize="medium")
        add_missing_fonts(figure)
    return figure
