"""What every behaviour is, and the candidates that the suboptimal ones pick from."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np

from sim.core import params
from sim.core.arrays import Flags, Indices, Matrix, Vector, as_vector, require_finite
from sim.core.errors import InputError
from sim.core.kernels import ROUNDING
from sim.core.kinds import Registry
from sim.core.streams import Streams
from sim.sets.base import ActionSets, Oracle, RoundError

CANDIDATE_LEVELS = np.geomspace(0.1, 3, 8)


@dataclass(frozen=True)
class Decisions:
    """Some rounds of a block, as the agent sees them."""

    sets: ActionSets
    rounds: Indices  # Their places in the block.
    first: int  # The rounds that the agent had before the block.
    objectives: Matrix  # c*: one row for each, or one for all.
    best: Matrix
    deviations: Vector | float = 1.0  # Of the features, where each has its own units.

    def where(self, flags: Flags) -> Decisions:
        objectives = self.objectives if len(self.objectives) < len(flags) else self.objectives[flags]
        return replace(self, rounds=self.rounds[flags], objectives=objectives, best=self.best[flags])


def perturb(
    objectives: Matrix, level: Any, noise: Matrix, positive: bool, deviations: Vector | float = 1.0
) -> Matrix:
    """c + level·‖c‖·ξ/√n in standardized features or, where costs must stay positive, c·exp(level·ξ)."""
    if positive:
        return objectives * np.exp(level * noise)
    lengths = np.sqrt(((objectives * deviations) ** 2).sum(axis=-1, keepdims=True))
    return objectives + level * lengths / sqrt(noise.shape[-1]) * noise / deviations


class Behaviour:
    """How an agent chooses. A subclass decides one round in `act`, or many at once in `choose`."""

    class Params(params.Params):
        """A subclass declares its own keys here."""

    def __init__(self, params: Any, streams: Streams, positive: bool) -> None:
        self.params = params
        self.streams = streams
        self.positive = positive  # Whether the oracle needs objectives with no negative coordinate.
        self.start()

    def start(self) -> None:
        """Set up whatever the agent remembers between rounds."""

    def act(self, offer: Oracle, objective: Vector, rng: np.random.Generator) -> Vector:
        """The action that the agent takes, which must be in the set."""
        raise NotImplementedError(f"{type(self).__name__} must define act(offer, objective, rng)")

    def choose(self, decisions: Decisions) -> Matrix:
        """The choices of a block of rounds. By default it calls `act` for each."""
        chosen = np.empty_like(decisions.best)
        objectives = np.broadcast_to(decisions.objectives, chosen.shape)
        for row, index in enumerate(decisions.rounds.tolist()):
            objective, best = objectives[row], decisions.best[row]
            try:
                action = self.act(decisions.sets.original(index), objective.copy(), self.streams["acts"])
                chosen[row] = require_finite(as_vector(action, len(best), "its action"), "its action")
                decisions.sets.vet(index, chosen[row])
                if objective @ (chosen[row] - best) > 1000 * ROUNDING * (abs(objective) @ abs(best)):
                    raise InputError("its action is not in the set: it is better than the set's best")
            except Exception as error:
                raise RoundError(index, "behaviour", error) from error
        return chosen


class Lapsing(Behaviour):
    """Optimal, except in the rounds that `lapses` flags, where it does what `stray` says."""

    def lapses(self, decisions: Decisions) -> Flags:
        return self.streams["lapses"].random(len(decisions.rounds)) < self.params.probability

    def stray(self, decisions: Decisions) -> Matrix:
        raise NotImplementedError

    def choose(self, decisions: Decisions) -> Matrix:
        lapses = self.lapses(decisions)
        if not lapses.any():
            return decisions.best
        chosen = decisions.best.copy()
        chosen[lapses] = self.stray(decisions.where(lapses))
        return chosen


def candidates(behaviour: Behaviour, decisions: Decisions) -> tuple[Matrix, Matrix]:
    """For each round, the optimum and the best actions for 8 perturbed objectives; and the gap of each."""
    count, dim = decisions.best.shape
    noise = behaviour.streams["candidates"].standard_normal((count, len(CANDIDATE_LEVELS), dim))
    objectives = perturb(
        decisions.objectives[:, None],
        CANDIDATE_LEVELS[:, None],
        noise,
        behaviour.positive,
        decisions.deviations,
    )
    answers = decisions.sets.solve(
        objectives.reshape(-1, dim), decisions.rounds.repeat(len(CANDIDATE_LEVELS))
    )
    best = decisions.best[:, None]
    actions = np.concatenate([best, answers.reshape(count, -1, dim)], axis=1)
    return actions, np.maximum(((best - actions) * decisions.objectives[:, None]).sum(axis=2), 0)


def pick(actions: Matrix, positions: Indices) -> Matrix:
    return actions[np.arange(len(actions)), positions]


BEHAVIOURS = Registry("behaviour", Behaviour, "sim.behaviours")
