"""The steps of the stress test, and what its results show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.comparison import caveats_in, label_text
from sim.analysis.remarks import on_lapses, on_tuning
from sim.analysis.statistics import by_replication
from sim.analysis.view import ResultsView
from sim.core.wording import TextTable, number, percent, with_margin
from sim.metrics.columns import CAVEATS, ranked
from sim.metrics.intervals import margin
from sim.scenario.sweep import describe, label_of

# Each behaviour's key, and its levels. Those of `corrupted` are shares of the busiest agent's rounds.
LADDERS: dict[str, tuple[str, Sequence[float]]] = {
    "perturbed": ("level", (0.03, 0.1, 0.3, 1)),
    "logit": ("level", (0.03, 0.1, 0.3, 1)),
    "random": ("probability", (0.01, 0.03, 0.1, 0.3)),
    "runner_up": ("probability", (0.03, 0.1, 0.3, 0.6)),
    "satisficing": ("tolerance", (0.03, 0.1, 0.3, 0.6)),
    "corrupted": ("rounds", (0.01, 0.03, 0.1, 0.3)),
}
RULE = (
    "A learner breaks at the lowest level at which its shortfall is both more than twice what it is under "
    "an optimal agent, and more than half of the agent's own suboptimality."
)


def sets_behaviour(key: str) -> bool:
    return key.split(".")[::2][:2] == ["agents", "behaviour"]


def stress_tests(results: ResultsView) -> list[Stress]:
    """One for each point of the scenario's own sweep. None unless the results are those of a stress test."""
    cases: dict[str, list[int]] = {}
    for index, point in enumerate(results.study["points"] if results.study.get("stress") else ()):
        case = describe({key: label for key, label in point["labels"].items() if not sets_behaviour(key)})
        cases.setdefault(case, []).append(index)
    tests = (Stress(results.at(*points), case) for case, points in cases.items())
    return [test for test in tests if (test.table["behaviour"] != "optimal").any()]


def rows_with_verdicts(results: ResultsView) -> list[dict[str, Any]]:
    """The summary's rows, each with its test's verdict, and what that found of its learner and setting."""
    keys, found = [*results.swept, "learner"], {}
    for test in stress_tests(results):
        verdict = " ".join(test.verdict())
        for row in test.table.to_dict("records"):
            judged = {"verdict": verdict, "beats_agent": row["beats_agent"], "broken": row["broken"]}
            found[tuple(label_text(row[key]) for key in keys)] = judged
    nothing = dict.fromkeys(("verdict", "beats_agent", "broken"))
    return [
        row | found.get(tuple(label_text(row[key]) for key in keys), nothing) for row in results.tables.rows()
    ]


