"""What a follower has learned so far, in the user's names and units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.core.arrays import unit
from sim.core.errors import InputError, did_you_mean
from sim.core.wording import counted
from sim.data.logs.choices import Choices
from sim.engine.record import outside, ratios
from sim.fitting.summary import Topic, percent, text_table, weight_columns
from sim.learners.base import Learner
from sim.study.following.state import Tallies

SHOWN = 5  # Of the latest faults and changes.


@dataclass(frozen=True)
class Findings:
    tallies: Tallies
    weights: pd.DataFrame | None  # None until there is a choice to learn from.
    notes: list[str]
    is_current: bool = False  # Whether it is of all that has arrived.

    @property
    def status(self) -> str:
        tallies = self.tallies
        parts = [counted(tallies.choices, "choice"), f"hit rate {percent(tallies.hit_rate) or 'unknown'}"]
        return "  ".join([*parts, f"{tallies.skipped:,} skipped", counted(tallies.changed, "change")])

    def topics(self, base: str | None) -> list[Topic]:
        tallies, found = self.tallies, []
        sentences = [f"The online learner bayes has followed {counted(tallies.choices, 'choice')}."]
        if tallies.hit_rate is not None:
            sentences[0] += f" It predicted {percent(tallies.hit_rate)} of them before it saw them."
        found.append(Topic("The log", sentences + [f"{note}." for note in self.notes]))
        if self.weights is not None:
            sentences = ["These are utility per unit, as people choose now, scaled to length one."]
            if not self.weights["identifiable"].all():
                sentences.append("* The choices so far cannot identify these.")
            found.append(Topic("Weights", sentences, text_table(weight_columns(self.weights, base))))
        changes = [change_found(*each) for each in tallies.changes[-SHOWN:]]
        found.append(Topic(f"Changes in what people want: {tallies.changed:,}", changes))
        if tallies.skipped:
            faults = [fault for _, fault in tallies.faults[-SHOWN:]]
            latest = f"; the last {len(faults)}" * (len(faults) < tallies.skipped)
            found.append(Topic(f"Skipped {counted(tallies.skipped, 'situation')}{latest}", faults))
        return found


def change_found(choice: int, line: int) -> str:
    return f"What people want has changed: found by choice {choice:,}, on line {line}."


def weights_of(learner: Learner, opening: Choices, tallies: Tallies, base: str | None) -> pd.DataFrame:
    """Those of the whole population."""
    learner.meet(None)
    units = 1.0 if opening.units is None else opening.units
    estimate, sure = unit(learner.estimate / units), learner.confidence(opening.units)
    assert sure is not None
    correlations = np.array(tallies.correlations)
    blind = opening.blind_spots(correlations / max(correlations.max(), 1.0))
    if blind.count and blind.identifiable.any():
        sure = outside(blind, sure, learner.estimate, units)
    columns = {"weight": estimate, "lower": sure.lower, "upper": sure.upper}
    if base:
        names = [name.casefold() for name in opening.names]
        if base.casefold() not in names:
            advice = did_you_mean(base, opening.names)
            raise InputError(f"`relative_to`: there is no weight '{base}'. {advice}")
        place = names.index(base.casefold())
        known = blind.identifiable & blind.identifiable[place]
        columns |= {key: np.where(known, each, np.nan) for key, each in ratios(estimate, sure, place).items()}
    return pd.DataFrame(columns | {"identifiable": blind.identifiable}, pd.Index(opening.names, name="name"))
