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
from sim.engine.record import Record
from sim.scenario.load import Source
from sim.study.executors import Audience, Executor, Serial
from sim.study.manifest import manifest_of
from sim.study.outline import outline_of
from sim.study.perform import failure, is_finished, one_thread
from sim.study.store import Store
from sim.study.study import Run, Study, document_of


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
        from sim.study.cluster import Cluster

        return Cluster(cluster)
    if jobs > 1:
        from sim.study.processes import Processes

        return Processes(jobs)
    return Serial()


def conduct(
    study: Study, executor: Executor, out: str | Path | None = None, audience: Audience | None = None
) -> Results:
    audience = audience or Audience()
    with ExitStack() as stack:
        store = (
            None if out is None else stack.enter_context(Store(Path(out).expanduser(), study, audience.note))
        )
        records: dict[Run, Record] = store.records() if store else {}
        kept = {each: record for each, record in records.items() if is_finished(record)}
        audience.begin(outline_of(study), kept)
        stack.enter_context(one_thread())
        stack.enter_context(stopping.handling(signal.SIGINT, partial(_on_ctrl_c, executor)))
        missing = [each for each in study.runs if each not in kept]
        for each, outcome in stack.enter_context(closing(executor.outcomes(study, missing, audience))):
            if outcome is None:
                continue
            study.require_unchanged(each.point)
            if isinstance(outcome, str):
                record, last = failure(each.replication, *study.rows[each.point], outcome), None
            else:
                record, last = outcome
            if store:
                store.save(each, record)
            records[each] = record
            audience.finish(each, record, last)
        labels = [point.labels for point in study.points]
        tables = Tables(labels, [(each.point, records[each]) for each in study.runs if each in records])
        if store:
            store.publish(tables)
    results = Results(
        tables,
        (lambda: store.asked) if store else partial(manifest_of, study),
        store.folder if store else None,
    )
    if executor.stopping:
        raise Interrupted(results)
    return results


def _on_ctrl_c(executor: Executor, interrupt: Callable[[], None]) -> None:
    """The first ends the runs in hand tidily. A second does not wait for them."""
    if executor.stopping:
        interrupt()
    executor.stop()
