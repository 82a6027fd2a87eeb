"""Choices among listed alternatives."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Matrix, Vector
from sim.core.errors import InputError
from sim.data.logs.design import Design
from sim.data.logs.keys import LogKeys
from sim.data.logs.reading import READERS
from sim.data.logs.sample import Sample, own_ids, positions
from sim.data.logs.situations import Situations
from sim.fitting.changes import AVAILABLE, Change, changed
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.comparisons import Comparisons, typical_sizes, unseen_directions
from sim.fitting.estimators.logit import softmax
from sim.fitting.estimators.mixed import Posteriors
from sim.fitting.estimators.probit import probit_chances
from sim.fitting.estimators.selection import fit_comparisons
from sim.fitting.models.base import NOT_EXACT, NOT_SHOWN, ChoiceModel, scores


class ListedModel(ChoiceModel):
    form, noun, items = "listed", "choice", "all the choices"
    baseline = "each alternative by how often it was chosen"
    errors: ClassVar = {
        "logit": "The choosers misjudge each option by a little, independently: a logit.",
        "random": "The choosers follow a logit, except that some choices are made at random.",
        "weights": "The choosers' weights change from one choice to the next: a probit with random weights.",
        "people": "People differ in their weights, and each follows a logit: a mixed logit.",
        "none": "The choosers were never seen to err: one objective explains every choice.",
    }

    def __init__(self, keys: LogKeys, sample: Sample) -> None:
        super().__init__(keys, sample)
        self.design = Design(sample, keys)
        self.names, chosen = self.design.names, sample.rows["amount"].to_numpy().nonzero()[0]
        self.comparisons = Comparisons.among(self.design.matrix(sample), sample.starts, chosen, self.sampling)
        self.units = typical_sizes(self.comparisons.leads)
        self.comparisons.leads[:] /= self.units
        self._unseen = unseen_directions(self.comparisons.leads)
        contrast = self.design.contrast / self.units
        self.identifiable = np.abs(contrast @ self._unseen.T).sum(axis=1) <= 1e-6 * np.abs(contrast).sum(
            axis=1
        )
        self.has_shares = "item" in sample.rows
        self._posteriors: tuple[Estimate, Posteriors] | None = None

    @property
    def columns(self) -> list[str]:
        return self.design.columns

    def reported(self, weights: Matrix) -> Matrix:
        return weights @ self.design.contrast.T

    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        return READERS[keys.form](situations, keys if observed else keys.model_copy(update={"chosen": None}))

    def estimate(self, errors: str) -> Estimate:
        if len(self._unseen) == len(self.units):
            raise InputError(
                "no situation has two options that differ in these features, so there is nothing to learn"
            )
        if errors == "people" and self.sampling.people is None:
            raise InputError("for people to differ, name the `person` column (--person)")
        if (found := fit_comparisons(self.comparisons, errors)) is None:
            raise InputError(NOT_EXACT)
        seen = np.eye(len(self.units)) - self._unseen.T @ self._unseen
        return replace(found, weights=found.weights @ seen, draws=found.draws @ seen).scaled(1 / self.units)

    def _people(self, estimate: Estimate) -> Posteriors:
        if self._posteriors is None or self._posteriors[0] is not estimate:
            standard = estimate.scaled(self.units)
            assert standard.tastes is not None
            self._posteriors = estimate, Posteriors(self.comparisons, standard.weights, standard.tastes)
        return self._posteriors[1]

    def tastes(self, estimate: Estimate) -> Matrix:
        if estimate.tastes is None:
            return super().tastes(estimate)
        return self._people(estimate).moments()[0] / self.units

    def _chances(self, estimate: Estimate, sample: Sample) -> Callable[[Vector], Vector]:
        """Of each row, for the estimate's weights or for others near them."""
        options, starts, noise = self.design.matrix(sample), sample.starts, estimate.noise
        codes, names = sample.people
        known = self.sample.people[1].astype(str).get_indexer(names.astype(str))
        people = np.full(len(sample), -1) if codes is None else known[codes]

        def chances(weights: Vector) -> Vector:
            shift = weights - estimate.weights
            if estimate.tastes is not None:
                careful = self._people(estimate).chances(
                    options / self.units, starts, people, shift * self.units
                )
            elif noise.weights is not None:
                careful = probit_chances(options, starts, weights, noise.weights, noise.option)
            elif noise.option:
                careful = softmax(options @ weights, starts)
            else:
                drawn = estimate.draws[:: len(estimate.draws) // 64] + shift
                careful = np.mean([_best(options @ each, sample) for each in drawn], axis=0)
            return (1 - noise.lapse) * careful + noise.lapse / np.diff(starts)[sample.owners]

        return chances

    def predict(self, estimate: Estimate, sample: Sample) -> Vector:
        return self._chances(estimate, sample)(estimate.weights)

    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        """Ties go by the names. Unnamed alternatives are given by their lines."""
        is_named, best = "item" in sample.rows, _best(self.predict(estimate, sample), sample) > 0
        labels = sample.rows["item"][best].astype(str) if is_named else sample.rows["line"][best]
        firsts = labels.groupby(sample.owners[best]).min()
        return (
            firsts.map(dict(zip(self._items(sample), own_ids(self._items(sample)), strict=True)))
            if is_named
            else firsts
        )

    def score(self, estimate: Estimate, sample: Sample) -> dict[str, Vector]:
        chosen: Flags = sample.rows["amount"].to_numpy()
        popularity = np.zeros(len(chosen))
        if "item" in sample.rows and "item" in self.sample.rows:
            popularity = np.append(self._popularity, np.median(self._popularity))[
                positions(sample.rows["item"], self._items(self.sample))
            ]
        model, naive = self.predict(estimate, sample), softmax(popularity, sample.starts)
        has_rivals = np.where(np.diff(sample.starts) > 1, 1.0, np.nan)
        losses, naive_losses = (
            -np.log(each[chosen].clip(min=1e-300)) * has_rivals for each in (model, naive)
        )
        hits, naive_hits = (_best(each, sample)[chosen] * has_rivals for each in (model, naive))
        return scores(losses, hits, naive_losses, naive_hits)

    @cached_property
    def _popularity(self) -> Vector:
        """The log of the share of its offers in which each alternative was chosen."""
        offers = self.sample.rows.groupby("item", observed=False)["amount"]
        return np.log((offers.sum() + 0.5) / (offers.size() + 1)).to_numpy()

    def _items(self, sample: Sample) -> pd.Index:
        if "item" not in sample.rows:
            raise InputError(
                "shares are those of named alternatives, so the fit needs the `alternative` column"
            )
        return sample.rows["item"].cat.categories

    def _shares(self, chances: Any, sample: Sample) -> pd.Series:
        items = self._items(sample)
        totals = np.bincount(
            sample.rows["item"].cat.codes, chances * sample.weights[sample.owners], len(items)
        )
        return pd.Series(totals / len(sample), own_ids(items).rename(self.keys.item_name))

    def observed(self, sample: Sample) -> pd.Series:
        return self._shares(sample.rows["amount"].to_numpy(), sample)

    def _require_shown(self, before: Sample, after: Sample) -> None:
        """A change must not set options apart along a direction in which the log's never differed."""
        moves = (self.design.matrix(after) - self.design.matrix(before)) / self.units
        unseen = moves @ self._unseen.T
        if np.abs(unseen - unseen[before.starts[before.owners]]).max() > 1e-6 * np.abs(moves).max():
            raise InputError(NOT_SHOWN)

    def forecast(self, estimate: Estimate, sample: Sample, change: Change) -> Callable[[Vector], pd.Series]:
        values = changed(sample.values, sample.rows.get("item"), change)
        if change and not self.identifiable.all():
            self._require_shown(sample, replace(sample, values=values))
        offered = values[AVAILABLE].to_numpy() != 0
        sizes = np.bincount(sample.owners, offered).astype(np.int64)
        if not sizes.all():
            raise InputError(
                f"the change leaves {sample.place(sample.starts[sizes.argmin()])} with no alternative"
            )
        rows, values = (each[offered].reset_index(drop=True) for each in (sample.rows, values))
        after = replace(sample, situations=sample.situations.assign(size=sizes), rows=rows, values=values)
        chances = self._chances(estimate, after)
        return lambda weights: self._shares(chances(weights), after)


def _best(values: Vector, sample: Sample) -> Vector:
    """One for each situation's greatest value, shared among those that tie."""
    starts = sample.starts[:-1]
    top = np.maximum.reduceat(values, starts)[sample.owners]
    is_best = values >= top - 1e-10 * np.abs(top)
    return is_best / np.add.reduceat(is_best, starts)[sample.owners]
