"""A study run from the command line: watched, saved, printed, and ended with the right status."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

import typer

from sim.analysis.results import Results
from sim.core.wording import counted
from sim.study.perform import on_compiling
from sim.study.run import Interrupted, conduct, executor_for
from sim.study.store import new_folder
from sim.study.study import Study
from sim.ui.progress import CONTROLS, Progress
from sim.ui.terminal import console, say
lazy from sim.ui.dashboard.live import Dashboard


@dataclass
class Session:
    out: Path | None = None
    jobs: int = 1
    scheduler: str | None = None
    live: bool = True
    pace: float | None = None
    as_json: bool = False
    rows_of: Callable[[Results], list[dict[str, Any]]] = lambda results: results.tables.rows()

    def conduct(self, plan: Callable[[], Study], present: Callable[[Results], None]) -> None:
        executor = executor_for(self.jobs, self.scheduler)
        audience = audience_for(self.live, self.pace)
        # What a user's own code prints must not get among the results.
        with redirect_stdout(sys.stderr), audience, on_compiling(audience.compiling):
            study = plan()
            folder = self.out or new_folder(study.name)
            try:
                results = conduct(study, executor, folder, audience)
            except Interrupted as stop:
                results = stop.results
        rows = self.rows_of(results) if self.as_json else results.tables.rows()
        if self.as_json:
            print(json.dumps([{key: _finite(value) for key, value in row.items()} for row in rows], indent=1))
        elif rows:
            present(results)
        failures = Counter((row["learner"], row["error"]) for row in rows if row["status"] == "failed")
        for (learner, cause), count in failures.most_common(8):
            say(f"{learner} failed ({counted(count, 'row')}): {cause}", "red")
        if executor.stopping:
            say(f"Interrupted. What was recorded is in {folder}; to carry on, run again with --out {folder}")
            raise typer.Exit(130)
        say(f"Results are in {folder}. For figures: oilo report {folder}")
        if failures:
            raise typer.Exit(1)


def audience_for(
    live: bool = True, pace: float | None = None, controls: Sequence[str] = CONTROLS
) -> Progress:
    """The dashboard where there is a terminal for it, or else plain lines. Use it in a `with`."""
    screen = console(stderr=True)
    if not (live and sys.stderr.isatty() and screen.is_interactive and screen.encoding.startswith("utf")):
        return Progress(pace)
    return Dashboard(pace, screen, controls)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not isfinite(value) else value
