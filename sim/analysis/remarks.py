"""What must stand with a study's figures wherever they go: runs that they lack, and doubts about tuning."""

lazy from pandas import DataFrame

from sim.analysis.statistics import LAPSES, lapses
from sim.core.wording import counted
lazy from sim.analysis.folder import Manifest

_VERBS = {"failed": "failed", "interrupted": "was interrupted"}


def lapses_in_words(summary: DataFrame, swept: list[str]) -> dict[str, str]:
    """For each learner that did not finish every run, such as `failed in 2 of 5 runs`."""
    counts = lapses(summary, swept).groupby("learner", sort=False)[["runs", *LAPSES]].sum()
    said = {
        name: " and ".join(
            _VERBS[status] + f" in {row[status]:,} of {counted(row['runs'], 'run')}" * (row["runs"] > 1)
            for status in LAPSES
            if row[status]
        )
        for name, row in counts.to_dict("index").items()
    }
    return {name: text for name, text in said.items() if text}


def on_lapses(summary: DataFrame, swept: list[str], with_causes: bool = True) -> list[str]:
    causes = summary.dropna(subset="error").groupby("learner")["error"].first() if with_causes else {}
    sentences = [
        f"{name} {text}" + (f": {causes[name].rstrip('.')}." if name in causes else ".")
        for name, text in lapses_in_words(summary, swept).items()
    ]
    return sentences + ["Means are of the runs that a learner finished."] * bool(sentences)


def on_tuning(study: Manifest) -> list[str]:
    return list(dict.fromkeys(note for point in study["points"] for note in point.get("tuning_notes", ())))
