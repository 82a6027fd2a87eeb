"""What the runs came to, and what happened in them, as tables of text."""

import pandas as pd

from sim.analysis.comparison import label_text, short_names, sole_operator
from sim.analysis.statistics import is_sound
from sim.analysis.tables import RUN_COLUMNS
from sim.analysis.view import ResultsView
from sim.core.wording import NO_OPERATOR, TextTable, number, with_margin
from sim.metrics.columns import title_of
from sim.metrics.intervals import margin

_AIMS = ("profit", "travel_time")
_IN_ITS_LABEL = ("operator", "operator.kind", "operator.uses")


def outcome_names(results: ResultsView) -> list[str]:
    """Those that a finished run has. An operator's aim comes first."""
    table = results.outcomes[is_sound(results.outcomes)]
    names = [
        name for name in table if name not in (*results.swept, *RUN_COLUMNS) and table[name].notna().any()
    ]
    return sorted(names, key=lambda name: name not in _AIMS)


def point_labels(results: ResultsView) -> pd.DataFrame:
    """A row of text for each sweep point. Its operator's label stands for the keys that only repeat that."""
    swept = pd.DataFrame(results.tables.points, range(len(results.study["points"]))).map(label_text)
    operators = [sole_operator(results.at(point)) or NO_OPERATOR for point in swept.index]
    if set(operators) == {NO_OPERATOR}:
        return swept
    brief = swept.drop(columns=list(_IN_ITS_LABEL), errors="ignore").assign(operator=operators)
    return swept.assign(**{"operated by": operators}) if brief.duplicated().any() else brief


def by_point(results: ResultsView) -> list[pd.DataFrame]:
    """Each point's outcomes in its finished runs, by replication."""
    tables = (results.at(point).outcomes for point in range(len(results.study["points"])))
    return [table[is_sound(table)].set_index("replication") for table in tables]


def mean_and_margin(values: pd.Series) -> tuple[float, float]:
    return values.mean(), margin(values.std(), values.count())


def outcome_sheet(results: ResultsView, sign: str = "±") -> TextTable | None:
    """With one point that has no operator, the others' first outcome is also set against that."""
    if not (names := outcome_names(results)):
        return None
    labels, runs = point_labels(results), by_point(results)
    idle = [table for table in runs if len(table) and table["operated_by"].isna().all()]
    gains = len(idle) == 1 < len(runs)
    rows = []
    for row, table in zip(labels.to_numpy().tolist(), runs, strict=True):
        if table.empty:
            continue
        cells = [with_margin(*mean_and_margin(table[name]), sign) for name in names]
        if gains:
            gain = mean_and_margin(table[names[0]] - idle[0][names[0]])
            cells.insert(1, "" if table is idle[0] else with_margin(*gain, sign))
        rows.append(row + cells)
    headings = [title_of(names[0]), *["minus no operator"] * gains, *map(title_of, names[1:])]
    caption = "What the world came to"
    caption += ": means with 95% intervals." if max(map(len, runs)) > 1 else "."
    keys = short_names(list(labels)).values()
    return TextTable([*keys, *headings], rows, len(keys), caption + " Differences are paired." * gains)


def first_run(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["replication"] == table["replication"].min()]


def event_sheet(results: ResultsView, most: int) -> TextTable | None:
    """Of one sweep point."""
    events = first_run(results.events)
    if events.empty:
        return None
    rows = [
        [number(time, 4) if time % 1 else f"{time:,.0f}", text]
        for time, text in events[["time", "text"]][:most].to_numpy()
    ]
    part = f"The first {most:,} events" if len(events) > most else "The events"
    return TextTable(
        ["time", "what happened"], rows, 2, f"{part} of one run. results.events has every run's."
    )
