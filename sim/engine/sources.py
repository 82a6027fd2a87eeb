"""Where one agent's rounds come from. What is downstream cannot tell which source it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sim.behaviours.base import Behaviour, Decisions
from sim.core.arrays import Indices, Matrix, Vector
from sim.core.streams import Streams
from sim.engine.clock import MAIL_READ, TICKS_PER_UNIT, Moment
from sim.engine.mail import Secrets
from sim.engine.objective import HiddenObjective
from sim.engine.world import Process, WorldProcess
from sim.sets.base import ActionSets
from sim.worlds.base import AdaptiveWorld, BlockWorld, RecordedWorld, Visit, World

Post = Callable[[ActionSets, Matrix, Secrets | None], None]  # Sends a block's sets and choices on.


@dataclass
class RoundSource(ABC):
    """Makes the rounds of a block, and posts them when the last is due."""

    default_rounds: ClassVar[int | None] = 1000
    has_objective: ClassVar[bool] = True
    oblivious: ClassVar[bool] = True  # Whether its rounds owe nothing to the learners.

    stage: WorldProcess
    agent: str
    rank: int
    streams: Streams
    behaviour: Behaviour
    objective: HiddenObjective | None
    estimate: Callable[[], Vector]  # That of its first learner.
    offer: Callable[[Visit], ActionSets]  # The world's sets, or the operator's pick of them.

    @staticmethod
    def audiences[Watcher](learners: list[Watcher]) -> list[list[Watcher]]:
        """The groups of learners that watch the same rounds. Each has its own copy of every agent."""
        return [learners]

    def next_change(self, now: float) -> float:
        """The tick before which a block that begins now must end."""
        return min(self.stage.next_change, self.stage.next_call)

    @abstractmethod
    def play(self, first: int, ticks: Vector, post: Post) -> Process:
        """Make the rounds at these ticks, of which the first is now."""

    def _visit(self, first: int, ticks: Vector) -> Visit:
        return Visit(first, len(ticks), self.streams, self.agent, ticks / TICKS_PER_UNIT)

    def _wait(self, tick: float) -> Process:
        if tick > self.stage.env.now:
            yield Moment(self.stage.env, tick, self.rank)


class Recorded(RoundSource):
    """Choices that were really made, for reasons that no one knows."""

    default_rounds = None
    has_objective = False

    def play(self, first: int, ticks: Vector, post: Post) -> Process:
        world, visit = self.stage.world, self._visit(first, ticks)
        assert isinstance(world, RecordedWorld)
        sets, chosen = world.action_sets(visit), world.replay(visit)
        yield from self._wait(ticks[-1])
        post(sets, chosen, None)


class Simulated(RoundSource):
    """An agent with a hidden objective, which makes all the choices of a block at once."""

    objective: HiddenObjective

    def next_change(self, now: float) -> float:
        return min(super().next_change(now), self.objective.next_jump(now))

    def play(self, first: int, ticks: Vector, post: Post) -> Process:
        hidden, visit = self.objective.next(len(ticks)), self._visit(first, ticks)
        sets = self._sets(visit, hidden)
        objectives = self.stage.world.round_objectives(visit, sets, hidden)
        best, chosen = self._choose(sets, sets.rounds, first, objectives)
        yield from self._wait(ticks[-1])
        if isinstance(self.stage.world, BlockWorld):
            self.stage.world.tally(sets, chosen)
        post(sets, chosen, Secrets(hidden, objectives, best))

    def _sets(self, visit: Visit, objectives: Matrix) -> ActionSets:
        return self.offer(visit)

    def _choose(
        self, sets: ActionSets, rounds: Indices, first: int, objectives: Matrix
    ) -> tuple[Matrix, Matrix]:
        best = sets.solve(objectives, rounds)
        deviations = self.stage.world.feature_deviations
        return best, self.behaviour.choose(Decisions(sets, rounds, first, objectives, best, deviations))


class InTurn(Simulated):
    """An agent in a world with state. It chooses on the clock, and the world hears each choice."""

    def next_change(self, now: float) -> float:
        return min(self.stage.next_change, self.objective.next_jump(now))  # `shelve` sees what calls change.

    def play(self, first: int, ticks: Vector, post: Post) -> Process:
        stage, objectives = self.stage, self.objective.next(len(ticks))
        sets = self._sets(self._visit(first, ticks), objectives)
        best, chosen = np.empty((2, len(ticks), sets.dim))
        for index, tick in enumerate(ticks.tolist()):
            if index:
                stage.tell(chosen[index - 1], self.agent)
                yield Moment(stage.env, tick, self.rank)
            stage.world.shelve(sets, index)
            this = slice(index, index + 1)
            objective = objectives[this] if len(objectives) > 1 else objectives
            best[this], chosen[this] = self._choose(sets, sets.rounds[this], first, objective)
        post(sets, chosen, Secrets(objectives, objectives, best))
        yield Moment(stage.env, ticks[-1], MAIL_READ)  # Learners see the set before the choice changes it.
        stage.tell(chosen[-1], self.agent)


class Adversarial(Simulated):
    """An agent whose sets are made to suit one learner's estimate."""

    oblivious = False

    @staticmethod
    def audiences[Watcher](learners: list[Watcher]) -> list[list[Watcher]]:
        return [[learner] for learner in learners]

    def _sets(self, visit: Visit, objectives: Matrix) -> ActionSets:
        assert isinstance(self.stage.world, AdaptiveWorld)
        return self.stage.world.against(visit, objectives[0], self.estimate())


def source_for(world: World) -> type[RoundSource]:
    if isinstance(world, RecordedWorld):
        return Recorded
    if isinstance(world, AdaptiveWorld):
        return Adversarial
    return Simulated if world.stateless else InTurn


def recorded_span(world: World) -> tuple[int | None, Vector | None]:
    """A record's number of rounds, and their times. A user's world may keep other data under those names."""
    return (world.length, world.times) if isinstance(world, RecordedWorld) else (None, None)
