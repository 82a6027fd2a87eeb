"""Running a study from start to finish."""

import signal
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from sim.analysis.results import Results
from sim.analysis.tables import Tables
from sim.core import stopping
from sim.core.errors import InputError
from sim.core.wording import counted
from sim.engine.record import Record
from sim.scenario.load import Source
from sim.study.additions import joined, owed
from sim.study.executors import Audience, Executor, Outcomes, Serial
from sim.study.journal import Journal
from sim.study.manifest import manifest_of, with_tuning_notes
from sim.study.outline import outline_of
from sim.study.perform import failure, one_thread
from sim.study.store import TRIALS_FOLDER, Store
from sim.study.study import Run, Study, document_of
from sim.study.tuning import TrialAudience, Tuning
lazy from sim.study.cluster import Cluster
lazy from sim.study.processes import Processes


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a study. `results` has what was recorded until then."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


def run(
    source: Source,
    *,
    out: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int = 1,
    client: Any = None,
    scheduler: str | None = None,
) -> Results:
    """Run a scenario: a file, a bundled name or a dict. `overrides` sets dotted keys, as `--set` does.

    With `out`, each run is saved as it ends, and those already there are not run again. Runs take place
    in `jobs` local processes, or on the workers of a Dask `client` or `scheduler` address.
    """
    executor = executor_for(jobs, client or scheduler)
    return conduct(Study(document_of(source, overrides)).warned(), executor, out)


def executor_for(jobs: int, cluster: Any = None) -> Executor:
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"jobs must be a whole number, 1 or more, not {jobs!r}")
    if cluster is not None:
        if jobs > 1:
            raise InputError("give either a number of jobs or a Dask scheduler, not both")
        return Cluster(cluster)
    if jobs > 1:
        return Processes(jobs)
    return Serial()


def conduct(
    study: Study, executor: Executor, out: str | Path | None = None, audience: Audience | None = None
) -> Results:
    audience = audience or Audience()
    tuning = Tuning(study) if any(study.grids) else None
    with ExitStack() as stack:
        store = (
            None if out is None else stack.enter_context(Store(Path(out).expanduser(), study, audience.note))
        )
        asked = study
        if tuning:
            study = _tuned(tuning, executor, store.folder / TRIALS_FOLDER if store else None, audience)
            if store:
                store.note_tuning(study)
        records: dict[Run, Record] = store.records() if store else {}
        missing = {each: names for each in study.runs if (names := owed(study, each, records.get(each)))}
        kept = {each: record for each, record in records.items() if each not in missing}
        if store:
            ids = [point["id"] for point in store.asked["points"]]
            audience = stack.enter_context(Journal(store.folder, ids, audience))
        audience.begin(outline_of(study), kept)
        stack.enter_context(one_thread())
        stack.enter_context(stopping.handling(signal.SIGINT, partial(_on_ctrl_c, executor)))
        for each, outcome in stack.enter_context(closing(_outcomes(study, missing, executor, audience))):
            if outcome is None:
                continue
            study.require_unchanged(each.point)
            if isinstance(outcome, str):
                record, last = failure(each.replication, *study.rows[each.point], outcome), None
            else:
                record, last = outcome
            record = study.with_tuned(each.point, record)
            if _is_addition(study, each, missing[each]):
                record = joined(records[each], record, missing[each], study.rows[each.point])
            if store:
                store.save(each, record)
            records[each] = record
            audience.finish(each, record, last)
        labels = [point.labels for point in study.points]
        tables = Tables(labels, [(each.point, records[each]) for each in study.runs if each in records])
        if store:
            store.publish(tables)
    if store:
        results = Results(tables, lambda: store.asked, store.folder)
    else:
        results = Results(tables, lambda: with_tuning_notes(manifest_of(asked), study))
    if executor.stopping:
        raise Interrupted(results)
    return results


def tuned_here(study: Study) -> Study:
    """For those who run an engine themselves: the study after any trials, which are not saved."""
    if not any(study.grids):
        return study
    tuning = Tuning(study)
    return tuning.settled(conduct(tuning.trials, Serial()).tables)


def _tuned(tuning: Tuning, executor: Executor, out: Path | None, audience: Audience) -> Study:
    """The study with the values that its trials choose. After Ctrl-C, the executor runs none of it."""
    try:
        return tuning.settled(conduct(tuning.trials, executor, out, TrialAudience(audience)).tables)
    except Interrupted:
        return tuning.study


def _is_addition(study: Study, run: Run, learners: tuple[str, ...]) -> bool:
    return len(learners) < len(study.rows[run.point][1])


def _outcomes(
    study: Study, missing: dict[Run, tuple[str, ...]], executor: Executor, audience: Audience
) -> Outcomes:
    """Runs that lack the same learners take place together."""
    batches: dict[tuple[str, ...], list[Run]] = {}
    for each, learners in missing.items():
        batches.setdefault(learners if _is_addition(study, each, learners) else (), []).append(each)
    for learners, runs in batches.items():
        if learners and not executor.stopping:
            audience.note(f"Adding {', '.join(learners)} to {counted(len(runs), 'saved run')}")
        narrowed = study.with_only(learners, {each.point for each in runs}) if learners else study
        yield from executor.outcomes(narrowed, runs, audience)


def _on_ctrl_c(executor: Executor, interrupt: Callable[[], None]) -> None:
    """The first ends the runs in hand tidily. A second does not wait for them."""
    if executor.stopping:
        interrupt()
    executor.stop()
