"""Means, 95% intervals and paired differences.

The unit is the replication. Agents that share a world are not independent, so they are averaged first.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.core.errors import InputError, did_you_mean
from sim.metrics.columns import CAVEATS, column_called, headline, hit_rate, ranked
from sim.metrics.intervals import margin

_USUAL = ("shortfall", "regret", "suboptimality", "hit_rate", "angle")
LAPSES = ("failed", "interrupted")  # The statuses of runs that enter no statistics.


def lead_of(summary: pd.DataFrame) -> str:
    return headline(lambda column: summary[column].notna().any())


def is_sound(summary: pd.DataFrame) -> pd.Series:
    """The rows that enter statistics: those of a finished run, or of a simulation that is being stepped."""
    return summary["status"].isin(["done", "running"])


def lapses(summary: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """For each sweep point and learner: its `runs`, and how many of them had each lapse."""
    keys = [*swept, "learner"]
    rows = summary[[*keys, "replication"]].assign(**{each: summary["status"] == each for each in LAPSES})
    runs = grouped(rows, [*keys, "replication"])[list(LAPSES)].any().reset_index()
    runs = runs.assign(runs=1, interrupted=runs["interrupted"] & ~runs["failed"])
    return grouped(runs, keys)[["runs", *LAPSES]].sum().reset_index()


def _with_lapses(table: pd.DataFrame, summary: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """Count each lapse that arose at all. A learner that finished no run gets a row with no figures."""
    if is_sound(summary).all():
        return table
    keys, counts = [*swept, "learner"], lapses(summary, swept)
    found = [each for each in LAPSES if counts[each].any()]
    whole = counts.merge(table, "left", keys)
    whole = whole[whole["replications"].notna() | (whole[found].sum(axis=1) == whole["runs"])]
    whole = whole.fillna({"replications": 0}).astype({"replications": int}).reset_index(drop=True)
    after = list(table).index("replications") + 1
    return whole[[*table.columns[:after], *found, *table.columns[after:]]]


def _with_caveats(table: pd.DataFrame, summary: pd.DataFrame, swept: Sequence[str]) -> pd.DataFrame:
    """Add each row's share of rounds under each caveat that arose at all."""
    keys, rows = [*swept, "learner"], summary[is_sound(summary)]
    found = [name for name in CAVEATS if name in rows and rows[name].any()]
    if not found or table.empty:
        return table
    sums = grouped(rows, keys)[["rounds", *found]].sum().astype(float)
    return table.merge(
        sums[found].div(sums["rounds"], axis=0).add_suffix("_share").reset_index(), "left", keys
    )


def grouped(table: pd.DataFrame, keys: Sequence[str]) -> pd.api.typing.DataFrameGroupBy:
    return table.groupby(list(keys), sort=False, dropna=False)


def require_numbers(table: pd.DataFrame, columns: Sequence[str]) -> None:
    numeric = list(table.select_dtypes("number"))
    for column in set(columns) - set(numeric):
        raise InputError(f"there is no column of numbers called '{column}'. {did_you_mean(column, numeric)}")


