"""Agents that optimize exactly, though not always the right objective."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sim.behaviours.base import BEHAVIOURS, Behaviour, Decisions, Lapsing, perturb
from sim.core.arrays import Matrix
from sim.core.params import Chance


@BEHAVIOURS.register("optimal")
class Optimal(Behaviour):
    """Always takes the best action."""

    def choose(self, decisions: Decisions) -> Matrix:
        return decisions.best


@BEHAVIOURS.register("perturbed")
class Perturbed(Behaviour):
    """Optimizes c* + level·‖c*‖·ξ/√n, or c*·exp(level·ξ) where costs must be positive, for a normal ξ."""

    class Params(Behaviour.Params):
        level: Annotated[float, Field(ge=0, le=50)] = 0.1
        """The size of the error, relative to the objective."""

    def choose(self, decisions: Decisions) -> Matrix:
        noise = self.streams["noise"].standard_normal(decisions.best.shape)
        objectives = perturb(
            decisions.objectives, self.params.level, noise, self.positive, decisions.deviations
        )
        return decisions.sets.solve(objectives, decisions.rounds)


@BEHAVIOURS.register("logit")
class Logit(Behaviour):
    """Errs independently on each option or, where the set is no list, on each link, product or column.

    An option's value gains a Gumbel error, which gives the multinomial logit. The cost of a link, or the
    value of a product or a column, is multiplied by exp(level·ε) for a normal ε.
    """

    class Params(Behaviour.Params):
        level: Annotated[float, Field(ge=0, le=50)] = 0.1
        """The scale of the errors. On options it is in the objective's units, so 1 is the textbook logit."""

    def choose(self, decisions: Decisions) -> Matrix:
        level, rng = self.params.level, self.streams["errors"]
        return decisions.sets.solve_with_errors(decisions.objectives, decisions.rounds, level, rng)


@BEHAVIOURS.register("random")
class Random(Lapsing):
    """Sometimes optimizes a random objective: standard normal, or log-normal where costs must be positive."""

    class Params(Behaviour.Params):
        probability: Chance = 0.1
        """How often."""

    def stray(self, decisions: Decisions) -> Matrix:
        noise = self.streams["noise"].standard_normal(decisions.best.shape)
        objectives = np.exp(noise) if self.positive else noise / decisions.deviations
        return decisions.sets.solve(objectives, decisions.rounds)
