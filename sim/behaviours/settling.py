"""Agents that settle for one of the candidates."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sim.behaviours.base import BEHAVIOURS, Behaviour, Decisions, Lapsing, candidates, pick
from sim.core.arrays import Flags, Matrix
from sim.core.kernels import ROUNDING
from sim.core.params import Chance


@BEHAVIOURS.register("runner_up")
class RunnerUp(Lapsing):
    """Sometimes takes the best candidate other than the optimum."""

    class Params(Behaviour.Params):
        probability: Chance = 0.1
        """How often."""

    def stray(self, decisions: Decisions) -> Matrix:
        actions, gaps = candidates(self, decisions)
        is_optimum = np.isclose(actions, actions[:, :1], rtol=ROUNDING, atol=0).all(axis=2)
        return pick(actions, np.where(is_optimum, np.inf, gaps).argmin(axis=1))


@BEHAVIOURS.register("satisficing")
class Satisficing(Behaviour):
    """Takes a random candidate that is good enough."""

    class Params(Behaviour.Params):
        tolerance: Chance = 0.1
        """The largest gap that it accepts, as a share of the worst candidate's."""

    def choose(self, decisions: Decisions) -> Matrix:
        actions, gaps = candidates(self, decisions)
        good_enough = gaps <= self.params.tolerance * gaps.max(axis=1, keepdims=True)
        return pick(actions, (good_enough * self.streams["picks"].random(gaps.shape)).argmax(axis=1))


@BEHAVIOURS.register("corrupted")
class Corrupted(Lapsing):
    """Takes the worst candidate for a stretch of rounds."""

    class Params(Behaviour.Params):
        rounds: Annotated[int, Field(ge=0)] = 100
        """The length of the stretch."""
        start: Annotated[int, Field(ge=0)] = 0
        """The number of rounds before it."""

    def lapses(self, decisions: Decisions) -> Flags:
        numbers = decisions.first + decisions.rounds
        return (self.params.start <= numbers) & (numbers < self.params.start + self.params.rounds)

    def stray(self, decisions: Decisions) -> Matrix:
        actions, gaps = candidates(self, decisions)
        return pick(actions, gaps.argmax(axis=1))
