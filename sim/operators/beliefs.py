"""What an operator may know of the agents. Objectives are in the world's coordinates, at any scale."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sim.behaviours.base import Behaviour
from sim.behaviours.optimizing import Perturbed
from sim.core.arrays import Matrix, Vector, unit
from sim.core.streams import Streams
from sim.learners.base import Learner


class BeliefView(ABC):
    """A belief about one agent."""

    @property
    @abstractmethod
    def estimate(self) -> Vector:
        """The best guess at c*."""

    @property
    @abstractmethod
    def noise(self) -> float:
        """How much the agent errs, as the level of a `perturbed` behaviour."""

    @abstractmethod
    def draw(self, count: int) -> Matrix:
        """Rows that c* may be. Where there is no doubt to tell of, they are copies of the estimate."""

    @abstractmethod
    def behaviour(self, streams: Streams) -> Behaviour:
        """A stand-in that errs as the agent is believed to, for trying things out."""


@dataclass
class LearnedBelief(BeliefView):
    learner: Callable[[], Learner]  # Turned to this agent, if it watches several.
    rng: np.random.Generator

    @property
    def estimate(self) -> Vector:
        return self.learner().predict()

    @property
    def noise(self) -> float:
        sure = self.learner().confidence()
        return sure.noise if sure else 0.0

    def draw(self, count: int) -> Matrix:
        return self.learner().draw(self.rng, count)

    def behaviour(self, streams: Streams) -> Behaviour:
        """It misjudges each weight in proportion to its size, which gives better prices than equal errors."""
        return Perturbed(Perturbed.Params.model_construct(level=self.noise), streams, positive=True)


@dataclass
class ToldBelief(BeliefView):
    """For `uses: truth` alone: c* as it is now, and how the agent really errs."""

    truth: Callable[[], Vector]
    stand_in: Callable[[Streams], Behaviour]

    @property
    def estimate(self) -> Vector:
        return self.truth().copy()

    @property
    def noise(self) -> float:
        behaviour = self.stand_in(Streams())
        return behaviour.params.level if isinstance(behaviour, Perturbed) else 0.0

    def draw(self, count: int) -> Matrix:
        return np.tile(self.truth(), (count, 1))

    def behaviour(self, streams: Streams) -> Behaviour:
        return self.stand_in(streams)


@dataclass
class CrowdBelief:
    """A belief about whoever decides next. Agents count by the rounds that they are expected to have."""

    rng: np.random.Generator
    members: dict[str, BeliefView] = field(default_factory=dict)
    rounds: list[int] = field(default_factory=list)

    def add(self, agent: str, belief: BeliefView, rounds: int) -> None:
        self.members[agent] = belief
        self.rounds.append(rounds)

    @property
    def estimate(self) -> Vector:
        """The mean of the agents' estimates, each at length one."""
        return np.average([unit(each.estimate) for each in self.members.values()], 0, self.rounds)

    def sample(self, count: int) -> dict[str, int]:
        """How many of `count` decisions fall to each agent that gets any, as evenly as chance allows."""
        ends = np.cumsum(self.rounds) * count / sum(self.rounds)
        counts = np.diff(np.floor(ends + self.rng.random()), prepend=0).astype(int).tolist()
        return {agent: each for agent, each in zip(self.members, counts, strict=True) if each}

    def draw(self, count: int) -> Matrix:
        """Rows that the objective of the next agent may be."""
        draws = [self.members[agent].draw(each) for agent, each in self.sample(count).items()]
        return self.rng.permutation(np.concatenate(draws))
