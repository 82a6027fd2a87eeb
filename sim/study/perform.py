"""One run of a study, wherever it takes place, and what can be seen of it on the way."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cache
from time import perf_counter, sleep, thread_time
from typing import Any

from numba.core import event
lazy from threadpoolctl import ThreadpoolController

from sim.core import stopping
from sim.core.plugins import cause_of
from sim.engine.engine import Engine
from sim.engine.mail import Rounds
from sim.engine.record import SUMMARY_COLUMNS, Record
from sim.study.glimpses import Glimpse, glimpse_of

GLIMPSE_SECONDS = 0.2
CHORE_SHARE = 0.01  # Of the time, for each of taking glimpses, drawing them and writing the journal.
NAP_SECONDS = 0.02
SETTLING_SECONDS = 0.5  # How long a pause may wait for the blocks that other agents have begun.


@dataclass(frozen=True)
class Viewing:
    """How a run is watched and steered. A run asks for it after each block, so it may change."""

    detailed: bool = False  # Whether glimpses carry the record so far, and the sights.
    pace: float | None = None  # The most rounds in a second.
    stopping: bool = False
    paused: bool = False
    steps: int = 0  # Each time that it rises, a paused run makes one round.
    agent: int = 0  # The index of one that glimpses must show.
    seconds: float = GLIMPSE_SECONDS  # The least between glimpses.


class Ration:
    """Holds a chore to its share of the time. Do the chore inside it, and `rest` before the next."""

    def __init__(self) -> None:
        self._costs = deque([0.0], maxlen=2)

    def __enter__(self) -> None:
        self._began = thread_time()

    def __exit__(self, *_: object) -> None:
        self._costs.append(thread_time() - self._began)

    def rest(self, least: float) -> float:
        return max(least, min(self._costs) / CHORE_SHARE)  # One high cost may be an import, or compiling.


class Lookout:
    """Watches a simulation: holds it to the pace or pauses it, and hands a glimpse to `show` now and then.

    Runs that follow each other share a `ration`.
    """

    def __init__(
        self, viewing: Callable[[], Viewing], show: Callable[[Glimpse], None], ration: Ration | None = None
    ) -> None:
        self.viewing, self.show, self.ration = viewing, show, ration or Ration()
        self._heeded = viewing()
        self._steps = self._heeded.steps
        self._paced = perf_counter()
        self._due = self._paced + (0 if self._heeded.pace else self.ration.rest(self._heeded.seconds))
        self._unsettled: set[str] = set()  # Agents that may be in the middle of a block of several rounds.
        self._settled_by = 0.0

    def follow(self, simulation: Engine) -> Record:
        simulation.block_size = self._block_size(simulation)
        try:
            return simulation.run(self._look)
        except stopping.Stopped:
            return simulation.record()

    def glimpse(self, simulation: Engine, with_record: bool) -> Glimpse:
        rounds, time = simulation.rounds_done, simulation.time
        if not self._heeded.detailed:
            return Glimpse(rounds, time)
        try:
            return glimpse_of(simulation, self._heeded.agent, with_record)
        except Exception as error:  # No result may depend on whether anyone looked.
            return Glimpse(rounds, time, [(time, f"cannot be shown: {cause_of(error)}")])

    def _block_size(self, simulation: Engine) -> int | None:
        if self._heeded.paused:
            return 1
        pace = self._heeded.pace
        return max(1, int(pace / 20 / len(simulation.plan.agents))) if pace else None

    def _heed(self, simulation: Engine) -> Viewing:
        viewing = self.viewing()
        if viewing is not self._heeded and viewing != self._heeded:
            if viewing.paused and simulation.block_size != 1:
                self._unsettled = {agent.name for agent in simulation.plan.agents}
                self._settled_by = perf_counter() + SETTLING_SECONDS
            if viewing.pace != self._heeded.pace:
                self._paced = perf_counter()
            self._heeded, self._due = viewing, 0.0
            simulation.block_size = self._block_size(simulation)
        if viewing.stopping:
            simulation.stop()
        return viewing

    def _look(self, simulation: Engine, agent: str, rounds: Rounds) -> None:
        viewing = self._heed(simulation)
        self._unsettled.discard(agent)
        if viewing.paused and not (self._unsettled and perf_counter() < self._settled_by):
            self._hold(simulation)
            return
        if perf_counter() >= self._due:
            self._show(simulation)
        if pace := viewing.pace:
            # After a stall, such as compiling, it does not rush to catch up.
            self._paced = max(self._paced + len(rounds.ticks) / pace, perf_counter() - GLIMPSE_SECONDS)
            while (left := self._paced - perf_counter()) > 0 and self.viewing() == viewing:
                sleep(min(left, NAP_SECONDS))
            if self.viewing() != viewing and self._heed(simulation).paused and not self._unsettled:
                self._hold(simulation)

    def _hold(self, simulation: Engine) -> None:
        self._due = 0.0
        while (viewing := self._heed(simulation)).paused and not viewing.stopping:
            if self._steps < viewing.steps:
                self._steps += 1
                return
            if not self._due:
                self._show(simulation)
            sleep(NAP_SECONDS)
        self._steps, self._paced = viewing.steps, perf_counter()

    def _show(self, simulation: Engine) -> None:
        with self.ration:
            glimpse = self.glimpse(simulation, with_record=True)
        self.show(glimpse)
        viewing = self._heeded
        self._due = perf_counter() + (
            viewing.seconds / 2 if viewing.pace else self.ration.rest(viewing.seconds)
        )


# A record with the last view of its run, or why there is none. None if it was stopped before it began.
Outcome = tuple[Record, Glimpse] | str | None


def perform(prepare: Callable[[], Engine], lookout: Lookout) -> Outcome:
    with stopping.when(lambda: lookout.viewing().stopping), suppress(stopping.Stopped):
        try:
            simulation = prepare()
        except Exception as error:
            return cause_of(error)
        return lookout.follow(simulation), lookout.glimpse(simulation, with_record=False)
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

    return ThreadpoolController()
