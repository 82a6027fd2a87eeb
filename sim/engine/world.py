"""The world's process: the scenario's events, and the calls that the world asks for."""

import heapq
from collections.abc import Generator
from functools import partial
from math import inf
from typing import Any, Self

import simpy

from sim.core import limits
from sim.core.arrays import Vector
from sim.core.errors import RunError
from sim.core.plugins import cause_of
from sim.engine.clock import CALL, EVENT, TICKS_PER_UNIT, Moment, ticks
from sim.scenario.schema import Event
from sim.sets.base import ActionSets, RoundError
from sim.worlds.base import Visit, World, caller, timeline_of
from sim.worlds.timeline import Callback, News

Process = Generator[simpy.Event, Any]


class WorldProcess:
    """Every call to the world that may ask for a later one passes through here."""

    def __init__(self, env: simpy.Environment, world: World, events: list[tuple[Event, Any]]) -> None:
        self.env = env
        self.world = world
        self.events = events
        self.timeline = timeline_of(world)
        self.news = News()
        self.next_act = inf  # The operator's.
        self._agenda = sorted((self._due(index, 0), index, 0) for index in range(len(events)))
        self._calls: list[int] = []  # A heap of the ticks at which they are due.
        self._streak = (0.0, 0)  # The tick of the last call, and the number made then.
        # A user's world may keep data of its own under that name.
        self._chosen = caller(world.chosen if callable(world.chosen) else lambda: None, "action")
        self._collect()

    @classmethod
    def alone(cls, world: World) -> Self:
        """With a clock of its own, which `pass_time` moves."""
        return cls(simpy.Environment(), world, [])

    def pass_time(self, time: float) -> None:
        self.env.run(Moment(self.env, ticks(time), EVENT))

    @property
    def next_change(self) -> float:
        """The tick of the next event, or of the operator's next act."""
        return min(self.next_event, self.next_act)

    @property
    def next_event(self) -> float:
        return self._agenda[0][0] if self._agenda else inf

    @property
    def next_call(self) -> float:
        return self._calls[0] if self._calls else inf

    def _due(self, index: int, repeats: int) -> float:
        event = self.events[index][0]
        if repeats and event.every is None:
            return inf
        due = ticks(event.every if event.at is None else event.at) + ticks(repeats * (event.every or 0))
        return inf if event.until is not None and due > ticks(event.until) else float(due)

    def run(self) -> Process:
        while self.next_event < inf:
            due, index, repeats = self._agenda[0]
            yield Moment(self.env, due, EVENT)
            change = partial(self.world.change, self.events[index][1])
            self.perform(change, f"event {index}", "the world changed")
            heapq.heapreplace(self._agenda, (self._due(index, repeats + 1), index, repeats + 1))

    def action_sets(self, visit: Visit) -> ActionSets:
        sets = self.world.action_sets(visit)
        self._collect()
        return sets

    def tell(self, action: Vector, agent: str) -> None:
        """Let the world hear a choice."""
        self.timeline.now = time = self.env.now / TICKS_PER_UNIT
        try:
            self._chosen(action.copy(), time, agent)
        except Exception as error:
            raise RoundError(0, "world", error) from error
        self._collect()

    def outcomes(self) -> dict[str, float]:
        """A user's world may keep data of its own under that name, too."""
        try:
            given = self.world.outcomes() if callable(self.world.outcomes) else {}
            return {str(name): float(value) for name, value in given.items()}
        except Exception as error:
            raise RunError(f"the world's outcomes must be numbers by name: {cause_of(error)}") from error

    def _collect(self) -> None:
        for delay, function in self.timeline.calls:
            heapq.heappush(self._calls, due := int(self.env.now) + round(delay * TICKS_PER_UNIT))
            Moment(self.env, due, CALL).callbacks.append(partial(self._call, function))
        self.timeline.calls.clear()

    def _call(self, function: Callback, _: simpy.Event) -> None:
        tick, (last, made) = heapq.heappop(self._calls), self._streak
        self._streak = (tick, made + 1 if tick == last else 1)
        if self._streak[1] > limits.CALLS_AT_ONCE:
            raise RunError(
                f"time stands still at {tick / TICKS_PER_UNIT:g}: the world made over "
                f"{limits.CALLS_AT_ONCE:,} calls of its own. Give `after` a delay above zero"
            )
        self.perform(function, "the world's own call")

    def perform(self, function: Callback, what: str, usual_news: str = "") -> None:
        self.timeline.now = time = self.env.now / TICKS_PER_UNIT
        try:
            news = function() or usual_news
        except (Exception, SystemExit) as error:
            raise RunError(f"{what} at time {time:g}: {cause_of(error)}") from error
        if news and isinstance(news, str):
            self.news.add(time, news)
        self._collect()
