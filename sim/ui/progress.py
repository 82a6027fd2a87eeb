"""How far a study has come, told in plain lines. The dashboard builds on it."""

from time import perf_counter
from typing import Self

from sim.core.wording import counted, number
from sim.engine.record import Record
from sim.study.executors import Audience
from sim.study.glimpses import Glimpse
from sim.study.outline import Outline
from sim.study.perform import Viewing, is_finished
from sim.study.stopwatch import Stopwatch
from sim.study.study import Run
from sim.ui.terminal import say

COMPILING = "Compiling kernels. They are cached, so later runs start at once."
LINE_SECONDS = 5.0
START_SECONDS = 1.0  # Before this, a rate would mostly measure the loading of code.
CONTROLS = ("pause", "step", "pace")  # What a dashboard's keys can do to whatever feeds it.


class Progress(Audience):
    def __init__(self, pace: float | None) -> None:
        self.viewing = Viewing(pace=pace)
        self.running: dict[Run, Glimpse] = {}
        self.ended = self.failed = 0
        self.compiled = False
        self._rounds_ended = self._rounds_kept = 0
        self._start_clocks()

    def _start_clocks(self) -> None:
        self.elapsed = Stopwatch()  # Without pauses.
        self.working = Stopwatch()  # Nor the time from the start of any compiling to the next news.
        self._told = perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def note(self, text: str) -> None:
        say(text)

    def compiling(self) -> None:
        self.working.halt()
        if not self.compiled:
            self.compiled = True
            self.note(COMPILING)

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        self.outline, self.ended, self.failed, self.running = outline, len(kept), 0, {}
        self._rounds_ended = self._rounds_kept = sum(outline.points[run.point].rounds or 0 for run in kept)
        points = f" at {counted(len(outline.points), 'sweep point')}" if len(outline.points) > 1 else ""
        done = f"; {len(kept):,} done before, {outline.runs - len(kept):,} to go" if kept else ""
        runs = "" if outline.rounds is None else f": {counted(outline.runs, 'run')}{points}{done}"
        say(f"{outline.name}{runs}", "bold")
        for note in outline.notes[:6]:
            say(note)
        self._start_clocks()

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        self.heed_pause()
        self.running[run] = glimpse
        self.wait()

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        self.heed_pause()
        if any(row["status"] == "interrupted" for row in record.summary) and last:
            self.running[run] = last
        else:
            self.running.pop(run, None)
            self.ended += 1
            self.failed += not is_finished(record)
            self._rounds_ended += self.outline.points[run.point].rounds or (last.rounds if last else 0)
        self.wait()

    def wait(self) -> None:
        # Lines grow rarer in a long study.
        rest = min(max(LINE_SECONDS, self.elapsed.seconds / 10), 300)
        if perf_counter() - self._told >= rest or self.complete:
            self._told = perf_counter()
            say(self.status() if self.share is None else f"{self.share:4.0%}  {self.status()}")

    @property
    def complete(self) -> bool:
        return self.ended == self.outline.runs

    def heed_pause(self) -> None:
        self.elapsed.halt(self.viewing.paused)
        self.working.halt(self.viewing.paused)

    @property
    def rounds(self) -> int:
        return self._rounds_ended + sum(self._counted(run, seen) for run, seen in self.running.items())

    def _counted(self, run: Run, seen: Glimpse) -> int:
        return min(seen.rounds, self.outline.points[run.point].rounds or seen.rounds)

    @property
    def share(self) -> float | None:
        return None if self.outline.rounds is None else self.rounds / max(self.outline.rounds, 1)

    def status(self) -> str:
        in_all, unit = self.outline.rounds, self.outline.unit
        parts = [
            counted(self.rounds, unit) if in_all is None else f"{self.ended:,}/{self.outline.runs:,} runs"
        ]
        parts += [f"{self.failed:,} failed"] * bool(self.failed)
        seconds, rounds = self.working.seconds, self.rounds - self._rounds_kept
        if rounds and seconds > (0 if self.complete else START_SECONDS):
            rate = rounds / seconds
            parts.append(f"{number(float(f'{rate:.3g}'))} {unit}s/s")
            if self.complete:
                parts.append(f"took {as_clock(self.elapsed.seconds)}")
            elif in_all is not None:
                parts.append(f"{as_clock((in_all - self.rounds) / rate)} left")
        return "  ".join(parts)


def as_clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
