"""Scoring a model: on a sample, and on parts of its log that a fit of the rest has not seen."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.core.arrays import Flags
from sim.core.errors import InputError
from sim.data.logs.sample import Sample
from sim.fitting.estimate import Estimate
from sim.fitting.keys import Estimation
from sim.fitting.models.base import ChoiceModel


def mean_scores(model: ChoiceModel, estimate: Estimate, sample: Sample) -> dict[str, float]:
    """By the sampling weights. A situation with one option has no score, and is not counted."""
    means = {}
    for name, each in model.score(estimate, sample).items():
        counted = ~np.isnan(each)
        means[name] = (
            float(np.average(each[counted], weights=sample.weights[counted])) if counted.any() else np.nan
        )
    return means


def held_out(model: ChoiceModel, options: Estimation) -> pd.DataFrame:
    """A row of scores for each way of holding out, with the number of `situations` that it held out."""
    assert options.holdout is not None
    sample, rows = model.sample, {}
    for name, held in _splits(sample, options.holdout, np.random.default_rng(options.seed)):
        if held.any() and not held.all():
            rest = model.of(sample.take((~held).nonzero()[0]))
            scores = mean_scores(rest, rest.estimate(options.errors), sample.take(held.nonzero()[0]))
            rows[name] = {"situations": int(held.sum())} | scores
    if not rows:
        raise InputError(f"holdout: the log is too short to hold out {options.holdout:g} of it")
    return pd.DataFrame.from_dict(rows, orient="index")


def _splits(sample: Sample, share: float, rng: np.random.Generator) -> Iterator[tuple[str, Flags]]:
    def some(labels: pd.Series) -> Flags:
        """By their labels, so that the order of the rows does not decide."""
        codes, distinct = pd.factorize(labels.astype(str), sort=True)
        return (rng.permutation(len(distinct)) < round(share * len(distinct)))[codes]

    each = sample.situations
    if "person" in each:
        people = each.groupby("person")
        later = people.cumcount(ascending=False) < np.floor(share * people["size"].transform("size") + 1e-9)
        yield "each person's last choices", later.to_numpy()
        yield "other people", some(each["person"])
    elif "time" in each:
        yield "the last choices", np.arange(len(each)) >= len(each) - round(share * len(each))
    else:
        yield "other choices", some(each["label"])
