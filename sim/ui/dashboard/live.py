"""Keeping the dashboard up to date in a terminal, at a small cost to the study."""

from collections.abc import Sequence
from threading import RLock
from time import perf_counter

from rich.console import Console
from rich.live import Live

from sim.core.plugins import cause_of
from sim.engine.record import Record
from sim.study.glimpses import Glimpse
from sim.study.outline import Outline
from sim.study.perform import GLIMPSE_SECONDS, Ration
from sim.study.study import Run
from sim.ui.dashboard.board import Board
from sim.ui.dashboard.keyboard import Keyboard
from sim.ui.progress import COMPILING, CONTROLS
from sim.ui.terminal import plain, say


class Dashboard(Board):
    """The study's thread and the keyboard's both draw, in turn."""

    def __init__(self, pace: float | None, console: Console, controls: Sequence[str] = CONTROLS) -> None:
        super().__init__(pace, controls)
        self.console = console
        self.live = Live(console=console, auto_refresh=False)
        self._keyboard = Keyboard(self.press)
        self._turn, self._ration, self._due = RLock(), Ration(), 0.0

    def __exit__(self, *_: object) -> None:
        if self._keyboard.is_alive():
            self._keyboard.close()
        if self.live.is_started:
            self._update(with_keys=False)
            self.live.stop()

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        with self._turn:
            super().begin(outline, kept)
            if not (self.live.is_started or (self.complete and self.controls)):
                self.live.start()
                self._draw()
                if self.console.file.isatty():
                    self._keyboard.start()

    def note(self, text: str) -> None:
        if not self.live.is_started:
            return say(text)
        self.message = text
        return self._draw()

    def compiling(self) -> None:
        super().compiling()
        if self.live.is_started and self.message != COMPILING:
            self.note(COMPILING)

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        with self._turn:
            if self.viewing.paused:  # No other may follow.
                self._due = 0.0
            super().glimpse(run, glimpse)

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        with self._turn:
            super().finish(run, record, last)

    def press(self, key: str) -> None:
        with self._turn:
            super().press(key)
            self._update()

    def wait(self) -> None:
        if perf_counter() >= self._due:
            self._draw()

    def _draw(self) -> None:
        with self._turn, self._ration:
            self._update()
        rest = 0.05 if self.viewing.pace else self._ration.rest(GLIMPSE_SECONDS / 2)
        self._due = perf_counter() + (rest if self._seen else 0.05)

    def _update(self, with_keys: bool = True) -> None:
        try:
            self.live.update(self.picture(*self.console.size, with_keys), refresh=True)
        except Exception as error:  # Whatever a user's world does to a picture must not cost the run.
            self.live.update(plain(f"{self.status()}  (cannot draw: {cause_of(error)})"), refresh=True)
