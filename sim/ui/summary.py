"""What a finished study prints. Statistics need pandas, which must not delay the dashboard's first frame."""

import sys

from sim.analysis.results import Results
from sim.core.wording import TextTable, colours_of, counted, number
from sim.ui.terminal import plain, show, show_table
lazy from sim.analysis.comparison import comparison
lazy from sim.analysis.outcomes import outcome_sheet
lazy from sim.analysis.stress import stress_tests
lazy from sim.fitting.summary import Topic
lazy from sim.study.replay import replay_topics

MOST_ROWS = 120


def plus_minus() -> str:
    return "±" if (sys.stdout.encoding or "").lower().startswith("utf") else "+/-"


def show_sheet(sheet: TextTable, results: Results) -> None:
    """Learners get their colours, and a label that repeats the one above it is left out."""
    colours, at = colours_of(results.study["learners"]), max(sheet.text_columns - 1, 0)
    at = sheet.headings.index("learner") if "learner" in sheet.headings else at
    rows, above = [], None
    for row in sheet.rows[:MOST_ROWS]:
        labels = [""] * at if row[:at] == above else row[:at]
        rows.append([*labels, plain(row[at], colours.get(row[at], "")), *row[at + 1 :]])
        above = row[:at]
    if rows:
        show_table(sheet.headings, rows, sheet.text_columns)
    if len(sheet.rows) > MOST_ROWS:
        show(f"... and {len(sheet.rows) - MOST_ROWS:,} more rows, which the report has.")
    show(sheet.caption, "dim")


def show_topics(topics: list[Topic]) -> None:
    for title, sentences, table, _ in topics:
        show(title, "bold")
        if table is not None:
            show_table(table.headings, table.rows)
        for sentence in (*sentences, ""):
            show(sentence)


def show_summary(results: Results) -> None:
    if results.study["scenario"]["world"]["kind"] == "log" and len(results.tables.records) == 1:
        show_topics(replay_topics(results))
        return
    show_sheet(comparison(results, brief=True, sign=plus_minus()), results)
    if outcomes := outcome_sheet(results, plus_minus()):
        show("")
        show_sheet(outcomes, results)
    agents = results.summary[results.summary["status"] == "done"].drop_duplicates(["replication", "agent"])
    if idle := (agents["rounds"] == agents["unserved"]).sum():
        show(
            f"Nothing was measured for {counted(idle, 'agent')}, with no round or no feasible one.", "yellow"
        )
    if results.swept or agents.empty:
        return
    if (gap := agents["suboptimality"].mean()) > 0:
        show(f"The agent's own suboptimality is {number(gap)}. Negative regret beats the agent.")
    if len(emptied := agents["cone_empty_round"].dropna()):
        which = f"In {len(emptied):,} of {len(agents):,} histories the" if len(agents) > 1 else "The"
        when = f"{'about' if len(emptied) > 1 else 'in'} round {round(emptied.median()):,}"
        why = (
            "no one objective explains every choice"
            if gap > 0
            else "some choices were exact ties, or c* moved"
        )
        show(f"{which} cone became empty, {when}: {why}.")
    elif volume := number(agents["log10_cone_volume"].mean()):
        show(f"log10 of the cone's volume: {volume} ({agents['cone_kind'].iloc[0]}).")
    if hidden := agents["hidden_directions"].fillna(0).max():
        show(f"Directions that no choice could reveal: {hidden:,}. Angles leave them out.")


def show_stress(results: Results) -> None:
    for test in stress_tests(results):
        if test.case:
            show(test.case, "bold underline")
        show_sheet(test.details(plus_minus()), results)
        show("")
        show("The level at which each learner breaks", "bold")
        show_sheet(test.breaking_points(), results)
        show("")
        show("Verdict", "bold")
        for line in test.verdict():
            show(line)
