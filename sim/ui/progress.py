"""How far a study has come, told in plain lines. The dashboard builds on it."""

from time import perf_counter
from typing import Self

from sim.core.wording import counted, number
from sim.engine.record import Record
from sim.study.executors import Audience
from sim.study.perform import Glimpse, Viewing, is_finished
from sim.study.study import Run, Study
from sim.ui.terminal import say

COMPILING = "Compiling kernels. They are cached, so later runs start at once."
LINE_SECONDS = 5.0


class Progress(Audience):
    def __init__(self, pace: float | None) -> None:
        self.viewing = Viewing(pace=pace)
        self.running: dict[Run, Glimpse] = {}
        self.ended = self.failed = 0
        self.compiled = False
        self._rounds_ended = self._rounds_kept = 0
        self._began = self._told = perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def note(self, text: str) -> None:
        say(text)

    def compiling(self) -> None:
        if not self.compiled:
            self.compiled = True
            self.note(COMPILING)

    def begin(self, study: Study, kept: dict[Run, Record]) -> None:
        self.study, self.ended = study, len(kept)
        self._rounds_in_all = sum(study.rounds[run.point] for run in study.runs)
        self._rounds_ended = self._rounds_kept = sum(study.rounds[run.point] for run in kept)
        points = f" at {counted(len(study.points), 'sweep point')}" if len(study.points) > 1 else ""
        done = f"; {len(kept):,} done before, {len(study.runs) - len(kept):,} to go" if kept else ""
        say(f"{study.name}: {counted(len(study.runs), 'run')}{points}{done}", "bold")
        for note in study.notes[:6]:
            say(note)
        self._began = self._told = perf_counter()

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        self.running[run] = glimpse
        self.wait()

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        if any(row["status"] == "interrupted" for row in record.summary) and last:
            self.running[run] = last
        else:
            self.running.pop(run, None)
            self.ended += 1
            self.failed += not is_finished(record)
            self._rounds_ended += self.study.rounds[run.point]
        self.wait()

    def wait(self) -> None:
        # Lines grow rarer in a long study.
        if perf_counter() - self._told >= min(max(LINE_SECONDS, self.elapsed / 10), 300) or self.complete:
            self._told = perf_counter()
            say(f"{self.share:4.0%}  {self.status()}")

    @property
    def complete(self) -> bool:
        return self.ended == len(self.study.runs)

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._began

    @property
    def rounds(self) -> int:
        expected = self.study.rounds
        return self._rounds_ended + sum(
            min(seen.rounds, expected[run.point]) for run, seen in self.running.items()
        )

    @property
    def share(self) -> float:
        return self.rounds / max(self._rounds_in_all, 1)

    def status(self) -> str:
        parts = [f"{self.ended:,}/{len(self.study.runs):,} runs"] + [f"{self.failed:,} failed"] * bool(
            self.failed
        )
        if rate := (self.rounds - self._rounds_kept) / self.elapsed:
            left = (self._rounds_in_all - self.rounds) / rate
            parts.append(f"{number(float(f'{rate:.3g}'))} rounds/s")
            parts.append(f"took {_clock(self.elapsed)}" if self.complete else f"{_clock(left)} left")
        return "  ".join(parts)


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
