"""What can be seen of a run in progress, as plain data. Looking changes nothing."""

from contextlib import suppress
from dataclasses import dataclass, field
from math import atan2

from sim.core.errors import RunError
from sim.engine.engine import Engine
from sim.engine.monitor import Monitor
from sim.engine.record import Record
from sim.study.sights import Offer, Scenery, offer_of, scenery_of

AGENTS_IN_VIEW = 8


@dataclass(frozen=True)
class Plane:
    """In dimension two, the angles of an agent's cone, of its c* and of its learners' estimates."""

    agent: str
    arc: tuple[float, float] | None
    truth: float | None
    estimates: dict[str, float]


@dataclass(frozen=True)
class Glimpse:
    """A run in progress. Its `record` is the one so far, with the columns that `record_of` gives."""

    rounds: int
    time: float
    news: list[tuple[float, str]] = field(default_factory=list)  # Each with its time.
    plane: Plane | None = None
    record: Record | None = None
    first_agent: int = 0  # The place among all agents of the first in `record`.
    offers: list[Offer] = field(default_factory=list)  # Each agent's last, with the latest at the end.
    scenery: Scenery | None = None

    def brief(self) -> Glimpse:
        return Glimpse(self.rounds, self.time)


def glimpse_of(simulation: Engine, agent: int, with_record: bool) -> Glimpse:
    """Of the few agents around the one with this index."""
    plan, agent = simulation.plan, min(agent, len(simulation.plan.agents) - 1)
    first = agent - agent % AGENTS_IN_VIEW
    monitors = simulation.monitors_of(AGENTS_IN_VIEW, first)
    names, outcomes = list(plan.world.names()), {}
    with suppress(RunError):  # A world may have none until some rounds have passed.
        outcomes = simulation.world.outcomes()
    offers = (offer_of(each, plan.world, names) for each in sorted(monitors, key=lambda each: each.tick))
    return Glimpse(
        simulation.rounds_done,
        simulation.time,
        simulation.world.news.rows()[-50:],
        _plane(simulation.monitors_of(1, agent)[0]) if plan.world.dim == 2 and monitors else None,
        record=simulation.snapshot(AGENTS_IN_VIEW, first) if with_record else None,
        first_agent=first,
        offers=list(filter(None, offers)),
        scenery=scenery_of(plan.world, outcomes),
    )


def _plane(monitor: Monitor) -> Plane:
    estimates = {score.name: score.process.estimate() for score in monitor.scores if not score.error}
    return Plane(
        monitor.agent,
        monitor.cone.arc if monitor.cone else None,
        None if monitor.truth is None else atan2(monitor.truth[1], monitor.truth[0]),
        {name: atan2(y, x) for name, (x, y) in estimates.items() if x or y},
    )
