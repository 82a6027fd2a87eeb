from pathlib import Path
from typing import Annotated

from typer import Option

from sim.core.errors import InputError
from sim.ui import options
from sim.ui.terminal import say
lazy from sim.study.export import export
lazy from sim.study.study import Study
lazy from sim.ui.session import Session
lazy from sim.ui.summary import show_summary

Export = Annotated[
    Path | None, Option(metavar="DIR", help="Also write the first replication's rounds as a log.")
]


def run(
    scenario: options.Scenario,
    settings: options.Settings = None,
    out: options.Out = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    live: options.Live = True,
    pace: options.Pace = None,
    as_json: options.Json = False,
    export: Export = None,
) -> None:
    """Run a scenario, with its sweep and replications, and save the results."""

    def plan() -> Study:
        study = Study(options.document_of(scenario, settings))
        if export:
            _export(study, export)
        return study

    Session(out, jobs, scheduler, live, pace, as_json).conduct(plan, show_summary)


def _export(study: Study, folder: Path) -> None:
    if len(study.points) > 1:
        raise InputError("--export takes one sweep point; choose it with --set, or add --set sweep=null")
    say(f"Exported {', '.join(map(str, export(study.points[0].scenario, folder)))}")
