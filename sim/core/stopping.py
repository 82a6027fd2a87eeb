"""Stopping a run from outside, also while a solver has control."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

_ASKED: ContextVar[Callable[[], bool]] = ContextVar("asked", default=lambda: False)


class Stopped(KeyboardInterrupt):
    """The run was asked to stop, and what it has recorded may be kept."""


def is_asked() -> bool:
    """Whether whatever this thread is doing should stop."""
    return _ASKED.get()()


@contextmanager
def when(asked: Callable[[], bool]) -> Iterator[None]:
    """Add a reason for `is_asked` to be true."""
    outer = _ASKED.get()
    token = _ASKED.set(lambda: asked() or outer())
    try:
        yield
    finally:
        _ASKED.reset(token)


@contextmanager
def _replaced(number: int, successor: Callable[[Any], Any]) -> Iterator[None]:
    """A signal that Python does not handle, as SIGINT in a script's background job, is left as it is."""
    usual = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    signal.signal(number, successor(usual))
    try:
        yield
    finally:
        signal.signal(number, usual)


def handling(number: int, handler: Callable[[Callable[[], Any]], None]) -> AbstractContextManager[None]:
    """On a signal, call `handler`, which is given the usual response to make or not."""
    return _replaced(number, lambda usual: lambda *details: handler(lambda: usual(*details)))


def sheltering() -> AbstractContextManager[None]:
    """Processes that start inside ignore the terminal's Ctrl-C from their first moment."""
    return _replaced(signal.SIGINT, lambda _: signal.SIG_IGN)


@contextmanager
def polled() -> Iterator[None]:
    """For a solver that polls `is_asked`. It would swallow what a signal raises, so that is put off."""
    raised: list[BaseException] = []

    def defer(usual: Callable[[], None]) -> None:
        try:
            usual()
        except BaseException as error:
            raised.append(error)

    with handling(signal.SIGINT, defer), handling(signal.SIGTERM, defer), when(lambda: bool(raised)):
        yield
    if raised:
        raise raised[0]
    if is_asked():
        raise Stopped
