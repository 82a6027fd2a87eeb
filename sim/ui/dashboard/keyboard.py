"""Hearing keys in a thread, so that the study keeps the main one and its signals."""

import _thread
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Event, Thread, main_thread
from typing import Any

lazy from prompt_toolkit.input import create_input

POLL_SECONDS = 0.04
_SIGNALS = {"c-c": "SIGINT", "c-z": "SIGTSTP", "c-\\": "SIGQUIT"}  # A raw terminal sends none itself.


class Keyboard(Thread):
    """Keys come from the terminal, even where standard input is a pipe."""

    def __init__(self, press: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self.press = press
        self._closing = Event()

    def close(self) -> None:
        self._closing.set()
        self.join()

    def run(self) -> None:
        if self._closing.wait(0.3):  # The first frame comes first.
            return
        stream = sys.stdin if os.isatty(0) else sys.__stderr__  # Rich has replaced sys.stderr by now.
        with suppress(OSError), closing(create_input(stream)) as terminal:
            while not (self._closing.wait(POLL_SECONDS) or terminal.closed):
                if _is_in_front(terminal):
                    with terminal.raw_mode():
                        suspended = self._listen(terminal)
                    if suspended:
                        _send(suspended)

    def _listen(self, terminal: Any) -> str | None:
        """Returns any signal that must find the terminal as it was."""
        while not (self._closing.wait(POLL_SECONDS) or terminal.closed) and _is_in_front(terminal):
            for pressed in terminal.read_keys():
                key = getattr(pressed.key, "value", pressed.key)
                if key == "c-c":
                    _send(_SIGNALS[key])
                elif key in _SIGNALS:
                    return _SIGNALS[key]
                else:
                    self.press(key)
        return None


def _is_in_front(terminal: Any) -> bool:
    """A background job that touched the terminal would be stopped."""
    return sys.platform == "win32" or os.tcgetpgrp(terminal.fileno()) == os.getpgrp()


def _send(name: str) -> None:
    if sys.platform != "win32":
        os.killpg(0, getattr(signal, name))
    elif name == "SIGINT":
        interrupt()


def interrupt() -> None:
    """As Ctrl-C does, but to this process alone."""
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:
        signal.pthread_kill(main_thread().ident or 0, signal.SIGINT)
