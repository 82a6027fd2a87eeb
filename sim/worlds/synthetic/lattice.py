from functools import cached_property
from math import sqrt
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator
lazy from scipy import sparse

from sim.core import limits, params
from sim.core.arrays import Matrix, Vector
from sim.core.params import Chance, Dimension, complaint
from sim.geometry.blind_spots import BlindSpots
from sim.sets.contexts import Contextual
from sim.sets.staircases import Staircases, steps_of
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.context import CONSTANT, blind_spots_in_context, names_in_context
from sim.worlds.context_keys import numbered


@WORLDS.register("lattice")
class Lattice(BlockWorld):
    """The cheapest way across a grid, rightwards and downwards, at costs that are not linear in a context.

    This is the generator of PyEPO (Tang and Khalil, arXiv:2206.14234). With a standard normal z and a matrix
    B of fair 0/1 entries, c* gives each link the index u = Bz/√context + 3. The link then costs
    (u^degree + 1)/3.5^degree, times a random factor. Choices and regret go by those costs.
    """

    class Params(params.Params):
        size: Annotated[int, Field(ge=2, le=200)] = 5
        """The nodes along each side."""
        context: Dimension = 5
        """The length of z. Learners also get a constant, so n is the links times one more than this."""
        degree: Annotated[int, Field(ge=1, le=20)] = 4
        """At 1, the costs are linear."""
        noise: Chance = 0
        """Each cost of each round is multiplied by a uniform factor that is within this of 1."""

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if 2 * self.size * (self.size - 1) * (self.context + 1) > limits.DIMENSION:
                raise complaint(("size",), f"the dimension may be at most {limits.DIMENSION:,}")
            return self

    def start(self) -> None:
        self.steps, self.width = steps_of(self.params.size), self.params.context + 1
        self.dim = len(self.steps) * self.width

    def random_objective(self, rng: np.random.Generator) -> Vector:
        flags = rng.integers(2, size=(len(self.steps), self.width - 1))
        return np.column_stack([flags / sqrt(self.width - 1), np.full(len(flags), 3.0)]).ravel()

    def action_sets(self, visit: Visit) -> Contextual:
        drawn = visit.streams["contexts"].standard_normal((visit.count, self.width - 1))
        return Contextual(Staircases(self.steps, visit.count), np.column_stack([drawn, np.ones(visit.count)]))

    def round_objectives(self, visit: Visit, sets: Any, hidden: Matrix) -> Matrix:
        """Matrices that hold the round's real costs in the column of the constant."""
        degree, noise, indices = self.params.degree, self.params.noise, sets.weights(hidden, sets.rounds)
        factors = visit.streams["factors"].uniform(1 - noise, 1 + noise, indices.shape)
        objectives = np.zeros((len(sets), self.dim))
        objectives[:, self.width - 1 :: self.width] = (indices**degree + 1) / 3.5**degree * factors
        return objectives

    def names(self) -> list[str]:
        links = [f"{tail + 1}->{head + 1}" for tail, head in self.steps.tolist()]
        return names_in_context(links, [*numbered(self.width - 1), CONSTANT])

    def blind_spots(self) -> BlindSpots:
        return self._blind_spots

    @cached_property
    def _blind_spots(self) -> BlindSpots:
        """A toll into a node, with an equal refund out of it, changes no choice."""
        nodes = sparse.eye_array(self.params.size**2, format="csr")[:, 1:]
        potentials = (nodes[self.steps[:, 1]] - nodes[self.steps[:, 0]]).T
        return blind_spots_in_context(BlindSpots(len(self.steps), potentials), self.width)
