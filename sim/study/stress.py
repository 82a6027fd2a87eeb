"""The stress test: a scenario under each suboptimal behaviour at rising levels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim.analysis.results import Results
from sim.analysis.stress import LADDERS, sets_behaviour, stress_tests
from sim.core.errors import InputError, did_you_mean
from sim.engine.plan import Plan
from sim.scenario.document import Document
from sim.scenario.load import Source, resolved
from sim.scenario.overrides import with_value
from sim.scenario.sweep import point_at, values_at_each_point, without_sweep
from sim.study.run import conduct, executor_for
from sim.study.study import Study, document_of

FEWEST_REPLICATIONS = 3


class StressResults(Results):
    """The results of a stress test."""

    @property
    def verdict(self) -> str:
        """Which learner to use, and where it breaks, for each point of the scenario's own sweep."""
        return "\n\n".join(
            "\n".join(filter(None, [test.case, *test.verdict()])) for test in stress_tests(self)
        )


def stress(
    source: Source,
    *,
    levels: Mapping[str, Sequence[float]] | None = None,
    out: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int = 1,
    client: Any = None,
    scheduler: str | None = None,
) -> StressResults:
    """Run a scenario under ever worse agents. `levels` maps behaviours to levels; the rest is as in `run`."""
    executor = executor_for(jobs, client or scheduler)
    results = conduct(stress_study(document_of(source, overrides), levels).warned(), executor, out)
    return StressResults(results.tables, lambda: results.study, results.folder)


def stress_study(document: Document, levels: Mapping[str, Sequence[float]] | None = None) -> Study:
    """An ordinary sweep, in which all agents share each behaviour. `levels` replaces the usual ladders."""
    for kind in set(levels or ()) - set(LADDERS):
        raise InputError(f"the stress test has no behaviour '{kind}'. {did_you_mean(kind, LADDERS)}")
    base, sweep = without_sweep(document), []
    cases = (
        {key: value for key, value in values.items() if not sets_behaviour(key)}
        for values in values_at_each_point(document)
    )
    for case in {repr(case): case for case in cases}.values():
        changed = base
        for key, value in case.items():
            changed = with_value(changed, key, value, document.where(("sweep",)), from_file=True)
        plan = Plan(point_at(changed, case).scenario, 0)
        if not plan.source.has_objective:
            raise document.error(
                ("world",), "a log's choices are fixed; a stress test needs a simulated agent"
            )
        groups = range(len(plan.scenario.agents))
        for behaviour in _behaviours(levels, max(agent.expected_rounds for agent in plan.agents)):
            sweep.append(case | {f"agents.{group}.behaviour": behaviour for group in groups})
    if ("replications",) not in document.origins and plan.scenario.replications < FEWEST_REPLICATIONS:
        base = with_value(base, "replications", FEWEST_REPLICATIONS, document.source)
    if plan.scenario.monitor.cone is None:  # A suboptimal agent soon empties it.
        base = with_value(base, "monitor.cone", "none", document.source)
    origins = base.origins | ({("sweep",): "--levels"} if levels else {})
    return Study(replace(base, values=base.values | {"sweep": sweep}, origins=origins), {"stress": True})


def _behaviours(levels: Mapping[str, Sequence[float]] | None, rounds: int) -> list[Any]:
    usual = {kind: ladder for kind, (_, ladder) in LADDERS.items()}
    usual["corrupted"] = [max(1, round(share * rounds)) for share in usual["corrupted"]]
    ladders = {kind: ladder or usual[kind] for kind, ladder in (levels or usual).items()}
    steps = [
        {"kind": kind, LADDERS[kind][0]: level} for kind in ladders for level in sorted({*ladders[kind]})
    ]
    return ["optimal", *resolved(steps)]
