"""What a driver meets on a network: the ways on, the turns, the classes of road and the areas."""

import numpy as np
import pandas as pd
from scipy import sparse

from sim.core.arrays import Flags, Indices, Sparse
from sim.data.logs.trips import Ways
from sim.fitting.estimators.walks import Junctions

CLASSES = ("highway", "road_class", "link_type", "facility_type", "class", "type")
MOST_CLASSES = 12
SHARP = 0.6  # A bend of more radians is a turn.
AREAS_ACROSS = 4


def junctions_of(ways: Ways) -> Junctions:
    roads, is_open = ways.streets.roads, ~ways.streets.impassable[ways.links]

    def incidence(places: Indices, count: int) -> Sparse:
        return sparse.csr_array(
            (np.ones(is_open.sum()), (places[is_open], is_open.nonzero()[0])), (count, len(places))
        )

    leaving, entering = incidence(ways.tails, len(roads.nodes)), incidence(ways.heads, len(roads.nodes))
    before, after = (entering[roads.crossable].T @ leaving[roads.crossable]).nonzero()
    order = np.lexsort((after, before))
    if ways.by_links:
        leaving = entering = incidence(ways.of_arc, len(ways.places))
    return Junctions(before[order].astype(np.int64), after[order].astype(np.int64), leaving, entering)


def _points(ways: Ways) -> np.ndarray:
    """The nodes as complex numbers, NaN where unknown. Degrees of longitude are brought to scale."""
    x, y = ways.points.T
    are_degrees = not (np.abs(x) > 180).any() and not (np.abs(y) > 90).any() and (y % 1 > 0).any()
    return x * (np.cos(np.radians(np.nanmean(y))) if are_degrees else 1) + 1j * y


def turns_of(ways: Ways, junctions: Junctions) -> dict[str, Flags]:
    """The kinds of turn that the network has."""
    points, before, after = _points(ways), junctions.before, junctions.after
    courses = points[ways.heads] - points[ways.tails]
    bends, back = np.angle(courses[after] * courses[before].conj()), ways.tails[before] == ways.heads[after]
    turns = {"left turn": (bends > SHARP) & ~back, "right turn": (bends < -SHARP) & ~back, "U-turn": back}
    return {name: flags for name, flags in turns.items() if flags.any()}


def road_classes(ways: Ways) -> dict[str, Flags]:
    """The links of each of the commonest classes."""
    known = {str(key).casefold(): key for key in ways.streets.known}
    key = next((known[name] for name in CLASSES if name in known), None)
    classes = pd.Series([link.get(key) for link in ways.streets.attributes]).map(str, na_action="ignore")
    common = classes.value_counts().sort_index().nlargest(MOST_CLASSES).index
    return {name.removesuffix(".0"): (classes == name).to_numpy() for name in common if len(common) > 1}


def areas_of(ways: Ways) -> Indices:
    """Of each place: strips from west to east with as many places each, cut likewise from south to north."""
    points = _points(ways)
    if ways.by_links:
        points = pd.Series(points[ways.heads]).groupby(ways.of_arc).mean().to_numpy()
    if np.isnan(points).all():
        return np.zeros(len(points), np.int64)
    strips = np.ceil(AREAS_ACROSS * pd.Series(points.real).rank(pct=True)) - 1
    cells = np.ceil(AREAS_ACROSS * pd.Series(points.imag).groupby(strips).rank(pct=True)) - 1
    return (AREAS_ACROSS * strips + cells).fillna(0).to_numpy(np.int64)
