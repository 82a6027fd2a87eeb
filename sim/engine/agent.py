"""An agent's process: arrive, take a block of rounds from its source, and post it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import simpy

from sim.core.arrays import Indices, Matrix, Vector
from sim.engine.clock import Moment, Timetable
from sim.engine.failures import at_round
from sim.engine.mail import Rounds, Secrets
from sim.engine.sources import RoundSource
from sim.engine.world import Process
from sim.sets.base import ActionSets


@dataclass
class Agent:
    """A block holds its rounds up to the next change or pause."""

    env: simpy.Environment
    source: RoundSource
    timetable: Timetable
    marks: Indices
    most_rounds: int
    last_tick: float
    reach: Callable[[], tuple[int, float]]  # The most rounds in a block, and the tick of the next pause.
    to_monitor: simpy.Store
    to_learners: list[simpy.Store]
    rounds: int = 0

    def run(self) -> Process:
        while self.rounds < self.most_rounds and (arrival := self.timetable.peek(1)[0]) <= self.last_tick:
            yield Moment(self.env, arrival, self.source.rank)
            ticks = self._undisturbed_ticks(arrival)
            with at_round(self.rounds, len(ticks)):
                yield from self.source.play(self.rounds, ticks, partial(self._post, ticks))
        for mailbox in (self.to_monitor, *self.to_learners):
            mailbox.put(None)

    def _undisturbed_ticks(self, now: float) -> Vector:
        size, pause = self.reach()
        ticks = self.timetable.peek(min(size, self.most_rounds - self.rounds))
        before = ticks.searchsorted(min(self.source.next_change(now), pause))
        ticks = ticks[: max(1, min(before, ticks.searchsorted(self.last_tick, side="right")))]
        self.timetable.advance(len(ticks))
        return ticks

    def _post(self, ticks: Vector, sets: ActionSets, chosen: Matrix, secrets: Secrets | None) -> None:
        low, high = self.marks.searchsorted([self.rounds + 1, self.rounds + len(ticks) + 1])
        rounds = Rounds(self.rounds, ticks, sets, chosen, self.marks[low:high] - self.rounds - 1)
        self.rounds += len(ticks)
        self.to_monitor.put((rounds, secrets))
        for mailbox in self.to_learners:
            mailbox.put(rounds)
