"""Where runs take place. This file has the contract, and the executor that stays in this process."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from sim.engine.record import Record
from sim.study.glimpses import Glimpse
from sim.study.outline import Outline
from sim.study.perform import Lookout, Outcome, Ration, Viewing, perform
from sim.study.study import Run, Study

Outcomes = Generator[tuple[Run, Outcome]]


class Audience:
    """Hears how a study goes, always in the thread that started it. This one ignores it all.

    All that it hears is plain data, so anything may feed it: `begin` once, a `glimpse` or `wait` a few times
    a second, and `finish` for each run. Whatever feeds it heeds `viewing`, as a `Lookout` does for an engine.
    """

    viewing = Viewing()

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        """The study starts. The `kept` runs were finished by an earlier command."""

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        """A run is under way."""

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        """A run has ended, well or not."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def compiling(self) -> None:
        """A kernel is not in the cache."""

    def wait(self) -> None:
        """A moment has passed with no news."""


class Executor:
    stopping = False

    def outcomes(self, study: Study, runs: list[Run], audience: Audience) -> Outcomes:
        """Perform the runs, and yield each as it ends."""
        raise NotImplementedError

    def stop(self) -> None:
        """Start no more runs, and end those in hand. Safe to call from a signal handler."""
        self.stopping = True

    def viewing(self, audience: Audience) -> Viewing:
        """What the runs in hand should heed now."""
        return replace(audience.viewing, stopping=True) if self.stopping else audience.viewing


class Serial(Executor):
    def outcomes(self, study: Study, runs: list[Run], audience: Audience) -> Outcomes:
        ration = Ration()
        for run in runs:
            if self.stopping:
                return
            lookout = Lookout(partial(self.viewing, audience), partial(audience.glimpse, run), ration)
            yield run, perform(partial(study.simulation, run), lookout)
