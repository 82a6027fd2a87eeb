"""Learning from a log, and what it says in the user's names and units."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.analysis.results import Results
from sim.core.errors import RunError
from sim.core.wording import counted, number, printable
from sim.data.logs.keys import listed
from sim.scenario.document import Document

if TYPE_CHECKING:
    from pandas import DataFrame

ORDER = "world.shuffle"
MOST_ROWS = 60
MOST_NAMES = 8


class Section(NamedTuple):
    title: str
    sentences: list[str]
    table: "DataFrame | None"  # Of text, ready to show.


def document_for(data: "str | Path | DataFrame", keys: dict[str, Any], **scenario: Any) -> Document:
    """The scenario that a fit is short for. Keys that are None are left out."""
    is_file = isinstance(data, str | Path)
    world = {"kind": "log", "file" if is_file else "table": data}
    world |= {key: value for key, value in keys.items() if value is not None}
    if isinstance(world.get("network"), str | Path) and "features" in world:  # They are the links'.
        world["network"] = {"file": world["network"], "features": listed(world.pop("features"))}
    usual = {
        "name": f"fit-{Path(data).name.partition('.')[0]}" if isinstance(data, str | Path) else "fit",
        "learners": ["bayes", "corectron"],
    }
    given = {key: value for key, value in scenario.items() if value}
    return Document(usual | given | {"world": world}, source="")


def in_both_orders(document: Document) -> Document:
    """Add a shuffled replay, for the weights.

    An online learner ends up leaning to the last rows that it saw, and files are often sorted.
    """
    if document.values["world"].get("shuffle") or document.values.keys() & {"sweep", "events", "until"}:
        return document
    return replace(document, values=document.values | {"sweep": {ORDER: [False, True]}})


def fit(
    data: "str | Path | DataFrame",
    *,
    learners: list[Any] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    **keys: Any,
) -> "Fit":
    """Learn from a file or a DataFrame. `keys` are those of the `log` world, such as `chosen`."""
    from sim.study.run import conduct, executor_for
    from sim.study.study import Study

    document = in_both_orders(document_for(data, keys, learners=learners, seed=seed))
    results = conduct(Study(document), executor_for(1), out)
    if not (results.summary["status"] == "done").any():
        raise RunError(results.summary["error"].iloc[0])
    return Fit(results)


class Fit:
    """The results of replaying a log.

    It tells of the first run that finished; but its weights are those of the first shuffled one, if any.
    """

    def __init__(self, results: Results) -> None:
        self.results = results

    def _of_first_run(self, table: "DataFrame", shuffled: bool = False) -> "DataFrame":
        labels, summary = [*self.results.swept, "replication"], self.results.summary
        runs = summary.loc[summary["status"] == "done", labels]
        if shuffled and ORDER in runs:
            runs = runs.sort_values(ORDER, ascending=False, kind="stable")
        return table.merge(runs.head(1), on=labels) if len(runs) else table.head(0)

    @cached_property
    def _estimates(self) -> "DataFrame":
        return self._of_first_run(self.results.estimates, shuffled=True)

    @cached_property
    def summary(self) -> "DataFrame":
        """A row for each learner."""
        return self.results.summary.loc[self.positions].set_index("learner")

    @cached_property
    def positions(self) -> list[int]:
        """Those of its rows in the results' summary."""
        rows = self._of_first_run(self.results.summary.reset_index())
        return rows.loc[rows["status"] == "done", "index"].tolist()

    @property
    def hit_rate(self) -> dict[str, float]:
        """The share of choices that each learner predicted before it saw them."""
        return self.summary["hit_rate"].to_dict()

    @cached_property
    def learner(self) -> str:
        """The one whose weights are shown: the first that gives intervals, or else the first."""
        sure = self._estimates.dropna(subset="lower")["learner"]
        return [*sure, *self._estimates["learner"]][0]

    @cached_property
    def weights(self) -> "DataFrame":
        """By name: `weight`, `lower`, `upper` and `identifiable`; with `relative_to`, also the `ratio`."""
        return self.weights_of(self.learner)

    def weights_of(self, learner: str) -> "DataFrame":
        estimates = self._estimates
        table = estimates[estimates["learner"] == learner].set_index("coordinate").rename_axis("name")
        ratios = list(table.filter(like="ratio"))
        table = table[["estimate", "lower", "upper", *ratios, "identifiable"]].copy()
        if ratios:  # A ratio means nothing if either of its weights is arbitrary.
            base = table.index.str.casefold() == str(self._keys.get("relative_to")).casefold()
            table.loc[~(table["identifiable"] & table["identifiable"][base].all()), ratios] = float("nan")
        return table.rename(columns={"estimate": "weight"})

    @property
    def unidentified(self) -> list[str]:
        """The weights that could change, alone or together, without changing any choice."""
        return self.weights.index[~self.weights["identifiable"]].tolist()

    @property
    def contradicted_at(self) -> int | None:
        """The first choice that no objective explains together with those before it, if one was found."""
        found = self.summary["cone_empty_round"].dropna()
        return int(found.iloc[0]) if len(found) else None

    @property
    def _keys(self) -> dict[str, Any]:
        return self.results.study["scenario"]["world"]

    def sections(self) -> list[Section]:
        if self.summary.empty:
            return []
        return [self._on_weights(), self._on_prediction(), self._on_the_data()]

    def _on_weights(self) -> Section:
        import pandas as pd

        weights, base = self.weights, self._keys.get("relative_to")
        shown = weights.sort_values("identifiable", ascending=False, kind="stable")[:MOST_ROWS]
        columns = {"name": shown.index, "weight": map(number, shown["weight"])}
        if has_intervals := shown["lower"].notna().any():
            columns["95% interval"] = map(_interval, shown["lower"], shown["upper"])
        if "ratio" in shown:
            columns[f"ratio to {base}"] = map(number, shown["ratio"])
            if has_intervals:
                columns["its 95% interval"] = map(_interval, shown["ratio_lower"], shown["ratio_upper"])
        table = pd.DataFrame({heading: list(cells) for heading, cells in columns.items()})
        table.loc[~shown["identifiable"].to_numpy(), "name"] += " *"
        what = "costs" if self._keys.get("network") else "utilities"
        whose = " They are the population's." if self._keys.get("person") and has_intervals else ""
        is_shuffled = self._estimates[ORDER].all() if ORDER in self._estimates else self._keys["shuffle"]
        sentences = [
            f"These are {what} per unit, from {self.learner}{' in a shuffled replay' if is_shuffled else ''}."
            f"{whose} Choices reveal only their direction, so they are scaled to length one."
        ]
        if not is_shuffled:
            sentences.append("They lean to the end of the log. For those of the whole, set `shuffle: true`.")
        if "ratio" not in shown:
            sentences.append("For ratios, such as a value of time, name a weight in --relative-to.")
        elif has_intervals and shown["ratio"].notna().any() and shown["ratio_lower"].isna().all():
            sentences.append(f"The weight of {base} may be zero, so the ratios have no bounds.")
        if len(weights) > MOST_ROWS:
            sentences.append(
                f"estimates.parquet has the other {counted(len(weights) - MOST_ROWS, 'weight')}."
            )
        if set(self.results.swept) - {ORDER} or self.results.summary["replication"].any():
            sentences.append("All this tells of the study's first run.")
        return Section("Weights", sentences, table)

    def _on_prediction(self) -> Section:
        import pandas as pd

        rates = ["" if pd.isna(rate) else f"{rate:.1%}" for rate in self.summary["hit_rate"]]
        misses = [f"{count:,}" for count in self.summary["mistakes"]]
        table = pd.DataFrame({"learner": self.summary.index, "hit rate": rates, "misses": misses})
        choices = counted(self.summary["rounds"].iloc[0], "choice")
        order = "a shuffled" if self._keys["shuffle"] else "the log's"
        sentences = [
            f"Each of {choices} was predicted before it was seen, in {order} order. "
            "Any with one option is not counted."
        ]
        return Section("Prediction", sentences, table)

    def _on_the_data(self) -> Section:
        first = self.summary.iloc[0]
        if self.contradicted_at:
            verdict = (
                f"No one objective explains every choice: choice {self.contradicted_at:,} "
                "is the first that contradicts those before it, unless options were exactly tied."
            )
        elif number(first["log10_cone_volume"]):
            verdict = "One objective can explain every choice: no contradiction was found."
        else:
            verdict = (
                "Whether one objective explains every choice was not checked; set monitor.cone for that."
            )
        if names := self.unidentified:
            more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
            identified = (
                f"* The data cannot identify {', '.join(names[:MOST_NAMES])}{more}: the options never "
                f"differ along {counted(first['hidden_directions'], 'direction')} among these."
            )
        else:
            identified = "No weight was found that the data cannot identify, other than their common scale."
        skipped = [note for note in self.results.study["notes"] if note.startswith("Skipped")]
        return Section("The data", [verdict, identified, *skipped], None)

    def __repr__(self) -> str:
        parts = []
        for title, sentences, table in self.sections():
            rows = [] if table is None else [table.map(printable).to_string(index=False)]
            parts.append("\n".join([title, *rows, *map(printable, sentences)]))
        return "\n\n".join(parts)


def _interval(lower: float, upper: float) -> str:
    return f"{number(lower)} to {number(upper)}" if number(lower) else ""
