"""Runs in local worker processes.

Each worker is a loky pool of one, since a pool fails all its work when any of its processes dies. Beside
the runs and their outcomes, a worker has a line to this process: each new `Viewing` goes down it, and
calls on the audience come up.
"""

import os
import pickle
import signal
import sys
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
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
from sim.study.perform import GLIMPSE_SECONDS, Lookout, Outcome, Viewing, on_compiling, one_thread, perform
from sim.study.study import Run, Study

ATTEMPTS = 2  # A worker may be killed by chance. A run that kills two is at fault itself.


class Processes(Executor):
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs

    def outcomes(self, study: Study, runs: list[Run], audience: Audience) -> Outcomes:
        waiting, mail = deque((run, 1) for run in runs), SimpleQueue[Any]()
        busy: dict[Run, tuple[_Worker, int]] = {}
        idle: list[_Worker] = []
        try:
            while busy or (waiting and not self.stopping):
                while waiting and len(busy) < self.jobs and not self.stopping:
                    run, attempt = waiting.popleft()
                    document = study.packed(run.point)
                    busy[run] = (idle.pop() if idle else _Worker(mail, self.viewing(audience)), attempt)
                    busy[run][0].begin(run, document)
                for worker, _ in busy.values():
                    worker.view(self.viewing(audience))
                try:
                    run, news = mail.get(timeout=GLIMPSE_SECONDS)
                except Empty:
                    audience.wait()
                    continue
                if not isinstance(news, Future):
                    if run in busy:  # A glimpse may come after the outcome.
                        news(audience)
                    continue
                worker, attempt = busy.pop(run)
                if not isinstance(news.exception(), BrokenProcessPool):
                    idle.append(worker)
                    yield run, news.result()
                    continue
                worker.dismiss()
                if attempt < ATTEMPTS:
                    waiting.appendleft((run, attempt + 1))
                else:
                    yield run, "its worker process died twice, by a crash or for want of memory"
        finally:
            for worker in (*idle, *(worker for worker, _ in busy.values())):
                worker.dismiss()


class _Worker:
    """Puts its news in `mail`, each with its run: a call to make on the audience, or a finished future."""

    def __init__(self, mail: SimpleQueue[Any], viewing: Viewing) -> None:
        self.mail, self.viewing = mail, viewing
        self.line, self.far_end = Pipe()
        self.pool = ProcessPoolExecutor(
            1, initializer=_Line.open, initargs=(self.far_end, viewing), env=ONE_THREAD
        )
        with stopping.sheltering():
            self.pool.submit(int)  # Starts the process.
        Thread(target=self._listen, daemon=True).start()

    def begin(self, run: Run, document: bytes) -> None:
        try:
            future = self.pool.submit(_perform, run, document)
        except BrokenProcessPool as error:
            (future := Future()).set_exception(error)
        future.add_done_callback(lambda done: self.mail.put((run, done)))

    def view(self, viewing: Viewing) -> None:
        if viewing != self.viewing:
            self.viewing = viewing
            self.line.send(viewing)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.mail.put(self.line.recv())

    def dismiss(self) -> None:
        self.pool.shutdown(kill_workers=True)
        self.far_end.close()


class _Line:
    """A worker's end of its line. The worker ends when that closes, however its parent ended."""

    connection: Any
    viewing: Viewing

    @classmethod
    def open(cls, connection: Any, viewing: Viewing) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # It is told to stop instead.
        os.dup2(2, 1)  # What a user's own code prints must not get among the results.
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

    lookout = Lookout(lambda: _Line.viewing, lambda glimpse: tell("glimpse", run, glimpse))
    with one_thread(), on_compiling(lambda: tell("compiling")):
        outcome = perform(lambda: Engine(check(pickle.loads(document)), run.replication), lookout)
    sys.stdout.flush()
    return outcome
