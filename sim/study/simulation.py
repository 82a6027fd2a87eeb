"""One run that its user moves on, a decision or a stretch of time at a go."""

from collections.abc import Mapping
from math import inf
from numbers import Real
from typing import Any

from sim.analysis.results import Results
from sim.analysis.tables import Tables
from sim.core.errors import InputError
from sim.scenario.load import Source
from sim.study.manifest import manifest_of, with_tuning_notes
from sim.study.perform import one_thread
from sim.study.run import tuned_here
from sim.study.study import Run, Study, document_of


class Simulation:
    """One replication of a scenario, as for `sim.run`. However it is moved on, its results are the same."""

    def __init__(
        self, source: Source, *, overrides: Mapping[str, Any] | None = None, replication: int = 0
    ) -> None:
        if not isinstance(replication, int) or replication < 0:
            raise InputError(f"replication must be a whole number, 0 or more, not {replication!r}")
        self._study = Study(document_of(source, overrides)).warned()
        if len(self._study.points) > 1:
            raise InputError("a simulation is one run, but this is a sweep; add overrides={'sweep': None}")
        self._asked, self._study = self._study, tuned_here(self._study)
        self._engine = self._study.simulation(Run(0, replication))

    @property
    def time(self) -> float:
        """The simulated time. It stands still once the run is over."""
        return self._engine.time

    def step(self) -> bool:
        """Go on to the end of the next decision. False once the run is over."""
        with one_thread():
            return self._engine.step()

    def run(self, until: float | None = None) -> None:
        """Go on to the end or, as in SimPy, to the time `until`, before anything that is due then."""
        if until is not None and not (isinstance(until, Real) and until >= self.time):
            raise InputError(f"until must be a time from the present, {self.time:g}, on, not {until!r}")
        with one_thread():
            self._engine.advance(inf if until is None else until)

    def results(self) -> Results:
        """The results so far. Asking changes nothing."""
        with one_thread():
            tables = Tables(
                [self._study.points[0].labels], [(0, self._study.with_tuned(0, self._engine.record()))]
            )
        return Results(tables, lambda: with_tuning_notes(manifest_of(self._asked), self._study))
