"""The table that compares learners, as text that the terminal, the page and LaTeX all set."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sim.analysis.remarks import on_lapses, on_tuning
from sim.analysis.statistics import LAPSES, lead_of
from sim.analysis.view import ResultsView
from sim.core.wording import NO_OPERATOR, TextTable, null_text, number, percent, with_margin
from sim.metrics.columns import CAVEATS, title_of
from sim.scenario.sweep import describe


def label_text(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)


def lapse_in(row: Mapping[Any, Any]) -> str:
    """Why a row of means lacks some of its runs, if it does."""
    return next((status for status in LAPSES if row.get(status)), "")


def point_title(labels: Mapping[str, Any]) -> str:
    names = short_names(list(labels))
    return ", ".join(
        NO_OPERATOR
        if (key, value) == ("operator", None)
        else describe({names[key]: null_text(key) if value is None else value})
        for key, value in labels.items()
    )


def sole_operator(results: ResultsView) -> str:
    """The label of the operator that every run had, if there is one. Otherwise the swept keys tell."""
    labels = results.summary["operated_by"].unique() if "operated_by" in results.summary else []
    return label_text(labels[0]) if len(labels) == 1 else ""


def caveats_in(table: pd.DataFrame) -> tuple[list[str], str]:
    """The caveats whose shares a table of means has, and the sentences that its caption needs."""
    names = [name for name in CAVEATS if f"{name}_share" in table]
    return names, "".join(f" {name.capitalize()} rounds {CAVEATS[name]}." for name in names)


def replications_in(means: pd.DataFrame) -> str:
    means = means[means["replications"] > 0]
    if means.empty:
        return "No run has finished."
    fewest, most = means["replications"].min(), means["replications"].max()
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    if most == 1:
        return "One replication, so there are no intervals."
    return f"Means of {count} replications, with 95% intervals."


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """Each swept key by as few of its last words as tell it from the others."""
    words = {key: key.removesuffix(".kind").replace("_", " ").split(".") for key in keys}

    def shortest(key: str) -> str:
        own, others = words[key], [each for other, each in words.items() if other != key]
        ends = (own[-count:] for count in range(1, len(own) + 1) if not own[-count].isdecimal())
        return " ".join(
            next((end for end in ends if all(each[-len(end) :] != end for each in others)), [key])
        )

    return {key: shortest(key) for key in keys}


def comparison(results: ResultsView, brief: bool = False, sign: str = "±") -> TextTable:
    """`brief` keeps to the columns that fit a terminal."""
    lead = lead_of(results.summary)
    others = ["regret", "suboptimality", "hit_rate", "angle"] if lead == "shortfall" else ["mistakes"]
    if not results.summary["suboptimality"].any():  # Then regret is the shortfall.
        others = [column for column in others if column not in ("regret", "suboptimality")]
    tuned = ["tuned"] * ("tuned" in results.table(lead))
    if brief and (results.swept or tuned):
        others = [] if results.swept and tuned else others[:1]
    elif brief:
        others = [column for column in others if column != "suboptimality"]
    others = [column for column in others if results.summary[column].notna().any()]
    keys = [*results.swept, "learner"]
    table = results.table(lead, *others)
    differences = results.differences(lead)
    gaps = {
        tuple(label_text(row[key]) for key in keys): with_margin(
            row["difference"], row["difference_ci"], sign
        )
        for row in differences.dropna(subset="difference").to_dict("records")
    }
    fewest, most = (table["replications"].min(), table["replications"].max()) if len(table) else (0, 0)
    always_set = {key for key in results.swept if all(key in point for point in results.tables.labels)}
    rows, (caveats, warning) = [], caveats_in(table)
    for row in table.to_dict("records"):
        labels = [label_text(row[key]) for key in keys]
        shown = [text or null_text(key) * (key in always_set) for key, text in zip(keys, labels, strict=True)]
        rest = [
            number(row[key]) if brief else with_margin(row[key], row[f"{key}_ci"], sign) for key in others
        ]
        first = with_margin(row[lead], row[f"{lead}_ci"], sign)
        gap = gaps.get(tuple(labels), "best" if first else "")
        count = [str(row["replications"])] * int(fewest < most)
        shares = [percent(row[f"{name}_share"]) if row["replications"] else "" for name in caveats]
        shown += [label_text(row[key]) for key in tuned]
        rows.append([*shown, first or lapse_in(row), *shares, gap, *rest, *count])
    headings = [
        *(results.swept if brief and not tuned else short_names(results.swept).values()),
        "learner",
        *tuned,
        title_of(lead),
        *caveats,
        "minus the best",
        *map(title_of, others),
        *["runs"] * int(fewest < most),
    ]
    caption = replications_in(table) + " Differences are paired." * bool(most > 1)
    caption += " Values were tuned on other seeds." * len(tuned)
    if operator := sole_operator(results):
        caption += f" Operator: {operator}."
    remarks = on_lapses(results.summary, results.swept, with_causes=False) + on_tuning(results.study)
    return TextTable(headings, rows, len(keys + tuned), " ".join([caption + warning, *remarks]))
