"""How a followed log stands, as a glimpse of a run for the dashboard."""

import numpy as np

from sim.engine.record import SUMMARY_COLUMNS, Columns, Record
from sim.metrics.columns import CAVEATS, COLUMNS
from sim.study.following.findings import Findings
from sim.study.glimpses import Glimpse

LABEL = {"replication": 0, "agent": "everyone", "learner": "bayes"}


def glimpse_of(findings: Findings) -> Glimpse:
    """Its time counts choices."""
    tallies, weights = findings.tallies, findings.weights
    if weights is None:
        return Glimpse(0, 0.0)
    totals = {"rounds": tallies.choices, "mistakes": tallies.misses, "forced": tallies.forced}
    row = dict.fromkeys(SUMMARY_COLUMNS) | dict.fromkeys(CAVEATS, 0) | LABEL | totals
    row |= {"status": "done", "hit_rate": tallies.hit_rate or 0.0, "restarts": tallies.changed}
    rounds, misses, forced = np.array(tallies.curve, float).T
    curves = {name: np.full(len(rounds), np.nan) for name, column in COLUMNS.items() if column.formula}
    curves |= {"round": rounds, "time": rounds, "mistakes": misses}
    curves["hit_rate"] = 1 - misses / np.maximum(rounds - forced, 1)
    table = weights.reset_index(names="coordinate").rename(columns={"weight": "estimate"})
    table = table.assign(truth=np.nan, noise=np.nan, outliers=np.nan)
    record = Record([row], _labelled(curves), _labelled({key: table[key].to_numpy() for key in table}))
    news = [(float(choice), f"a change, by line {line}") for choice, line in tallies.changes]
    if tallies.faults:
        news.append((tallies.choices, f"{tallies.skipped:,} skipped; {tallies.faults[-1][1]}"))
    return Glimpse(tallies.choices, float(tallies.choices), news, record=record)


def _labelled(columns: Columns) -> Columns:
    count = len(next(iter(columns.values())))
    return {key: np.full(count, value, object) for key, value in LABEL.items()} | columns
