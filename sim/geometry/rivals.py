"""The search for rivals: the actions that a choice had to beat, found with an oracle alone."""

from collections.abc import Callable

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import dot, kernel, vector_kernel
from sim.geometry.cuts import THINNEST

Solver = Callable[[Matrix, Indices], Matrix]  # Objectives and rounds to best actions, as `ActionSets.solve`.
# Given all probes, the rows of those that were beaten and their cuts: move some, and give the rows to ask.
Steering = Callable[[Matrix, Indices, Matrix], Indices]


def separate(
    solve: Solver,
    rounds: Indices,
    chosen: Matrix,
    probes: Matrix,
    steps: int = 1,
    steer: Steering | None = None,
    first: Indices | None = None,
) -> tuple[Matrix, Indices]:
    """Put each row's probe to its round. Where a rival beats the choice, steer the probe, and ask again.

    Returns the last cut of each row that found one, and the numbers of those rows. With a single step,
    one probe may serve all rows. `first` has the rows to start with, if not all.
    """
    cuts, found = np.empty_like(chosen), np.zeros(len(chosen), np.bool_)
    rows, asked = (np.arange(len(chosen)), probes) if first is None else (first, probes[first])
    for _ in range(steps):
        rows, latest = _losers(asked, chosen, rows, solve(asked, rounds[rows]), cuts, found)
        if steer is None or not len(rows) or not len(rows := steer(probes, rows, latest)):
            break
        asked = probes[rows]
    return cuts[found], found.nonzero()[0]


@kernel
def _losers(
    probes: Matrix, chosen: Matrix, rows: Indices, rivals: Matrix, cuts: Matrix, found: Flags
) -> tuple[Indices, Matrix]:
    """The rows whose choice was beaten, and their cuts, which are also noted in `cuts` and `found`."""
    losers, latest, count = np.empty_like(rows), np.empty_like(rivals), 0
    for position, row in enumerate(rows):
        if _beats(probes[position % len(probes)], rivals[position], chosen[row]):
            for i in range(chosen.shape[1]):
                cuts[row, i] = latest[count, i] = chosen[row, i] - rivals[position, i]
            losers[count], found[row], count = row, True, count + 1
    return losers[:count], latest[:count]


@vector_kernel
def _beats(objective: Vector, rival: Vector, action: Vector) -> bool:
    """Whether the rival is better by more than rounding."""
    lead = size = 0.0
    for i in range(len(objective)):
        lead += objective[i] * (rival[i] - action[i])
        size += abs(objective[i]) * (abs(rival[i]) + abs(action[i]))
    return lead > THINNEST * size


@kernel
def draw_back(centre: Vector, probes: Matrix, rows: Indices, cuts: Matrix) -> Indices:
    """Steering that draws a probe towards `centre` until its cut holds, unless the cut excludes that too.

    The search then ends at the facet through which the line from the centre leaves the normal cone.
    """
    moved, count = np.empty_like(rows), 0
    for position, row in enumerate(rows):
        near, far = dot(cuts[position], centre), dot(cuts[position], probes[row])
        moved[count], count = row, count + (near > 0 > far)
        for i in range(len(centre)):
            probes[row, i] = centre[i] + 0.999 * near / (near - far) * (probes[row, i] - centre[i])
    return moved[:count]
