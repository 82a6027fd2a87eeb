from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from sim.core.arrays import Flags, Matrix, Vector, unit
from sim.core.kernels import dot, vector_kernel
from sim.core.state import stored
from sim.geometry.cuts import Interior, fingerprints
from sim.geometry.domains import Ball, Box
from sim.geometry.rivals import separate
from sim.geometry.sampler import hit_and_run, in_ball
from sim.learners.base import LEARNERS, Learner, Setting
from sim.sets.base import ActionSet

NEAR = 5.0  # A cut is kept if it passes within so many standard deviations of the points' mean.


def _most_cuts(dim: int) -> int:
    return min(40 + 12 * dim, 2000)


@LEARNERS.register("centroid")
@stored("centroid", "rng", "cuts", "points", "directions")
class Centroid(Learner):
    """The centroid of the objectives that explain every choice so far (after Gollapudi et al., 2021).

    Keep points that are uniform in that part of the domain, and play their mean. Each round cuts with
    ⟨c, x − y⟩ ≥ 0 for the rivals y of the choice x. The points that survive are copied, and mixed by
    hit-and-run.
    """

    class Params(Learner.Params):
        chains: Annotated[int, Field(ge=4, le=100_000)] = 100
        """The number of points."""
        steps: Annotated[int, Field(ge=1, le=10_000)] = 20
        """The steps of hit-and-run that each point takes after a cut."""
        rivals: Annotated[int, Field(ge=0, le=1000)] = 8
        """The number of points to put to the oracle, where a set cannot list its rivals."""

    every_round = True
    tuning: ClassVar = {"chains": [100, 300], "steps": [20, 60]}

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        walls = 2 * _most_cuts(setting.dim) + (0 if isinstance(setting.domain, Ball) else 2 * setting.dim)
        return 16 * (walls + params.chains + params.steps) * (setting.dim + params.chains + params.steps)

    def start(self) -> None:
        self.rng = np.random.default_rng(self.setting.seed)
        self._scatter()

    def _scatter(self) -> None:
        """Forget every cut, and spread the points over the whole domain."""
        self.cuts = np.empty((0, self.dim))
        count, domain = self.params.chains, self.domain
        if isinstance(domain, Ball):
            self._settle(domain.radius * in_ball(self.rng, count, self.dim))
        elif isinstance(domain, Box):
            self._settle(self.rng.uniform(domain.low, domain.high, (count, self.dim)))
        else:  # The solid simplex Σx ≤ 1, whose centroid lies in the same direction.
            self._settle(self.rng.dirichlet(np.ones(self.dim + 1), count)[:, 1:].copy())

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        cuts = offer.facets(action)
        if cuts is None:
            cuts = self._separate(offer, action, gradient)
        if not self._cut(cuts):
            self.restarts += 1
            self._scatter()
            self._cut(cuts)

    def _separate(self, offer: ActionSet, action: Vector, gradient: Vector) -> Matrix:
        probes = self.points[self.rng.integers(len(self.points), size=self.params.rivals)]
        rounds, chosen = np.full(len(probes), offer.index), np.tile(action, (len(probes), 1))
        cuts = separate(offer.sets.solve, rounds, chosen, probes)[0]
        return np.vstack([cuts, -gradient]) if gradient.any() else cuts

    def _cut(self, cuts: Matrix) -> bool:
        """Whether anything is left. If not, nothing changes."""
        distances, alive = _judge(cuts, self.directions)
        if not len(cuts) or distances.min() >= NEAR:
            return True
        known = np.vstack([self.cuts, unit(cuts[distances < NEAR])])
        if len(known) > 2 * _most_cuts(self.dim) or not alive.all():
            known = known[np.sort(np.unique(fingerprints(known), return_index=True)[1])]
        survivors, mixings = self.points[alive], 2 if alive.mean() < 0.1 else 1
        if not len(survivors):
            if (seed := self._seed(known)) is None:
                return False
            survivors, mixings = seed[None], 5
        self.cuts = known
        for _ in range(0 if alive.all() else mixings):
            survivors = self._mix(survivors)
            self._settle(survivors)
        if len(known) > 2 * _most_cuts(self.dim):
            self.cuts = known[_judge(known, self.directions)[0].argsort()[: _most_cuts(self.dim)]]
        return True

    def _mix(self, survivors: Matrix) -> Matrix:
        """Most lines follow the shape of the present points. The axes reach what those do not span."""
        count, steps = self.points.shape[0], self.params.steps
        lines = self.rng.standard_normal((steps, count)) @ (self.points - self.points.mean(axis=0))
        axes = np.arange(0, steps, 4 if self.dim < count else 2)
        lines[axes] = 0.0
        lines[axes, self.rng.integers(self.dim, size=len(axes))] = 1.0
        walls, floors = self._walls()
        walls, floors = np.vstack([walls, self.cuts]), np.append(floors, np.zeros(len(self.cuts)))
        copies = survivors[np.resize(self.rng.permutation(len(survivors)), count)]
        return hit_and_run(copies, walls, floors, self.domain.reach(self.dim), lines, self.rng)

    def _walls(self) -> tuple[Matrix, Vector]:
        """The domain, as walls·x ≥ floors."""
        if isinstance(self.domain, Ball):
            return np.empty((0, self.dim)), np.empty(0)
        axes = np.eye(self.dim)
        if isinstance(self.domain, Box):
            return np.vstack([axes, -axes]), np.repeat([self.domain.low, -self.domain.high], self.dim)
        return np.vstack([axes, -np.ones(self.dim)]), np.append(np.zeros(self.dim), -1.0)

    def _seed(self, cuts: Matrix) -> Vector | None:
        """A point strictly inside the domain and the cuts."""
        domain, centre = self.domain, self.points.mean(axis=0)
        point: Vector | None = _relaxed(cuts, centre, domain.positive)
        if point is not None and (cuts @ point > 0).all() and domain.fits(point):
            point = point / domain.gauge(point)
        elif not isinstance(domain, Box):
            point = Interior(cuts, 0.0 if domain.positive else -1.0).point()
            point = None if point is None else point / domain.gauge(point)
        else:
            size = max(-domain.low, domain.high)
            point = Interior(cuts, domain.low / size, domain.high / size).point()
            point = None if point is None else point * size
        if point is None:
            return None
        inwards = centre - point
        return point + inwards / max(2.0, 2 * (-(cuts @ inwards) / (cuts @ point)).max())

    def _settle(self, points: Matrix) -> None:
        self.points, self.directions = points, unit(points).T.copy()
        mean = points.mean(axis=0)
        self.estimate = self.domain.project(
            mean if isinstance(self.domain, Ball | Box) else mean / mean.sum()
        )


