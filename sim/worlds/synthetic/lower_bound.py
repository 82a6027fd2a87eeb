import numpy as np

from sim.core.arrays import Vector
from sim.core.params import Dimension
from sim.geometry.domains import Box
from sim.sets.segments import Segments
from sim.worlds.base import WORLDS, BlockWorld, Visit, World


@WORLDS.register("lower_bound")
class LowerBoundWorld(BlockWorld):
    """The instance on which every learner has mean regret n/2 (Sakaue, Tsuchiya, Bao and Oki, 2025).

    c* is uniform on {−1, +1}ⁿ. Round t ≤ n offers ±eₜ/2, and so tells nothing about any other round.
    Later rounds offer only zero.
    """

    class Params(World.Params):
        dim: Dimension = 20
        """The dimension n."""

    domain = Box(low=-1.0, high=1.0)
    diameter = 1.0

    def start(self) -> None:
        self.dim = self.params.dim

    def action_sets(self, visit: Visit) -> Segments:
        return Segments(np.eye(visit.count, self.dim, visit.first) / 2)

    def random_objective(self, rng: np.random.Generator) -> Vector:
        return rng.choice(np.array([-1.0, 1.0]), self.dim)
