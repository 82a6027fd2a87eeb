"""A local worker process. It ends when its parent does, since its pipes then close."""

import os
import pickle
import sys
from contextlib import suppress
from typing import BinaryIO

from sim.engine.engine import Engine
from sim.scenario.document import Document
from sim.scenario.load import check
from sim.study.perform import Glimpse, Lookout, Viewing, on_compiling, one_thread, perform


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a user's own code prints must not get among the replies.
    worker = _Worker(sys.stdin.buffer, replies)
    with suppress(EOFError, BrokenPipeError), replies, one_thread(), on_compiling(worker.report):
        while True:
            worker.perform(*pickle.load(worker.orders))


class _Worker:
    def __init__(self, orders: BinaryIO, replies: BinaryIO) -> None:
        self.orders = orders
        self.replies = replies
        self._simulation: Engine | None = None

    def perform(self, document: Document, replication: int, viewing: Viewing) -> None:
        def prepare() -> Engine:
            self._simulation = Engine(check(document), replication)
            return self._simulation

        self._send(perform(prepare, Lookout(viewing, self.report)))

    def report(self, glimpse: Glimpse | None = None) -> None:
        """Send a glimpse, or word of compiling. The answer is whether to stop."""
        self._send(glimpse)
        if pickle.load(self.orders) and self._simulation:
            self._simulation.stop()

    def _send(self, message: object) -> None:
        sys.stdout.flush()
        pickle.dump(message, self.replies)
        self.replies.flush()
