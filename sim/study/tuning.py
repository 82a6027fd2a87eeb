"""Choosing learners' keys in trial runs, on seeds that the study itself does not use."""

from collections.abc import Iterator
from itertools import product
from math import inf, isclose
from statistics import fmean
from time import perf_counter
from typing import Any

from sim.analysis.tables import Tables
from sim.core.streams import Streams
from sim.core.wording import counted
from sim.engine.record import Record
from sim.scenario.sweep import Point, describe
from sim.study.executors import Audience
from sim.study.glimpses import Glimpse
from sim.study.grids import Grid
from sim.study.outline import Outline
from sim.study.study import Run, Study, with_keys

TRIALS = 5  # Not the study's own replications, so that adding to those changes no choice.
NOTE_SECONDS = 10.0

Choice = dict[str, Any]


class Tuning:
    """The trials are a study of their own, in which every candidate is a learner on the same rounds."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.tuned_points = [index for index, grids in enumerate(study.grids) if grids]
        self.trials = Study(study.document, {"trials": True}, trial_points(study))

    def settled(self, trials: Tables) -> Study:
        """The study with each learner at its best candidate."""
        chosen: list[dict[str, Choice]] = [{} for _ in self.study.points]
        records: dict[int, list[Record]] = {}
        for trial, record in trials.records:
            records.setdefault(self.tuned_points[trial], []).append(record)
        notes: list[list[str]] = [[] for _ in self.study.points]
        for index, tried in records.items():
            shortfalls = _shortfalls_in(tried)
            for name, grid in self.study.grids[index].items():
                scored = [(choice, shortfalls[label]) for label, choice in _candidates(name, grid).items()]
                chosen[index][name], least = min(scored, key=lambda pair: pair[1])
                tied = [choice for choice, shortfall in scored if isclose(shortfall, least)]
                notes[index] += _at_edges(name, grid, tied)
        return self.study.with_choices(chosen, notes)


def _at_edges(name: str, grid: Grid, best: list[Choice]) -> Iterator[str]:
    """Where another value did as well, nothing suggests that one beyond the end would do better."""
    for key, value in best[0].items():
        numbers = [each for each in grid[key] if isinstance(each, int | float)]
        is_at_edge = len(numbers) > 2 and value in (min(numbers), max(numbers))
        if is_at_edge and all(choice[key] == value for choice in best):
            yield f"{name} did best at {key}={value:g}, an end of its values; try beyond it."


def trial_points(study: Study) -> list[Point]:
    """One for each point that has anything to tune."""
    return [_trial(study, index) for index, grids in enumerate(study.grids) if grids]


def _trial(study: Study, index: int) -> Point:
    point, entries = study.points[index], study.entries(index)
    candidates = [
        entries[name] | choice | {"name": label, "tune": None}
        for name, grid in study.grids[index].items()
        for label, choice in _candidates(name, grid).items()
    ]
    keys = study.watched_by(index, candidates) | {
        "seed": Streams(point.scenario.seed).seed("tuning") % 2**53,
        "replications": TRIALS,
        "monitor": {"cone": "none", "points": 4},
    }
    return with_keys(point, keys)


def _candidates(name: str, grid: Grid) -> dict[str, Choice]:
    choices = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return {f"{name} ({describe(choice)})": choice for choice in choices}


def _shortfalls_in(records: list[Record]) -> dict[str, float]:
    """A candidate that failed in any trial comes last."""
    scores: dict[str, list[float]] = {}
    for row in (row for record in records for row in record.summary):
        scores.setdefault(row["learner"], []).append(
            row["shortfall"] or 0 if row["status"] == "done" else inf
        )
    return {label: fmean(each) for label, each in scores.items()}


class TrialAudience(Audience):
    """Tells the study's own audience how the trials go, in a line now and then."""

    def __init__(self, audience: Audience) -> None:
        self.audience = audience

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        self.left, self._told = outline.runs - len(kept), perf_counter()
        if self.left:
            self.note(f"Tuning: {counted(self.left, 'trial run')}")

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        self.left -= 1
        if self.left and perf_counter() - self._told >= NOTE_SECONDS:
            self._told = perf_counter()
            self.note(f"Tuning: {counted(self.left, 'trial run')} to go")

    def note(self, text: str) -> None:
        self.audience.note(text)

    def compiling(self) -> None:
        self.audience.compiling()
