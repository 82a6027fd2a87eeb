"""What a study found, in a few sentences."""

from collections import Counter
from typing import Any

from sim.analysis.comparison import label_text
from sim.analysis.outcomes import outcome_sheet
from sim.analysis.statistics import lead_of
from sim.analysis.view import ResultsView
from sim.core.wording import counted, with_margin
from sim.metrics.columns import column_called, ranked, title_of

MOST_OUTCOMES = 4


def finding(results: ResultsView) -> list[str]:
    column = lead_of(results.summary)
    if results.table(column)[column].isna().all():
        return []
    of_learners = _over_settings if len(results.study["points"]) > 1 else _at_one_setting
    return [*_of_operators(results), *of_learners(results, column)]


def _of_operators(results: ResultsView) -> list[str]:
    """Where there is an operator, its aim matters most."""
    sheet = outcome_sheet(results) if results.outcomes["operated_by"].notna().any() else None
    if not sheet or len(sheet.rows) > MOST_OUTCOMES:
        return []
    aim, sentences = sheet.text_columns, []
    has_gains = "minus no operator" in sheet.headings
    for row in filter(lambda row: row[aim], sheet.rows):
        keys = zip(sheet.headings[:aim], row, strict=False)
        setting = ", ".join(text if key == "operator" else f"{key} {text}" for key, text in keys)
        gain = f", a change of {row[aim + 1]} from no operator" if has_gains and row[aim + 1] else ""
        sentences.append(f"With {setting}, the {sheet.headings[aim]} is {row[aim]}{gain}.")
    return sentences


def _best(column: str) -> str:
    return f"the {'highest' if column_called(column).better == 'higher' else 'lowest'} {title_of(column)}"


def _at_one_setting(results: ResultsView, column: str) -> list[str]:
    means = results.table(column).set_index("learner")
    order = ranked(means[column].to_dict(), column)
    scores = {name: with_margin(*means.loc[name, [column, f"{column}_ci"]]) for name in order}
    if len(order) == 1:
        return [f"The {title_of(column)} of {order[0]} is {scores[order[0]]}."]
    best, second = order[:2]
    if means[column][best] == means[column][second]:
        return [f"{best} and {second} share {_best(column)}, {scores[best]}."]
    sentences = [
        f"{best} has {_best(column)}, {scores[best]}. The next best is {second}, with {scores[second]}."
    ]
    for gap in (
        results.differences(column, best).dropna(subset="difference").query("learner == @second").itertuples()
    ):
        if gap.replications == 1:
            sentences.append("That is one replication: add more to be sure of it.")
        else:
            side = "beyond" if abs(gap.difference) > gap.difference_ci else "within"
            lead = with_margin(abs(gap.difference), gap.difference_ci)
            sentences.append(f"The lead on the same rounds, {lead}, is {side} the sampling error.")
    return sentences


def _over_settings(results: ResultsView, column: str) -> list[str]:
    settings: dict[tuple[str, ...], list[dict[Any, Any]]] = {}
    for gap in results.differences(column).dropna(subset="difference").to_dict("records"):
        settings.setdefault(tuple(label_text(gap[key]) for key in results.swept), []).append(gap)
    if not settings:
        means = results.table(column).dropna(subset=column).sort_values(column)
        low, high = (with_margin(*means[[column, f"{column}_ci"]].iloc[end]) for end in (0, -1))
        return [f"Over the settings, the {title_of(column)} runs from {low} to {high}."]
    wins, clear = Counter[str](), Counter[str]()
    for gaps in settings.values():
        best = gaps[0]["baseline"]
        wins[best] += all(gap["difference"] for gap in gaps)
        clear[best] += all(abs(gap["difference"]) > gap["difference_ci"] for gap in gaps)
    return [
        f"{name} has {_best(column)} in {count:,} of {counted(len(settings), 'setting')}. "
        f"Its lead is beyond the sampling error in {clear[name] or 'none'} of them."
        for name, count in (+wins).most_common(3)
    ] or [f"In every setting, learners tie for {_best(column)}."]