def by_replication(summary: pd.DataFrame, swept: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """Each learner's mean over the agents, in the replications that it finished for all of them."""
    require_numbers(summary, columns)
    keys = [*swept, "replication", "learner"]
    table = summary[keys].assign(**summary[list(columns)].astype(float), done=is_sound(summary))
    groups = grouped(table, keys)
    averaged = groups.mean()
    if "bound" in columns:  # It says nothing of a mean unless every term has one.
        averaged["bound"] = averaged["bound"].where(groups["bound"].count() == groups.size())
    averaged = averaged.reset_index()
    return averaged[averaged["done"] == 1].drop(columns="done")


def intervals(table: pd.DataFrame, keys: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """For each group: its size, and each column's mean and `_ci`, half the width of its interval."""
    groups = grouped(table, keys)
    found = {"replications": groups.size()}
    for column in columns:
        values = groups[column]
        found[column], found[f"{column}_ci"] = values.mean(), margin(values.std(), values.count())
    if "bound" in columns:
        found["bound"] = found["bound"].where(groups["bound"].count() == found["replications"])
    return pd.DataFrame(found).reset_index()


def means(summary: pd.DataFrame, swept: Sequence[str], columns: Sequence[str] = ()) -> pd.DataFrame:
    columns = columns or [column for column in _USUAL if summary[column].notna().any()]
    table = intervals(by_replication(summary, swept, columns), [*swept, "learner"], columns)
    table = _with_lapses(table, summary, swept)
    if "tuned" in summary and summary["tuned"].notna().any():
        keys = [*swept, "learner"]
        chosen = table[keys].merge(summary[[*keys, "tuned"]].drop_duplicates(keys), "left", keys)
        table.insert(len(keys), "tuned", chosen["tuned"])
    return _with_caveats(table, summary, swept)


def paired_differences(
    summary: pd.DataFrame, swept: Sequence[str], column: str, baseline: str | None = None
) -> pd.DataFrame:
    """Learners see the same rounds, so a difference is far surer than the two means that it compares."""
    learners = summary["learner"].unique()
    if baseline is not None and baseline not in learners:
        raise InputError(f"there is no learner '{baseline}'. {did_you_mean(baseline, learners)}")
    table = by_replication(summary, swept, [column]).dropna(subset=column)
    table["point"] = grouped(table, swept).ngroup() if swept else 0
    if baseline is None:
        best = {
            point: ranked(grouped(rows, ["learner"])[column].mean().to_dict(), column)[0]
            for point, rows in table.groupby("point")
        }
        table["baseline"] = table["point"].map(best)
    else:
        table["baseline"] = baseline
    is_baseline = table["learner"].astype(object) == table["baseline"].astype(object)
    reference = table.loc[is_baseline, ["point", "replication", column]].rename(columns={column: "reference"})
    pairs = table[~is_baseline].merge(reference, on=["point", "replication"])
    pairs["difference"] = pairs[column] - pairs["reference"]
    gaps = intervals(pairs, [*swept, "learner", "baseline"], ["difference"])
    return _with_caveats(_with_lapses(gaps, summary, swept), summary, swept)


def _at_common_points(curves: pd.DataFrame, column: str, x: str) -> pd.DataFrame:
    """Every run at the rounds or times of the longest. One that ended sooner stays at its last value."""
    keys = ["replication", "agent", "learner"]
    runs = grouped(curves, keys)
    ends = runs[x].max()
    if ends.empty or (x == "round" and ends.nunique() == 1):
        return curves
    points = runs.get_group(ends.idxmax())[x].unique()
    own, values = curves[x].to_numpy(), curves[column].to_numpy(float)
    at_first = 0 if column_called(column).summed or column == "mistakes" else np.nan
    read = [np.interp(points, own[rows], values[rows], left=at_first) for rows in runs.indices.values()]
    labels = pd.DataFrame(list(runs.indices), columns=keys)
    return (
        labels.loc[labels.index.repeat(len(points))]
        .assign(**{x: np.tile(points, len(labels)), column: np.concatenate(read)})
        .reset_index(drop=True)
    )


def _with_hit_rates(curves: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Release 0.1 stored only the last. It tells how many rounds were forced, and those are spread evenly."""
    keys = ["replication", "agent", "learner"]
    contested = summary["mistakes"].astype(float) / (1 - summary["hit_rate"])
    shares = summary[keys].assign(share=(contested / summary["rounds"].astype(float)).fillna(1))
    curves = curves.merge(shares, on=keys)
    rates = hit_rate(curves["mistakes"].to_numpy(), (curves["round"] * curves["share"]).to_numpy())
    return curves.assign(hit_rate=rates.clip(0))


def curve_bands(curves: pd.DataFrame, summary: pd.DataFrame, column: str, x: str = "round") -> pd.DataFrame:
    """One sweep point's mean curve for each learner, with its interval."""
    finished = grouped(summary.assign(done=is_sound(summary)), ["replication", "learner"])["done"].all()
    curves = curves.merge(finished[finished].reset_index()[["replication", "learner"]])
    if column == "hit_rate" and column not in curves:
        curves = _with_hit_rates(curves, summary)
    require_numbers(curves, [column])
    curves = _at_common_points(curves, column, x)
    # A mean over whichever runs happen to have a value would jump as they drop out.
    runs = curves.drop_duplicates(["replication", "agent", "learner"]).groupby("learner").size()
    present = grouped(curves, ["learner", x])[column].transform("count")
    curves = curves[present == curves["learner"].map(runs)]
    averaged = grouped(curves, ["learner", x, "replication"])[column].mean().reset_index()
    return intervals(averaged, ["learner", x], [column])
