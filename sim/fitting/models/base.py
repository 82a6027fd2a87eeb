"""What a fit asks of the model of its log."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sim.core.arrays import Flags, Matrix, Vector
from sim.core.errors import InputError
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample
from sim.data.logs.situations import Situations
from sim.fitting.changes import Change
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.inference import Sampling
from sim.fitting.keys import checked

NOT_SHOWN = (
    "the log cannot tell what this change would do, since it does not identify the weight that it needs"
)
NOT_EXACT = "no one objective explains every choice, so `errors` cannot be none"


class ChoiceModel(ABC):
    """Made from the keys and the sample of a log. Its estimates are in the log's own units."""

    form: ClassVar[str]  # What saved fits call it.
    noun: ClassVar[str]  # What one situation is called,
    items: ClassVar[str]  # and what its shares are shares of.
    meaning: ClassVar[str] = "utilities"
    baseline: ClassVar[str]  # The naive guess that `score` stands beside it.
    errors: ClassVar[dict[str, str]]  # The models of errors that it has, each as a sentence.
    predicted: ClassVar[str] = "probability"  # What `predict` gives,
    predicts_actions: ClassVar[bool] = (
        False  # and whether that is of each situation's action, and not of rows.
    )
    errs_by_factors: ClassVar[bool] = False  # Whether errors multiply values, and are not added to them.
    has_shares = can_score = is_replayable = True

    names: list[str]
    identifiable: Flags

    notes: tuple[str, ...] = ()  # What a reader should know of the model, beside the sample's own.

    def __init__(self, keys: Any, sample: Sample) -> None:
        self.keys, self.sample = keys, sample
        self.sampling = Sampling(sample.weights, sample.people[0])

    def of(self, sample: Sample) -> ChoiceModel:
        """The same model, of other situations."""
        return type(self)(self.keys, sample)

    def setting(self) -> Any:
        """What a saved fit needs besides the keys and the sample, as JSON can hold it."""
        return None

    @classmethod
    def restored(cls, keys: dict[str, Any], sample: Sample, setting: Any) -> ChoiceModel:
        return cls(checked(LogKeys, keys), sample)

    @property
    def online_dim(self) -> int:
        """The weights that online learners have for this log."""
        return len(self.names)

    @property
    def columns(self) -> list[str]:
        """What an estimate's weights multiply."""
        return self.names

    def reported(self, weights: Matrix) -> Matrix:
        """Rows of weights, as `names` has them."""
        return weights

    @abstractmethod
    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        """Another table. Unless it is `observed`, it need not say what was chosen."""

    def read_pairs(self, pairs: Any, observed: bool) -> Sample:
        raise InputError(f"expected a file or a DataFrame, and got {type(pairs).__name__}")

    @abstractmethod
    def estimate(self, errors: str) -> Estimate: ...

    @abstractmethod
    def predict(self, estimate: Estimate, sample: Sample) -> Vector | pd.DataFrame:
        """A number for each row of the sample or, for routes, for each trip; or else a table by situation."""

    @abstractmethod
    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        """The best action of each situation."""

    @abstractmethod
    def score(self, estimate: Estimate, sample: Sample) -> dict[str, Vector]:
        """Each situation's log_loss and hit_rate, and those of the baseline."""

    def observed(self, sample: Sample) -> pd.Series:
        """The share of each item."""
        raise InputError(f"{self.noun}s have no shares")

    def forecast(self, estimate: Estimate, sample: Sample, change: Change) -> Callable[[Vector], pd.Series]:
        """The shares that some weights would give, after a change."""
        raise InputError(f"{self.noun}s have no shares")

    def links(self, estimate: Estimate) -> pd.DataFrame:
        raise InputError("only a fit of routes has links")

    def tastes(self, estimate: Estimate) -> Matrix:
        """The weights of each person in the sample."""
        return np.tile(estimate.weights, (len(self.sample.people[1]), 1))


def scores(losses: Any, hits: Any, naive_losses: Any, naive_hits: Any) -> dict[str, Vector]:
    return {
        "log_loss": losses,
        "hit_rate": hits,
        "baseline_log_loss": naive_losses,
        "baseline_hit_rate": naive_hits,
    }
