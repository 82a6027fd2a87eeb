from math import cos, sin, tau

import numpy as np

from sim.core.arrays import Vector
from sim.core.state import stored
from sim.geometry.arcs import HAIR, narrowed, whole_arc
from sim.learners.base import LEARNERS, Learner
from sim.learners.positive import on_edge
from sim.sets.base import ActionSet


@LEARNERS.register("circle")
@stored("circle", "rng", "arc")
class Circle(Learner):
    """In the plane, a random direction that explains every choice so far (Sakaue et al., 2025).

    Keep the arc of such directions, draw ĉ uniformly from it, and intersect it with the whole normal
    cone of each set at the action taken. Its mean regret is at most 2πK‖c*‖ at every T.
    """

    every_round = True
    only_dim = 2
    bound_on = "regret"
    bound_needs_optimal_agent = True
    bound_is_on_the_mean = True

    def start(self) -> None:
        self.rng = np.random.default_rng(self.setting.seed)
        self.arc = whole_arc(self.domain.positive)
        self._draw()

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        if not self._narrow(offer, action):
            self.restarts += 1
            self.arc = whole_arc(self.domain.positive)
            self._narrow(offer, action)
        self._draw()

    def _narrow(self, offer: ActionSet, action: Vector) -> bool:
        """Whether any direction is left. A tie may leave just one, which is no contradiction."""
        this = offer.sets.rounds[offer.index : offer.index + 1]
        arc, fatal = narrowed(self.arc, offer.sets, this, action[None], self.domain.positive, -HAIR)
        if fatal is None:
            self.arc = arc
        return fatal is None

    def _draw(self) -> None:
        start, stop = self.arc
        angle = start + (stop - start) * self.rng.random()
        direction = np.array([cos(angle), sin(angle)])
        self.estimate = on_edge(np.abs(direction) if self.domain.positive else direction, self.domain)

    def bound(self, rounds: Vector, variance: Vector) -> Vector:
        return np.full(len(rounds), tau * self.diameter * self.domain.reach(self.dim))
