"""What a driver meets on a network: the ways on, the turns, the classes of road and the areas."""

import numpy as np
import pandas as pd
from scipy import sparse

from sim.core.arrays import Flags, Indices, Sparse, Vector
from sim.data.logs.trips import Ways
from sim.fitting.estimators.walks import Junctions

CLASSES = ("highway", "road_class", "link_type", "facility_type", "class", "type")
STREETS = ("name", "street", "street_name")
MOST_CLASSES, LEAST_LINKS = 12, 5
SHARP = 0.6  # A bend of more radians is a turn.
AREAS_ACROSS = 3
STREET, TURNING = 0.15, 0.5  # The prior deviations of details.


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


def _bends(ways: Ways, junctions: Junctions) -> tuple[Vector, Flags]:
    """The angle of each turn to the left, and whether it leads straight back."""
    points, before, after = _points(ways), junctions.before, junctions.after
    courses = points[ways.heads] - points[ways.tails]
    return np.nan_to_num(np.angle(courses[after] * courses[before].conj())), ways.tails[before] == ways.heads[
        after
    ]


def turns_of(ways: Ways, junctions: Junctions) -> dict[str, Flags]:
    """The kinds of turn that the network has."""
    bends, back = _bends(ways, junctions)
    turns = {"left turn": (bends > SHARP) & ~back, "right turn": (bends < -SHARP) & ~back, "U-turn": back}
    return {name: flags for name, flags in turns.items() if flags.any()}


def _words(ways: Ways, usual: tuple[str, ...]) -> pd.Series:
    """The links' attribute with the first of these names, if any."""
    known = {str(key).casefold(): key for key in ways.streets.known}
    key = next((known[name] for name in usual if name in known), None)
    return pd.Series([link.get(key) for link in ways.streets.attributes]).map(str, na_action="ignore")


def details_of(ways: Ways, junctions: Junctions, lengths: Vector) -> Sparse:
    """Of the arcs, the length on each named street. Of the turns, their sharpness, and leaving a street."""
    streets, (bends, back) = pd.factorize(_words(ways, STREETS))[0][ways.links], _bends(ways, junctions)
    (named,) = (streets >= 0).nonzero()
    of_arcs = sparse.csr_array((lengths[named], (named, streets[named])), (len(streets), streets.max() + 2))
    of_turns = np.column_stack([np.abs(bends) * ~back, streets[junctions.before] != streets[junctions.after]])
    return sparse.block_diag([STREET * of_arcs, TURNING * of_turns])


def road_classes(ways: Ways) -> dict[str, Flags]:
    """The links of each of the commonest classes."""
    classes = _words(ways, CLASSES)
    common = classes.value_counts().sort_index().nlargest(MOST_CLASSES).index
    common = common[classes.value_counts()[common] >= LEAST_LINKS]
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
