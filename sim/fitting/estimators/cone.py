"""Choosers who never err. Every objective in the cone that explains all their choices is as likely."""

from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import nnls

from sim.core.arrays import Matrix, Vector, unit
from sim.fitting.estimate import DRAWS, Estimate, Noise
from sim.fitting.estimators.inference import power
from sim.geometry.sampler import hit_and_run

CHAINS = 256
# For some objectives: cuts that they break, each a chosen action less a rival that they would prefer.
Separation = Callable[[Matrix], Matrix]


def fit_cone(separate: Separation, cuts: Matrix, count: int) -> Estimate | None:
    """By cutting planes, from some known `cuts`. None if no objective explains all `count` choices."""
    cuts, points = unit(cuts), None
    for _ in range(60):
        if (centre := _centre(cuts)) is None:
            return None
        if not len(broken := separate(centre[None])):
            points = _sample(cuts, centre)
            broken = separate(points[:: len(points) // 8])
            if not len(broken) or (points @ broken.T < 0).any(axis=1).mean() < 0.02:
                break
        cuts = np.vstack([cuts, unit(broken)])
    if points is None:
        return None
    # That no lapse was seen in so many choices does not make one impossible.
    return Estimate("none", unit(points.mean(axis=0)), points, Noise(lapse=1 / (count + 2)))


def _centre(cuts: Matrix) -> Vector | None:
    """The direction with the widest margin: that of the nearest point of the cuts' convex hull."""
    system = np.vstack([cuts.T, np.ones(len(cuts))])
    nearest = nnls(system, np.eye(len(system))[-1], maxiter=50 * max(system.shape))[0] @ cuts
    return unit(nearest) if np.linalg.norm(nearest) > 1e-8 and (cuts @ nearest).min() > 0 else None


def _sample(cuts: Matrix, centre: Vector) -> Matrix:
    """Directions in the cone. The chains learn its shape as they go, since it may be as thin as a needle."""
    rng, dim = np.random.default_rng(0), len(centre)
    points, kept = np.tile(centre * dim / (dim + 1), (CHAINS, 1)), []
    walls = cuts / (cuts @ centre)[:, None]
    shape = power(walls.T @ walls + np.eye(dim), -1) + np.outer(centre, centre)
    for _ in range(2 * DRAWS // CHAINS):
        lines = np.tile(np.linalg.eigh(shape)[1].T, (3, 1))
        points = hit_and_run(points, cuts, np.zeros(len(cuts)), 1.0, lines, rng)
        shape = (shape + points.T @ points / CHAINS) / 2
        kept.append(unit(points))
    return np.vstack(kept)[-DRAWS:]


def most_broken(cuts: Matrix, objectives: Matrix) -> Matrix:
    """For each objective, the few cuts that it breaks by the widest angles."""
    found = []
    for objective in objectives:
        (broken,) = (cuts @ objective < 0).nonzero()
        found.append(broken[np.argsort(unit(cuts[broken]) @ objective)[: 8 * cuts.shape[1]]])
    return cuts[np.unique(np.concatenate(found))]
