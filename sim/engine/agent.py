"""An agent's process: arrive, face an action set, choose."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import simpy

from sim.behaviours.base import Behaviour, Decisions
from sim.core.arrays import Indices, Matrix, Vector
from sim.core.streams import Streams
from sim.engine.clock import Moment, Timetable
from sim.engine.failures import at_round
from sim.engine.mail import Rounds, Secrets
from sim.engine.objective import HiddenObjective
from sim.engine.world import Process, WorldProcess
from sim.sets.base import ActionSets
from sim.worlds.base import Visit


@dataclass
class Agent:
    """Draws all its rounds up to the next change at once, and posts them when the last is due."""

    env: simpy.Environment
    world: WorldProcess
    rank: int
    streams: Streams
    timetable: Timetable
    behaviour: Behaviour
    objective: HiddenObjective | None  # None in a recorded world.
    marks: Indices
    most_rounds: int
    last_tick: float
    block_size: Callable[[], int]
    estimate: Callable[[], Vector]  # Its only learner's, for an adaptive world.
    to_monitor: simpy.Store
    to_learners: list[simpy.Store] = field(default_factory=list)
    rounds: int = 0

    def run(self) -> Process:
        while self.rounds < self.most_rounds and (arrival := self.timetable.peek(1)[0]) <= self.last_tick:
            yield Moment(self.env, arrival, self.rank)
            ticks = self._undisturbed_ticks(arrival)
            with at_round(self.rounds, len(ticks)):
                sets, chosen, secrets = yield from self._decide(ticks)
            yield Moment(self.env, ticks[-1], self.rank)
            low, high = self.marks.searchsorted([self.rounds + 1, self.rounds + len(ticks) + 1])
            rounds = Rounds(self.rounds, ticks, sets, chosen, self.marks[low:high] - self.rounds - 1)
            self.rounds += len(ticks)
            self.to_monitor.put((rounds, secrets))
            for mailbox in self.to_learners:
                mailbox.put(rounds)
        for mailbox in (self.to_monitor, *self.to_learners):
            mailbox.put(None)

    def _undisturbed_ticks(self, now: float) -> Vector:
        change = self.world.next_change
        if self.objective:
            self.objective.wake(now)
            change = min(change, self.objective.jump_tick)
        ticks = self.timetable.peek(min(self.block_size(), self.most_rounds - self.rounds))
        ticks = ticks[
            : max(1, min(ticks.searchsorted(change), ticks.searchsorted(self.last_tick, side="right")))
        ]
        self.timetable.advance(len(ticks))
        return ticks

    def _decide(
        self, ticks: Vector
    ) -> Generator[simpy.Event, Any, tuple[ActionSets, Matrix, Secrets | None]]:
        world, visit = self.world.world, Visit(self.rounds, len(ticks), self.streams)
        if self.objective is None:
            return world.action_sets(visit), world.replay(visit), None
        objectives = self.objective.next(len(ticks))
        if world.adaptive:
            visit = Visit(self.rounds, len(ticks), self.streams, objectives, self.estimate())
        sets = world.action_sets(visit)
        if not world.shared:
            best, chosen = self._choose(sets, sets.rounds, objectives)
            return sets, chosen, Secrets(objectives, best)

        best, chosen = np.empty((2, len(ticks), world.dim))
        for index, tick in enumerate(ticks.tolist()):
            if index:
                yield Moment(self.env, tick, self.rank)
            world.shelve(sets, index)
            this = slice(index, index + 1)
            objective = objectives[this] if len(objectives) > 1 else objectives
            best[this], chosen[this] = self._choose(sets, sets.rounds[this], objective)
            self.world.sell(chosen[index])
        return sets, chosen, Secrets(objectives, best)

    def _choose(self, sets: ActionSets, rounds: Indices, objectives: Matrix) -> tuple[Matrix, Matrix]:
        best = sets.solve(objectives, rounds)
        return best, self.behaviour.choose(Decisions(sets, rounds, self.rounds, objectives, best))
