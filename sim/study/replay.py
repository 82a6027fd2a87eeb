"""Replaying a fit's log to online learners, whose hit rate stands beside the fit's own figures."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sim.core.errors import RunError
from sim.core.wording import number
from sim.fitting.fit import Fit, require_room
from sim.fitting.keys import Estimation, checked
from sim.fitting.models.catalogue import model_for, source_of
from sim.fitting.online import Online
from sim.fitting.storage import FILE
from sim.fitting.summary import Topic, on_the_replay, text_table, weight_columns
from sim.scenario.document import Document
lazy from sim.analysis.results import Results
lazy from sim.study.run import conduct, executor_for
lazy from sim.study.study import Study

ORDER = "world.shuffle"
WORK, LEAST_ROUNDS = 50_000, 200  # Unasked, a replay takes so many choices times weights, or else so many.


def fit(
    data: Any,
    *,
    errors: str = "auto",
    holdout: float | None = None,
    seed: int = 0,
    learners: list[Any] | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> Fit:
    """Fit a file, a DataFrame or a list of (action set, action) pairs. `keys` say how the log is laid out.

    The online `learners` replay the log only once `hit_rate` is asked for. `out` is a folder to save to.
    """
    options = checked(Estimation, {"errors": errors, "holdout": holdout, "seed": seed})
    found = Fit(model_for(data, keys, errors), options)
    if found.model.is_replayable:
        document = replay_document(keys | source_of(data), learners, seed)
        found.replay = lambda: _replay(document)
    if out is not None:
        require_room(found, path := Path(out, FILE).expanduser())
        found.save(path)
    return found


def _replay(document: Document) -> Online:
    results = conduct(Study(document), executor_for(1))
    if not (online := online_of(results)):
        raise RunError(results.summary["error"].iloc[0])
    return online


def replay_document(keys: dict[str, Any], learners: Any, seed: int) -> Document:
    """The scenario that replays a log. Keys that are None are left out."""
    world = {"kind": "log"} | {key: value for key, value in keys.items() if value is not None}
    world.pop("relative_to", None)  # It may name a weight that only the fit has.
    name = f"fit-{Path(world['file']).name.partition('.')[0]}" if "file" in world else "fit"
    return Document(
        {"name": name, "seed": seed, "learners": learners or ["bayes", "corectron"], "world": world},
        source="",
    )


def briefly(document: Document, found: Fit) -> Document:
    """Only so much of the log that the replay does not outlast the fit, unless the scenario says how much."""
    values, rounds = document.values, max(LEAST_ROUNDS, WORK // found.model.online_dim)
    usual: dict[str, Any] = {"sweep": {ORDER: [bool(values["world"].get("shuffle"))]}}
    if rounds < len(found.model.sample) and "until" not in values:
        usual["rounds"] = rounds
    return replace(document, values=usual | values)


def first_run(results: Results, table: Any, shuffled: bool = False) -> Any:
    """A table's rows of the first run that finished or, if asked for and there is one, the first shuffled."""
    labels, summary = [*results.swept, "replication"], results.summary
    runs = summary.loc[summary["status"] == "done", labels]
    if shuffled and ORDER in runs:
        runs = runs.sort_values(ORDER, ascending=False, kind="stable")
    return table.merge(runs.head(1), on=labels) if len(runs) else table.head(0)


def online_of(results: Results) -> Online | None:
    """Of a log's first run that finished, if any did."""
    rows = first_run(results, results.summary).query("status == 'done'").set_index("learner")
    if rows.empty:
        return None
    first, contradictions = rows.iloc[0], rows["cone_empty_round"].dropna()
    return Online(
        choices=int(first["rounds"]),
        shuffled=bool(first.get(ORDER, results.study["scenario"]["world"]["shuffle"])),
        hit_rate={
            name: float(rate) if number(rate) else None
            for name, rate in rows["hit_rate"].astype(float).items()
        },
        misses=rows["mistakes"].astype(int).to_dict(),
        checked=bool(number(first["log10_cone_volume"])),
        contradicted_at=int(contradictions.iloc[0]) if len(contradictions) else None,
    )


def replay_topics(results: Results) -> list[Topic]:
    """Of a study that replayed a log."""
    if not (online := online_of(results)):
        return []
    world = results.study["scenario"]["world"]
    estimates = first_run(results, results.estimates, shuffled=True)
    learner = [*estimates.dropna(subset="lower")["learner"], *estimates["learner"]][0]
    weights = (
        estimates[estimates["learner"] == learner]
        .set_index("coordinate")
        .rename(columns={"estimate": "weight"})
    )
    base = weights.index.str.casefold() == str(world.get("relative_to")).casefold()
    weights.loc[
        ~(weights["identifiable"] & weights["identifiable"][base].all()), weights.filter(like="ratio").columns
    ] = None
    sentences = [
        f"These are where the online learner {learner} ended, scaled to length one. * marks those that "
        "the data cannot identify. For the weights of the whole log, use `oilo fit`."
    ]
    table = text_table(weight_columns(weights, world.get("relative_to")))
    return [Topic("Weights", sentences, table), on_the_replay(online, online.choices)]
