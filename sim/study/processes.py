"""Runs in local worker processes.

Each worker is a loky pool of one, since a pool fails all its work when any of its processes dies. Beside
the runs and their outcomes, a worker has a line to this process: each new `Viewing` goes down it, and
calls on the audience come up.
"""

import os
import pickle
import signal
import sys
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from operator import methodcaller
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from sim.core import stopping
from sim.core.threads import ONE_THREAD
from sim.engine.engine import Engine
from sim.scenario.load import check
from sim.study.executors import Audience, Executor, Outcomes
from sim.study.perform import Lookout, Outcome, Ration, Viewing, on_compiling, one_thread, perform
from sim.study.study import Run, Study

ATTEMPTS = 2  # A worker may be killed by chance. A run that kills two is at fault itself.
KEY_SECONDS = 0.05  # The longest that a new `Viewing` waits to be sent.
_SAFE_PATH = "PYTHONSAFEPATH"


class Processes(Executor):
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs

    def outcomes(self, study: Study, runs: list[Run], audience: Audience) -> Outcomes:
        waiting, mail, deaths = deque(runs), SimpleQueue[Any](), Counter[Run]()
        workers = [_Worker(mail) for _ in range(min(self.jobs, len(runs)))]
        busy: dict[Run, _Worker] = {}

        def employ(worker: _Worker) -> None:
            if waiting and not self.stopping:
                busy[run := waiting.popleft()] = worker
                worker.begin(run, study.packed(run.point), self.viewing(audience))

        try:
            for worker in workers:
                employ(worker)
            while busy:
                for worker in busy.values():
                    worker.view(self.viewing(audience))
                try:
                    run, news = mail.get(timeout=KEY_SECONDS)
                except Empty:
                    audience.wait()
                    continue
                if not isinstance(news, Future):
                    if run in busy:  # A glimpse may come after the outcome.
                        news(audience)
                    continue
                worker = busy.pop(run)
                if died := isinstance(news.exception(), BrokenProcessPool):
                    worker.dismiss()
                    deaths[run] += 1
                if again := died and deaths[run] < ATTEMPTS:
                    waiting.appendleft(run)
                employ(worker)  # First, so that it works while the outcome is saved.
                if not again:
                    yield run, "its worker process died twice" if died else news.result()
        finally:
            for worker in workers:
                worker.dismiss()


class _Worker:
    """Puts its news in `mail`, each with its run: a call to make on the audience, or a finished future."""

    def __init__(self, mail: SimpleQueue[Any]) -> None:
        self.mail = mail
        self.pool: Any = None

    def begin(self, run: Run, document: bytes, viewing: Viewing) -> None:
        try:
            if not self.pool:
                self._start(viewing)
            future = self.pool.submit(_perform, run, document)
        except BrokenProcessPool as error:
            (future := Future()).set_exception(error)
        future.add_done_callback(lambda done: self.mail.put((run, done)))

    def _start(self, viewing: Viewing) -> None:
        self.viewing, (self.line, self.far_end) = viewing, Pipe()
        Thread(target=self._listen, args=(self.line,), daemon=True).start()
        with stopping.sheltering(), _safe_path():
            self.pool = ProcessPoolExecutor(
                1,
                initializer=_Line.open,
                initargs=(self.far_end, viewing),
                env=ONE_THREAD | {_SAFE_PATH: "1"},
            )
            self.pool.submit(int)  # Starts the process.

    def view(self, viewing: Viewing) -> None:
        if viewing != self.viewing:
            self.viewing = viewing
            self.line.send(viewing)

    def _listen(self, line: Any) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.mail.put(line.recv())

    def dismiss(self) -> None:
        if pool := self.pool:
            self.pool = None
            pool.shutdown(kill_workers=True)
            self.far_end.close()


@contextmanager
def _safe_path() -> Iterator[None]:
    """Or else the pool's processes would start by importing a user's random.py from the working folder."""
    was_set = _SAFE_PATH in os.environ
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_SAFE_PATH, None)


class _Line:
    """A worker's end of its line. The worker ends when that closes, however its parent ended."""

    connection: Any
    viewing: Viewing
    ration = Ration()

    @classmethod
    def open(cls, connection: Any, viewing: Viewing) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # It is told to stop instead.
        os.dup2(2, 1)  # What a user's own code prints must not get among the results.
        del os.environ[_SAFE_PATH]
        cls.connection, cls.viewing = connection, viewing
        Thread(target=cls._listen, daemon=True).start()

    @classmethod
    def _listen(cls) -> None:
        with suppress(EOFError, OSError):
            while True:
                cls.viewing = cls.connection.recv()
        os._exit(1)


def _perform(run: Run, document: bytes) -> Outcome:
    def tell(*call: Any) -> None:
        _Line.connection.send((run, methodcaller(*call)))

    lookout = Lookout(lambda: _Line.viewing, lambda glimpse: tell("glimpse", run, glimpse), _Line.ration)
    with one_thread(), on_compiling(lambda: tell("compiling")):
        outcome = perform(lambda: Engine(check(pickle.loads(document)), run.replication), lookout)
    sys.stdout.flush()
    return outcome
