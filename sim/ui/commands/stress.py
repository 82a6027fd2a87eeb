from typing import Annotated

from typer import Option

from sim.core.errors import InputError
from sim.ui import options
lazy from sim.analysis.stress import rows_with_verdicts
lazy from sim.study.stress import stress_study
lazy from sim.ui.session import Session
lazy from sim.ui.summary import show_stress

Levels = Annotated[
    list[str] | None,
    Option(
        metavar="BEHAVIOUR[=A,B]", help="Test only this behaviour, as in random=0.1,0.5. May be repeated."
    ),
]


def stress(
    scenario: options.Scenario,
    settings: options.Settings = None,
    levels: Levels = None,
    out: options.Out = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    live: options.Live = True,
    pace: options.Pace = None,
    as_json: options.Json = False,
) -> None:
    """Run a scenario under ever worse agents, and say which learner to use."""
    ladders: dict[str, list[float]] = {}
    for text in levels or []:
        kind, _, listed = text.partition("=")
        try:
            numbers = [float(level) for level in listed.strip("[] ").split(",") if level]
        except ValueError:
            raise InputError(
                f"--levels {text}: expected a behaviour and numbers, as in random=0.1,0.5"
            ) from None
        ladders.setdefault(kind.strip(), []).extend(int(x) if x.is_integer() else x for x in numbers)
    session = Session(out, jobs, scheduler, live, pace, as_json, rows_of=rows_with_verdicts)
    session.conduct(lambda: stress_study(options.document_of(scenario, settings), ladders), show_stress)
