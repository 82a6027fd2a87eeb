"""Choices from sets that are known only through their oracles: a user's own, a program's, or a network's."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sim.core.arrays import Matrix, Vector, as_floats, as_vector, require_finite
from sim.core.errors import InputError
from sim.data.logs.keys import LogKeys
from sim.data.logs.routes import Journeys
from sim.data.logs.sample import Sample
from sim.data.logs.situations import Situations
from sim.data.logs.trips import Ways
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.comparisons import unseen_directions
from sim.fitting.estimators.rivals import OracleRivals, fit_erring, fit_exact
from sim.fitting.keys import OracleKeys, checked
from sim.fitting.models.base import NOT_EXACT, ChoiceModel, scores
from sim.fitting.models.network import NetworkModel
from sim.sets.base import ActionSet, ActionSets, Oracles, require_oracle
from sim.sets.routes import Paths, Routes


class OracleModel(ChoiceModel):
    noun, items, baseline = "choice", "", "the best action when all weights are equal"
    errors: ClassVar = {
        "weights": "The choosers' weights change from one choice to the next: a probit among rivals.",
        "none": "The choosers never err: one objective explains every choice.",
    }
    has_shares = False
    positive: bool
    factors: Any = 1.0  # An action as the user has it, over the oracle's.

    @abstractmethod
    def offers(self, sample: Sample) -> tuple[ActionSets, Matrix]:
        """The sets, and what was chosen from them."""

    def estimate(self, errors: str) -> Estimate:
        (sets, chosen), rng = self.offers(self.sample), np.random.default_rng(0)
        order = np.lexsort(chosen.T)
        rivals = OracleRivals(
            lambda objectives: sets.solve(objectives, order),
            chosen[order],
            self.positive,
            self._rounding(chosen),
        )
        rivals.explore(rng)
        if not len(rivals.leads):
            raise InputError("no set has two actions to choose from, so there is nothing to learn")
        found = None if errors == "weights" else fit_exact(rivals)
        if errors == "none" and not found:
            raise InputError(NOT_EXACT)
        found = found or fit_erring(rivals, self.sampling.among(order), rng)
        self.identifiable = np.abs(unseen_directions(rivals.leads)).sum(axis=0) < 1e-6
        return found.scaled(1 / (rivals.units * np.abs(self.factors)))

    def _rounding(self, chosen: Matrix) -> Any:
        return rounding_of(chosen * self.factors) / np.abs(self.factors)

    def _best(self, weights: Vector, sets: ActionSets) -> Matrix:
        objective = weights * np.abs(self.factors)
        return sets.solve((objective.clip(min=0) if self.positive else objective)[None], sets.rounds)

    def predict(self, estimate: Estimate, sample: Sample) -> pd.DataFrame:
        """The best actions."""
        return pd.DataFrame(
            self._best(estimate.weights, self.offers(sample)[0]) * self.factors + 0.0, columns=self.names
        )

    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        return list(self.predict(estimate, sample).to_numpy())

    def score(self, estimate: Estimate, sample: Sample) -> dict[str, Vector]:
        """An oracle does not list its actions, so there is no log loss."""
        (sets, chosen), unknown = self.offers(sample), np.full(len(sample), np.nan)
        guesses = (self._best(weights, sets) for weights in (estimate.weights, np.ones(len(self.names))))
        hits, naive_hits = (
            np.isclose(guess, chosen, 1e-6, self._rounding(chosen) + 1e-9).all(axis=1) for guess in guesses
        )
        return scores(unknown, hits, unknown, naive_hits)


def rounding_of(actions: Matrix) -> float:
    """How far actions may be from the true ones, if they were written down to a few decimals."""
    for decimals in range(9):
        if np.allclose(actions, actions.round(decimals), 0, 1e-11):
            return 0.501 * 10.0**-decimals * bool(decimals)
    return 0.0


class PairsModel(OracleModel):
    form, is_replayable = "pairs", False

    def __init__(self, keys: OracleKeys, sample: Sample) -> None:
        super().__init__(keys, sample)
        self.names = [f"x{index + 1}" for index in range(sample.values.shape[1])]
        self.positive = keys.positive or any(isinstance(each, Paths) for each in sample.rows.get("item", ()))
        self.keys, self.can_score = keys.model_copy(update={"positive": self.positive}), "item" in sample.rows

    @classmethod
    def restored(cls, keys: dict[str, Any], sample: Sample, setting: Any) -> ChoiceModel:
        return cls(checked(OracleKeys, keys | {"table": None}), sample)

    def read_pairs(self, pairs: Any, observed: bool) -> Sample:
        return read_pairs(pairs, len(self.names), observed)

    def read(self, situations: Situations, keys: LogKeys, observed: bool) -> Sample:
        raise InputError(
            "this fit is of (set, action) pairs, so it takes a list of pairs or of sets, and no table"
        )

    def offers(self, sample: Sample) -> tuple[ActionSets, Matrix]:
        if "item" not in sample.rows or sample.rows["item"].isna().any():
            raise InputError(
                "a saved fit does not hold the oracles that it was made from; fit all the pairs afresh"
            )
        return Oracles(sample.rows["item"].tolist(), len(self.names)), as_floats(sample.values, "the actions")


def read_pairs(pairs: Iterable[Any], dim: int | None, observed: bool = True) -> Sample:
    """Each has one row. Unless they are `observed`, sets alone will do."""
    if not isinstance(pairs, Iterable):
        raise InputError(f"expected a file, a DataFrame or a list of pairs, and got {type(pairs).__name__}")
    sets, actions = [], []
    for index, pair in enumerate(pairs):
        try:
            if not isinstance(pair, tuple | list):
                pair = (pair, np.zeros(dim or 0)) if not observed else ()
            if len(pair) != 2:
                raise InputError("expected an action set and the action that was taken from it")
            dim = dim or as_floats(pair[1], "the action").size
            sets.append(require_oracle(pair[0]))
            actions.append(require_finite(as_vector(pair[1], dim, "the action"), "the action"))
            if observed and isinstance(pair[0], ActionSet):
                actions[-1] = pair[0].unrounded(actions[-1])
                pair[0].vet(actions[-1])
        except InputError as error:
            raise InputError(f"pair {index}: {error}") from None
    if not sets:
        raise InputError("there are no pairs")
    rows = pd.DataFrame({"item": np.fromiter(sets, object, len(sets)), "line": range(len(sets))})
    values = pd.DataFrame(actions).rename(columns=str)
    return Sample(pd.DataFrame({"label": rows["line"], "size": 1}), rows, values, source="pair")


class TotalsModel(NetworkModel, OracleModel):
    """Of trips that are given by their ends and by their totals of the links' features."""

    form, positive, predicts_actions = "totals", True, False

    def __init__(self, keys: LogKeys, sample: Sample, ways: Ways) -> None:
        super().__init__(keys, sample, ways)
        assert self.streets.units is not None
        self.names, self.factors = self.streets.names, -self.streets.units

    def offers(self, sample: Sample) -> tuple[ActionSets, Matrix]:
        journeys = Journeys(sample, self.ways)
        roads = self.streets.roads.without(self.streets.impassable)
        return Routes(roads, journeys.trips), 0.0 - journeys.amounts.toarray()
