"""Estimates beside the truth: their angle, and the scale at which users see them."""

import numpy as np

from sim.core.arrays import Matrix, Vector, unit
from sim.geometry.blind_spots import BlindSpots


def angles(estimates: Matrix, truths: Matrix, blind_spots: BlindSpots) -> Vector:
    """The angle between each pair of rows, outside the blind spots. NaN where one has no direction there."""
    seen = [blind_spots.remove(unit(rows)) for rows in (estimates, truths)]
    pointless = np.minimum(*(np.linalg.norm(rows, axis=1) for rows in seen)) < 1e-9
    left, right = map(unit, seen)
    # Unlike arccos, this keeps its precision at small angles.
    angle = 2 * np.arctan2(np.linalg.norm(left - right, axis=1), np.linalg.norm(left + right, axis=1))
    return np.where(pointless, np.nan, angle)


def anchoring(direction: Vector, coordinate: int | None, value: float) -> float:
    """The positive factor that gives a coordinate, or else the mean, a known value. NaN if there is none."""
    present = direction.mean() if coordinate is None else direction[coordinate]
    return float(value / present) if value * present > 0 else np.nan
