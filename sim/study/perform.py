"""One run of a study, wherever it takes place, and what can be seen of it on the way."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cache
from math import atan2
from time import perf_counter, sleep, thread_time
from typing import Any

from numba.core import event

from sim.core import stopping
from sim.core.plugins import cause_of
from sim.engine.engine import Engine
from sim.engine.mail import Rounds
from sim.engine.monitor import Monitor
from sim.engine.record import SUMMARY_COLUMNS, Record

GLIMPSE_SECONDS = 0.2
WATCHING_SHARE = 0.025  # Of the time, at most, goes to glimpses and to whatever is done with them.
AGENTS_IN_VIEW = 8


@dataclass(frozen=True)
class Plane:
    """In dimension two, the angles of the first agent's cone, of its c* and of its learners' estimates."""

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


@dataclass(frozen=True)
class Viewing:
    """How a run is watched and steered. A run asks for it after each block, so it may change."""

    detailed: bool = False  # Whether glimpses carry the record so far.
    pace: float | None = None  # The most rounds in a second.
    stopping: bool = False


class Lookout:
    """Watches a simulation: holds it to the pace, and hands a glimpse to `show` now and then."""

    def __init__(self, viewing: Callable[[], Viewing], show: Callable[[Glimpse], None]) -> None:
        self.viewing = viewing
        self.show = show
        self._paced = perf_counter()
        self._due = self._paced + (0 if viewing().pace else GLIMPSE_SECONDS)

    def follow(self, simulation: Engine) -> Record:
        if pace := self.viewing().pace:
            simulation.block_size = max(1, int(pace / 20 / len(simulation.plan.agents)))
        try:
            return simulation.run(self._look)
        except stopping.Stopped:
            return simulation.record()

    def _look(self, simulation: Engine, agent: str, rounds: Rounds) -> None:
        viewing = self.viewing()
        if viewing.stopping:
            simulation.stop()
        if pace := viewing.pace:
            # After a stall, such as compiling, it does not rush to catch up.
            self._paced = max(self._paced + len(rounds.ticks) / pace, perf_counter() - GLIMPSE_SECONDS)
            sleep(max(0.0, self._paced - perf_counter()))
        if (now := perf_counter()) < self._due:
            return
        began = thread_time()
        self.show(glimpse_of(simulation, viewing.detailed))
        cost = thread_time() - began
        self._due = now + (
            GLIMPSE_SECONDS / 2 if pace else max(GLIMPSE_SECONDS, min(cost / WATCHING_SHARE, 2))
        )


def glimpse_of(simulation: Engine, detailed: bool) -> Glimpse:
    flat = simulation.plan.world.dim == 2 and simulation.monitors
    return Glimpse(
        simulation.rounds_done,
        simulation.time,
        simulation.world.news.rows()[-50:],
        _plane(simulation.monitors[0]) if flat else None,
        simulation.snapshot(AGENTS_IN_VIEW) if detailed else None,
    )


def _plane(monitor: Monitor) -> Plane:
    estimates = {score.name: score.process.estimate() for score in monitor.scores if not score.error}
    return Plane(
        monitor.cone.arc if monitor.cone else None,
        None if monitor.truth is None else atan2(monitor.truth[1], monitor.truth[0]),
        {name: atan2(y, x) for name, (x, y) in estimates.items() if x or y},
    )


# A record with the last view of its run, or why there is none. None if it was stopped before it began.
Outcome = tuple[Record, Glimpse] | str | None


def perform(prepare: Callable[[], Engine], lookout: Lookout) -> Outcome:
    with stopping.when(lambda: lookout.viewing().stopping), suppress(stopping.Stopped):
        try:
            simulation = prepare()
        except Exception as error:
            return cause_of(error)
        return lookout.follow(simulation), glimpse_of(simulation, detailed=False)
    return None


def failure(replication: int, agents: list[str], learners: list[str], cause: str) -> Record:
    """The record of a run that left none."""
    row = dict.fromkeys(SUMMARY_COLUMNS) | {"replication": replication, "status": "failed", "error": cause}
    return Record([row | {"agent": agent, "learner": name} for agent in agents for name in learners], {}, {})


def is_finished(record: Record) -> bool:
    return all(row["status"] == "done" for row in record.summary)


def on_compiling(tell: Callable[[], None]) -> AbstractContextManager[Any]:
    """Call `tell` whenever Numba has to compile a kernel, rather than load it."""
    return event.install_listener("numba:compile", _CompileListener(tell))


class _CompileListener(event.Listener):
    def __init__(self, tell: Callable[[], None]) -> None:
        self.tell = tell

    def on_start(self, _: Any) -> None:
        self.tell()

    def on_end(self, _: Any) -> None:
        pass


def one_thread() -> AbstractContextManager[Any]:
    """BLAS sums in an order that depends on its threads, so every run gets exactly one."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
