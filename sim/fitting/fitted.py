"""A model with its estimate: its weights as tables, and its answers for other tables."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Matrix, unit
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.sample import Sample, own_ids
from sim.data.logs.situations import Situations
from sim.data.readers.tables import read_table
from sim.fitting.changes import Change
from sim.fitting.estimate import Estimate, interval
from sim.fitting.estimators.inference import standard_normals
from sim.fitting.holdout import held_out, mean_scores
from sim.fitting.keys import Estimation, checked
from sim.fitting.models.base import ChoiceModel
from sim.fitting.models.catalogue import source_of
from sim.fitting.online import Online

AXES = 40  # Along which the doubt about the weights is carried to shares. With more weights, they are random.


class FittedModel:
    """A model of some choosers, with its estimate.

    A `table` is a file or a DataFrame, laid out as their log was. Keys beside it say what differs, such as
    another `shelf`.
    """

    def __init__(self, model: ChoiceModel, options: Estimation, estimate: Estimate | None = None) -> None:
        self.model, self.options = model, options
        self.online: Online | None = None
        self.holdout: pd.DataFrame | None = None
        self._base = _place_of(model.keys.relative_to, model.names)
        if options.errors not in ("auto", *model.errors):
            raise InputError(f"errors: for this log, choose from auto, {', '.join(model.errors)}")
        self.estimate = estimate or model.estimate(options.errors)
        if options.holdout and not estimate:
            self.holdout = held_out(model, options)

    @property
    def errors(self) -> str:
        """The name of the model of errors that was taken."""
        return self.estimate.errors

    @cached_property
    def weights(self) -> pd.DataFrame:
        """By name: each `weight` with its interval and its `spread` between people, and any `ratio`."""
        model, estimate = self.model, self.estimate
        weights, draws = model.reported(estimate.weights), model.reported(estimate.draws)
        known, length = model.identifiable, np.linalg.norm(weights) or 1.0
        scaled = weights / length
        table = pd.DataFrame({"weight": scaled}, pd.Index(model.names, name="name"))
        lower, upper = np.where(known, interval(unit(draws)), np.nan)
        # Doubt about some weights takes length from the others, which must not leave them outside.
        table["lower"], table["upper"] = np.minimum(lower, scaled), np.maximum(upper, scaled)
        if (base := self._base) is not None:  # A ratio means nothing if either of its weights is arbitrary.
            known = known & known[base]
            has_sign = table["lower"].iloc[base] * table["upper"].iloc[base] > 0
            with np.errstate(all="ignore"):
                table["ratio"] = np.where(known, weights / weights[base], np.nan)
                ends = np.where(known & has_sign, interval(draws / draws[:, [base]]), np.nan)
            table["ratio_lower"], table["ratio_upper"] = ends
        table["identifiable"], table["spread"] = model.identifiable, 0.0
        if estimate.tastes is not None:
            spread = np.sqrt(model.reported(model.reported(estimate.tastes).T).diagonal()) / length
            table["spread"] = np.where(model.identifiable, spread, np.nan)
        if estimate.is_logit:
            table["coefficient"] = weights
            table["std_error"] = np.where(model.identifiable, draws.std(axis=0), np.nan)
        return table

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's weights, on the scale of `weights`. It has no rows if the log names nobody."""
        model, length = self.model, np.linalg.norm(self.model.reported(self.estimate.weights)) or 1.0
        names = own_ids(model.sample.people[1]).rename(model.keys.person)
        return pd.DataFrame(model.reported(model.tastes(self.estimate)) / length, names, model.names)

    @property
    def links(self) -> pd.DataFrame:
        """For routes: each link's cost, and the trips that took it."""
        return self.model.links(self.estimate)

    @property
    def unidentified(self) -> list[str]:
        """The weights that could change, alone or together, without changing any choice."""
        return self.weights.index[~self.weights["identifiable"]].tolist()

    def predict(self, table: Any, **keys: Any) -> pd.Series | pd.DataFrame:
        """The chance of each row of a long table, of each alternative in a wide one, or of each route."""
        model, sample = self.model, self._read(table, keys, observed=self.model.predicts_actions)
        found = model.predict(self.estimate, sample)
        if isinstance(found, pd.DataFrame):
            return found.set_axis(self._labels(sample, table))
        if model.predicts_actions:
            return pd.Series(found, self._labels(sample, table), name="probability")
        if model.keys.form == "wide":
            items = sample.rows["item"].cat
            chances = np.zeros((len(sample), len(items.categories)))
            chances[sample.owners, items.codes] = found
            return pd.DataFrame(chances, self._labels(sample, table), own_ids(items.categories))
        assert sample.kept is not None
        by_line = sample.kept.map({True: 0.0, False: np.nan})
        by_line.loc[sample.rows["line"]] = found
        if isinstance(table, pd.DataFrame):
            return pd.Series(by_line.reindex(range(len(table))).to_numpy(), table.index, name=model.predicted)
        return pd.Series(by_line.to_numpy(), name=model.predicted)

    def predictions(self, table: Any, **keys: Any) -> pd.DataFrame:
        """What `predict` gives, as a table by situation with each alternative beside its figure."""
        model, sample = self.model, self._read(table, keys, observed=False)
        found, labels = model.predict(self.estimate, sample), self._labels(sample, table)
        if isinstance(found, pd.DataFrame):
            return found.set_axis(labels)
        items = {model.keys.item_name: sample.rows["item"].astype(str).array} if "item" in sample.rows else {}
        return pd.DataFrame(items | {model.predicted: found}, labels[sample.owners])

    def recommend(self, table: Any, **keys: Any) -> pd.Series:
        """The best action of each situation."""
        sample = self._read(table, keys, observed=False)
        best = list(self.model.recommend(self.estimate, sample))
        if self.model.keys.form == "long" and "item" not in sample.rows:
            best = list(_index_of(best, sample, table))
        return pd.Series(best, self._labels(sample, table), name="best")

    def score(self, table: Any = None, **keys: Any) -> dict[str, float]:
        """`log_loss`, `hit_rate`, `baseline_log_loss` and `baseline_hit_rate`. By default of the log."""
        return mean_scores(self.model, self.estimate, self._read(table, keys, observed=True))

    def shares(self, table: Any = None, change: Change | None = None, **keys: Any) -> pd.DataFrame:
        """Each share `before` and `after` a change, and their `difference` from `lower` to `upper`.

        With no change, each share as `predicted` and, of the log itself, as `observed`.
        """
        model, estimate, sample = self.model, self.estimate, self._read(table, keys, observed=False)
        before = model.forecast(estimate, sample, ())
        if not change:
            observed = {"observed": model.observed(sample)} if table is None else {}
            return pd.DataFrame(observed | {"predicted": before(estimate.weights)})
        after = model.forecast(estimate, sample, change)
        shares = pd.DataFrame({"before": before(estimate.weights), "after": after(estimate.weights)})
        shares["difference"] = difference = shares["after"] - shares["before"]
        axes, places = _axes(estimate.draws - estimate.weights)
        slopes = [after(weights) - before(weights) - difference for weights in estimate.weights + axes]
        ends = interval(places @ np.reshape(slopes, (len(axes), len(shares))))
        shares["lower"], shares["upper"] = difference.to_numpy() + ends
        return shares

    def _read(
        self,
        table: Any,
        given: dict[str, Any],
        observed: bool,
        optional: tuple[str, ...] = ("person", "weight", "time"),
    ) -> Sample:
        model = self.model
        if table is None:
            return model.sample
        if not (source := source_of(table)):
            return model.read_pairs(table, observed)
        own = {key: value for key, value in model.keys if key in model.keys.model_fields_set}
        keys = checked(type(model.keys), own | ({} if observed else {"where": None}) | given | source)
        for key in ("features", "constants", "reference", "relative_to"):
            if getattr(keys, key) != getattr(model.keys, key):
                raise InputError(f"`{key}` is the fit's own. For another, fit the log again")
        read = read_table(keys.file or keys.table, keys.columns())
        absent = {key: None for key in optional if not read.first_of(getattr(keys, key) or "")}
        settled = {key: value for key, value in model.sample.settled.items() if key not in given}
        keys = keys.model_copy(update=settled | absent)
        return model.read(Situations(read, keys), keys, observed)

    def _labels(self, sample: Sample, table: Any) -> pd.Index:
        """The situations' ids, with the person's where those start again; or the table's own index."""
        keys, labels = self.model.keys, sample.situations["label"]
        if not keys.situation:
            return _index_of(labels, sample, table)
        if labels.is_unique or "person" not in sample.situations:
            return own_ids(labels).rename(keys.situation)
        levels = [own_ids(sample.situations["person"]), own_ids(labels)]
        return pd.MultiIndex.from_arrays(levels, names=[keys.person, keys.situation])


def _place_of(name: str | None, names: list[str]) -> int | None:
    folded = [each.casefold() for each in names]
    if name and name.casefold() not in folded:
        raise InputError(f"`relative_to`: there is no weight '{name}'. {did_you_mean(name, names)}")
    return folded.index(name.casefold()) if name else None


def _index_of(lines: Any, sample: Sample, table: Any) -> pd.Index:
    """A DataFrame's own index at some of its rows; or their places among a file's rows, from 0."""
    if isinstance(table, pd.DataFrame):
        return table.index[np.asarray(lines)]
    return pd.Index(lines if sample.kept is None else sample.kept.index.get_indexer(lines)).rename(None)


def _axes(moves: Matrix) -> tuple[Matrix, Matrix]:
    """A few steps of about one standard error, and places along them that spread as the `moves` do."""
    if moves.shape[1] > AXES:
        return moves[:AXES], standard_normals(len(moves), AXES) / np.sqrt(AXES)
    sizes = moves.std(axis=0) + 1e-300
    places, lengths, directions = np.linalg.svd(moves / sizes, full_matrices=False)
    kept, root = lengths > 1e-6 * lengths[0], np.sqrt(len(moves))
    return (lengths[:, None] * directions * sizes / root)[kept], places[:, kept] * root