@vector_kernel
def _relaxed(cuts: Matrix, start: Vector, positive: bool) -> Vector:
    """Reflect a point in each unit cut that it breaks (Motzkin and Schoenberg, 1954).

    A few passes often end inside them all, for a hundredth of the cost of a linear program.
    """
    point = start.copy()
    for _ in range(100):
        moved = False
        for row in range(len(cuts)):
            margin = dot(cuts[row], point)
            if margin < 0:
                moved = True
                for i in range(len(point)):
                    reflected = point[i] - 2 * margin * cuts[row, i]
                    point[i] = abs(reflected) if positive else reflected
        if not moved:
            break
    return point


@vector_kernel
def _judge(cuts: Matrix, directions: Matrix) -> tuple[Vector, Flags]:
    """Each cut's distance from the mean direction in standard deviations, and which columns satisfy all."""
    dim, count = directions.shape
    distances, alive, margins = np.empty(len(cuts)), np.ones(count, np.bool_), np.empty(count)
    for row in range(len(cuts)):
        margins[:] = 0.0
        for i in range(dim):
            part = cuts[row, i]
            if part != 0:
                for p in range(count):
                    margins[p] += part * directions[i, p]
        total, squares, killed = 0.0, 0.0, 0
        for p in range(count):
            total, squares, killed = total + margins[p], squares + margins[p] ** 2, killed + (margins[p] < 0)
            alive[p] &= margins[p] >= 0
        distance = total / np.sqrt(max(count * squares - total**2, 1e-12 * squares))
        distances[row] = min(distance, NEAR / 2) if killed else distance
    return distances, alive