@dataclass
class Stress:
    results: ResultsView
    case: str  # The point of the scenario's own sweep, if it has one.

    def _with_levels(self, table: pd.DataFrame) -> pd.DataFrame:
        key, steps = "agents.0.behaviour", {}
        for point in self.results.study["points"]:
            given = point["values"][key]
            steps[label_of(given)] = (given, 0) if isinstance(given, str) else tuple(given.values())
        return table.assign(
            behaviour=[steps[label][0] for label in table[key]],
            level=[steps[label][1] for label in table[key]],
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """Means and intervals for each behaviour, level and learner, with `beats_agent` and `broken`."""
        table = self._with_levels(self.results.table("shortfall", "regret", "suboptimality", "bound"))
        table = table[table["replications"] > 0]
        rank = table["behaviour"].map(["optimal", *LADDERS].index)
        table = table.assign(rank=rank).sort_values(["rank", "level"], kind="stable").drop(columns="rank")
        calm = table[table["behaviour"] == "optimal"].set_index("learner")["shortfall"]
        limit = np.maximum(2 * table["learner"].map(calm), table["suboptimality"] / 2)
        sure = table["regret"].abs() > table["regret_ci"].fillna(0)
        beats = np.where(sure, np.where(table["regret"] < 0, "yes", "no"), "unclear")
        return table.assign(
            broken=table["shortfall"] > limit, beats_agent=np.where(table["suboptimality"] > 0, beats, "no")
        )

    def extremes(self) -> ResultsView:
        """The optimal agent, and the top level of each behaviour."""
        key = "agents.0.behaviour"
        top = set(self.table.drop_duplicates("behaviour", keep="last")[key])
        points = self.results.study["points"]
        return self.results.at(*(at for at, point in enumerate(points) if point["labels"][key] in top))

    @property
    def learners(self) -> list[str]:
        return list(self.results.summary["learner"].unique())

    @property
    def behaviours(self) -> list[str]:
        return [kind for kind in self.table["behaviour"].unique() if kind != "optimal"]

    def details(self, sign: str = "±") -> TextTable:
        caveats, warning = caveats_in(self.table)
        rows = [
            [
                *(_step(row), number(row.suboptimality), row.learner),
                *(with_margin(row.shortfall, row.shortfall_ci, sign), number(row.regret)),
                *(number(row.bound), row.beats_agent + ", broken" * row.broken),
                *(percent(getattr(row, f"{name}_share")) for name in caveats),
            ]
            for row in self.table.itertuples()
        ]
        headings = ["behaviour", "gap", "learner", "shortfall", "regret", "bound", "beats agent"]
        caption = (
            "The gap is the agent's measured suboptimality. A learner beats the agent when the whole 95% "
            "interval of its regret is below zero. A bound is on regret, and is empty where it is not proven."
        )
        remarks = on_lapses(self.results.summary, self.results.swept, with_causes=False)
        remarks += on_tuning(self.results.study)
        return TextTable(headings + caveats, rows, 3, " ".join([caption + warning, *remarks]))

    def breaking_points(self) -> TextTable:
        first = self.table[self.table["broken"]].groupby(["learner", "behaviour"])["level"].min()
        ran = set(zip(self.table["learner"], self.table["behaviour"], strict=True))
        ran = {(name, kind) for name, kind in ran if (name, "optimal") in ran}
        rows = [
            [name]
            + [
                f"{first[name, kind]:g}" if (name, kind) in first.index else "holds" * ((name, kind) in ran)
                for kind in self.behaviours
            ]
            for name in self.learners
        ]
        return TextTable(["learner", *self.behaviours], rows, 1, RULE)

    def verdict(self) -> list[str]:
        """Learners rank by the geometric mean, over all settings, of their shortfall."""
        runs = self._with_levels(by_replication(self.results.summary, self.results.swept, ["shortfall"]))
        runs = runs.pivot(index=["behaviour", "level", "replication"], columns="learner", values="shortfall")
        failed = [name for name in self.learners if name not in runs or runs[name].isna().any()]
        runs = runs.drop(columns=failed, errors="ignore")
        notes = [f"Left out, since some of their runs did not finish: {', '.join(failed)}."] * bool(failed)
        asked = sum(point["replications"] for point in self.results.study["points"])
        if len(runs) < asked:
            notes.append(f"This is provisional: only {len(runs):,} of {asked:,} runs have finished.")
        for name in caveats_in(self.table)[0]:
            notes.append(f"Up to {percent(self.table[f'{name}_share'].max())} of rounds {CAVEATS[name]}.")
        if runs.shape[1] < 2:
            return [*(f"Only {name} ran, so there is no other to compare." for name in runs), *notes]
        if not runs.to_numpy().any():
            return ["No learner fell short in any setting, so any will do.", *notes]
        floor = 1e-3 * runs[runs > 0].stack().median()  # Keeps a shortfall of zero from deciding everything.
        scores = np.log(runs + floor).groupby("replication").mean()
        best, second = ranked(scores.mean().to_dict(), "shortfall")[:2]
        lead = scores[second] - scores[best]
        means = runs.groupby(["behaviour", "level"]).mean()
        wins = int((means[best] <= means.min(axis=1)).sum())
        lines = [
            f"Use {best}. It has the lowest shortfall in {wins} of {len(means)} settings. "
            f"That of {second}, the next best, is typically {np.exp(lead.mean()):.2f} times as large."
        ]
        if not lead.mean() > margin(lead.std(), len(lead)):
            lines.append("That lead is within the sampling error: add replications to be sure of it.")
        own = self.table[(self.table["learner"] == best) & (self.table["behaviour"] != "optimal")]
        breaks = [_step(row) for row in own[own["broken"]].drop_duplicates("behaviour").itertuples()]
        lines.append(
            f"It beats the agent in {own['beats_agent'].eq('yes').sum()} of {len(own)} suboptimal settings"
            + (f", and breaks at {', '.join(breaks)}." if breaks else ", and never breaks.")
        )
        if ("optimal", 0) in means.index and (calm := means.loc["optimal", 0]).min() < calm[best]:
            lines.append(
                f"With an optimal agent, {calm.idxmin()} had the lower shortfall: "
                f"{number(calm.min())} against {number(calm[best])}."
            )
        return lines + notes


def _step(row: Any) -> str:
    return row.behaviour if row.behaviour == "optimal" else f"{row.behaviour} {row.level:g}"
