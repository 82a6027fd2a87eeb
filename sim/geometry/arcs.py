"""Cones in the plane, exactly: arcs of directions."""

from math import atan2, pi, tau

import numpy as np

from sim.core.arrays import Indices, Matrix
from sim.core.kernels import kernel
from sim.geometry.rivals import separate
from sim.sets.base import ActionSets

HAIR = 1e-12  # An arc no wider than this is a single direction.
_PROBES = np.linspace(0, 1, 5)  # No two are over a right angle apart, so together they span the arc.

Arc = tuple[float, float]  # The angles from and to. It is the whole circle, or at most half of it.


def whole_arc(positive: bool) -> Arc:
    return (0.0, pi / 2) if positive else (-pi, pi)


def narrowed(
    arc: Arc, sets: ActionSets, rounds: Indices, chosen: Matrix, positive: bool, least: float
) -> tuple[Arc, int | None]:
    """The part of an arc for which every choice is optimal.

    It stops at the first round that leaves a width under `least`, and gives its position too.
    """
    if (listed := sets.facets(rounds, chosen)) is not None:
        start, stop, fatal = _intersect(*arc, listed[0], least)
        return (start, stop), None if fatal < 0 else int(listed[1][fatal])

    doubtful = np.arange(len(rounds))
    while len(doubtful):
        angles = arc[0] + (arc[1] - arc[0]) * _PROBES
        probes = np.column_stack([np.cos(angles), np.sin(angles)])
        probes = np.tile(np.abs(probes) if positive else probes, (len(doubtful), 1))
        asked = doubtful.repeat(len(_PROBES))
        cuts, lost = separate(sets.solve, rounds[asked], chosen[asked], probes)
        doubtful = np.unique(asked[lost])  # A round that spares this arc spares every part of it.
        if len(doubtful):
            first = doubtful[0]
            start, stop, fatal = _intersect(*arc, cuts[asked[lost] == first], least)
            if fatal >= 0:
                return (start, stop), int(first)
            if (start, stop) == arc:  # It lost only by rounding.
                doubtful = doubtful[1:]
            arc = start, stop
    return arc, None


@kernel
def _intersect(start: float, stop: float, cuts: Matrix, least: float) -> tuple[float, float, int]:
    for row in range(len(cuts)):
        normal = atan2(cuts[row, 1], cuts[row, 0])
        if stop - start > 1.5 * pi:
            start, stop = normal - pi / 2, normal + pi / 2
        normal += tau * np.rint(((start + stop) / 2 - normal) / tau)
        start, stop = max(start, normal - pi / 2), min(stop, normal + pi / 2)
        if stop - start < least:
            return start, stop, row
    return start, stop, -1
