"""Keeping the dashboard up to date, at a small cost to the study."""

from collections import defaultdict
from time import perf_counter, thread_time

from rich.console import Console
from rich.live import Live

from sim.core.plugins import cause_of
from sim.core.wording import colours_of
from sim.engine.record import Record
from sim.study.outline import Outline
from sim.study.perform import GLIMPSE_SECONDS, WATCHING_SHARE, Glimpse, Viewing
from sim.study.study import Run
from sim.ui.dashboard.canvas import FAINT, Canvas, fitted
from sim.ui.dashboard.panels import Frame
from sim.ui.dashboard.scene import Scene, Tally
from sim.ui.progress import COMPILING, Progress
from sim.ui.terminal import plain

LARGEST = 200, 50


class Dashboard(Progress):
    """Follows one run until it ends, and then the oldest of the others."""

    def __init__(self, pace: float | None, console: Console) -> None:
        super().__init__(pace)
        self.viewing = Viewing(detailed=True, pace=pace)
        self.console = console
        self.live = Live(console=console, auto_refresh=False)
        self.tallies: dict[int, Tally] = defaultdict(Tally)
        self._shown: tuple[Run, Scene, Glimpse] | None = None
        self._message = ""
        self._due = 0.0

    def __exit__(self, *_: object) -> None:
        if self.live.is_started:
            self._update()
            self.live.stop()

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        super().begin(outline, kept)
        self.colours = colours_of(outline.learners)
        for run, record in kept.items():
            self.tallies[run.point].add(Scene(record))
        if not self.complete:
            self.live.start()
            self._draw()

    def note(self, text: str) -> None:
        if not self.live.is_started:
            return super().note(text)
        self._message = text
        return self._draw()

    def compiling(self) -> None:
        if not self.live.is_started:
            super().compiling()
        elif self._message != COMPILING:
            self.note(COMPILING)

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        self._message = ""
        if glimpse.record and self._is_followed(run):
            self._shown = run, Scene(glimpse.record), glimpse
        super().glimpse(run, glimpse)

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        scene, self._message = Scene(record), ""
        if record.summary[0]["status"] != "interrupted":
            self.tallies[run.point].add(scene)
        if last and self._is_followed(run):
            self._shown = run, scene, last
        super().finish(run, record, last)

    def _is_followed(self, run: Run) -> bool:
        return all(run <= other for other in self.running)

    def wait(self) -> None:
        if perf_counter() >= self._due:
            self._draw()

    def _draw(self) -> None:
        began = thread_time()
        self._update()
        rest = max(GLIMPSE_SECONDS / 2, min((thread_time() - began) / WATCHING_SHARE, 2))
        self._due = perf_counter() + (0.05 if self.viewing.pace else rest if self._shown else 0)

    def _update(self) -> None:
        try:
            self.live.update(self.picture(), refresh=True)
        except Exception as error:  # Whatever a user's world does to a picture must not cost the run.
            self.live.update(plain(f"{self.status()}  (cannot draw: {cause_of(error)})"), refresh=True)

    def picture(self) -> Canvas:
        width, height = self.console.size
        if not self._shown:
            height = 3
        canvas = Canvas.blank(min(width, LARGEST[0]), max(min(height - 1, LARGEST[1]), 1))
        name, status = fitted(self.outline.name, canvas.width // 5), f" {self.status()}"
        if self.share is not None:
            status = f" {self.share:.0%} {status}"
        x = canvas.write(0, 0, (name, "bold"), " ")
        length = max(canvas.width - x - len(status), 0)
        full = round(length * (self.share or 0))
        canvas.write(x, 0, ("━" * full, "#009E73"), ("─" * (length - full), FAINT), status)
        if self._shown:
            Frame(self.outline, *self._shown, self.tallies, self.colours).draw(canvas.above_and_below(1)[1])
        if self._message or not self._shown:
            canvas.write(0, 1, (self._message or "Starting.").ljust(canvas.width))
        return canvas
