"""The world's process: timed events, and deliveries."""

import heapq
from collections import deque
from collections.abc import Callable, Generator
from math import inf
from typing import Any

import simpy

from sim.core.arrays import Vector
from sim.core.errors import RunError
from sim.core.plugins import cause_of
from sim.engine.clock import DELIVERY, EVENT, TICKS_PER_UNIT, Moment, ticks
from sim.scenario.schema import Event
from sim.worlds.base import World

Process = Generator[simpy.Event, Any, None]


class WorldProcess:
    def __init__(self, env: simpy.Environment, world: World, events: list[tuple[Event, Any]]) -> None:
        self.env = env
        self.world = world
        self.events = events
        self.news: deque[tuple[float, str]] = deque(maxlen=50)
        self._agenda = sorted((self._due(index, 0), index, 0) for index in range(len(events)))

    @property
    def next_change(self) -> float:
        """The tick before which no event changes the world."""
        return self._agenda[0][0] if self._agenda else inf

    def _due(self, index: int, repeats: int) -> float:
        event = self.events[index][0]
        if repeats and event.every is None:
            return inf
        due = ticks(event.every if event.at is None else event.at) + ticks(repeats * (event.every or 0))
        return inf if event.until is not None and due > ticks(event.until) else float(due)

    def run(self) -> Process:
        while self.next_change < inf:
            due, index, repeats = self._agenda[0]
            yield Moment(self.env, due, EVENT)
            try:
                self._announce(self.world.change(self.events[index][1]) or "the world changed")
            except Exception as error:
                raise RunError(
                    f"event {index} at time {due / TICKS_PER_UNIT:g}: {cause_of(error)}"
                ) from error
            heapq.heapreplace(self._agenda, (self._due(index, repeats + 1), index, repeats + 1))

    def sell(self, action: Vector) -> None:
        for lead_time, arrive in self.world.take(action):
            self.env.process(self._deliver(lead_time, arrive))

    def _deliver(self, lead_time: float, arrive: Callable[[], str]) -> Process:
        yield Moment(self.env, self.env.now + int(ticks(lead_time)), DELIVERY)
        self._announce(arrive())

    def _announce(self, text: str) -> None:
        self.news.append((self.env.now / TICKS_PER_UNIT, text))
