"""Routes as walks, which may turn back and loop: the recursive logit on a network."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag

from sim.core.arrays import Matrix, Vector
from sim.core.errors import InputError
from sim.data.logs.keys import LogKeys
from sim.data.logs.sample import Sample
from sim.data.logs.trips import Ways
from sim.fitting.changes import Change
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.comparisons import unseen_directions
from sim.fitting.estimators.recursive import Travels, fit_recursive_logit, log_chances_by_area, mixed
from sim.fitting.estimators.walks import DivergenceError, Walks
from sim.fitting.models.base import scores
from sim.fitting.models.junctions import areas_of, details_of, junctions_of, road_classes, turns_of
from sim.fitting.models.network import NetworkModel

LIKELY = 0.45  # A recommended route pays for an arc by how far its chance falls short of this.
CLOSED = 1e4  # The cost of a closed link.
NO_COSTS = (
    "No attribute of the links is called length, time or cost, so all links start from the same cost. "
    "To use others, name them in `features` (--features)"
)


class WalkingRoutes(NetworkModel):
    form = "walks"
    errors: ClassVar = {
        "logit": "The drivers misjudge each way on at every junction: a recursive logit. "
        "Single links and turns have costs of their own besides, as far as the trips show them."
    }

    def __init__(self, keys: LogKeys, sample: Sample, ways: Ways) -> None:
        super().__init__(keys, sample, ways)
        self.junctions, self.areas = junctions_of(ways), areas_of(ways)
        self._classes = {} if self.streets.features or self.attributes.empty else road_classes(ways)
        self._turns = turns_of(ways, self.junctions)
        given = list(self.attributes)
        if not given:
            self.notes = (NO_COSTS,)
        self.names = [
            *given,
            *(f"{given[0]}, more on {kind}" for kind in self._classes),
            "each link",
            *self._turns,
        ]
        means = self.attributes.mean().replace(0, 1).tolist()
        self.units = np.array(means + means[:1] * len(self._classes) + [1.0] * (1 + len(self._turns)))
        self.features = self._features(self.attributes.to_numpy())
        plain = np.ones(len(self.names), np.bool_)
        plain[len(given) : len(given) + len(self._classes)] = False  # The prior settles those of the classes.
        self.identifiable = np.ones(len(self.names), np.bool_)
        self.identifiable[plain] = (
            np.abs(unseen_directions((self.features / self.units)[:, plain])).sum(axis=0) < 1e-6
        )

    def _features(self, attributes: Matrix) -> Matrix:
        """A row for each arc, and then one for each turn."""
        lengths = [attributes[:, 0] * is_class for is_class in self._classes.values()]
        of_links = np.column_stack([attributes, *lengths, np.ones(len(attributes))])[self.ways.links]
        of_turns = np.array(list(self._turns.values()), float).reshape(-1, len(self.junctions.before)).T
        return block_diag(of_links, of_turns)

    def _travels(self, sample: Sample) -> Travels:
        arcs, owners, count = sample.rows["item"].to_numpy(), sample.owners, self.junctions.arcs
        goes_on = owners[1:] == owners[:-1]
        turns = (self.junctions.before * count + self.junctions.after).searchsorted(
            arcs[:-1] * count + arcs[1:]
        )
        cells = np.append(owners, owners[1:][goes_on]), np.append(arcs, count + turns[goes_on])
        taken = sparse.csr_array((np.ones(len(cells[0])), cells), (len(sample), len(self.features)))
        return Travels(self.junctions, sample.situations[["origin", "destination"]].to_numpy(), taken)

    def estimate(self, errors: str) -> Estimate:
        given, classes = self.attributes.shape[1], len(self._classes)
        # An arc that costs the log of the ways on from it keeps the sum over walks finite.
        toll = np.log(np.bincount(self.junctions.before).max(initial=1)) + 0.1
        means = [1 / max(given, 1)] * given + [0.0] * classes + [toll] + [0.5] * len(self._turns)
        deviations = [10.0] * given + [0.2] * classes + [3.0] * (1 + len(self._turns))
        priors = np.array(means), np.array(deviations)
        features = self.features / self.units
        details = details_of(self.ways, self.junctions, features[: self.junctions.arcs, 0])
        found = fit_recursive_logit(
            self._travels(self.sample), self.sampling, features, priors, details, self.areas
        )
        return found.scaled(1 / self.units)

    def _costs(self, estimate: Estimate) -> Matrix:
        """Of the arcs and the turns, on the way to each area."""
        assert estimate.offsets is not None
        return self.features @ estimate.weights + estimate.offsets

    def _log_chances(self, estimate: Estimate, sample: Sample) -> Vector:
        travels = self._travels(sample)
        usual = log_chances_by_area(travels, self._costs(estimate), self.areas)
        return mixed(usual, travels.log_chances(self.features @ estimate.weights), estimate.noise.lapse)

    def predict(self, estimate: Estimate, sample: Sample) -> Vector:
        """The chance of each route, among all those between its ends."""
        return np.exp(self._log_chances(estimate, sample))

    def _likeliest(self, estimate: Estimate, sample: Sample) -> list[list[int]]:
        """The routes that are expected to share most arcs with the real ones. Empty where there is none."""
        ends, same = np.unique(
            sample.situations[["origin", "destination"]].to_numpy(), axis=0, return_inverse=True
        )
        routes: list[list[int]] = [[] for _ in ends]
        for area, costs in enumerate(self._costs(estimate)):
            (trips,) = (self.areas[ends[:, 1]] == area).nonzero()
            for trip, chances in Walks(self.junctions, costs).chances(ends[trips]) if len(trips) else ():
                chances = chances.clip(1e-300, 1)
                shortfalls = (LIKELY - chances).clip(min=1e-6) - np.log(chances) / 100
                routes[trips[trip]] = self.junctions.cheapest(shortfalls, *ends[trips[trip]])
        return [routes[index] for index in same.ravel()]

    def recommend(self, estimate: Estimate, sample: Sample) -> Any:
        return [self.ways.spelt(arcs) for arcs in self._likeliest(estimate, sample)]

    def score(self, estimate: Estimate, sample: Sample) -> dict[str, Vector]:
        """The baseline's log loss is that of a walk which takes any way on as gladly as another."""
        arcs, junctions = sample.rows["item"].to_numpy(), self.junctions
        taken = [each.tolist() for each in np.split(arcs, sample.starts[1:-1])]
        lengths = self.features[: junctions.arcs, 0] / self.units[0] + 1e-9
        shortest = cache(lambda *ends: junctions.cheapest(lengths, *ends))
        naive = map(shortest, sample.situations["origin"], sample.situations["destination"], strict=True)
        hits, naive_hits = (
            np.array(list(map(list.__eq__, each, taken, strict=True)))
            for each in (self._likeliest(estimate, sample), naive)
        )
        forks = np.log(np.bincount(junctions.before, minlength=junctions.arcs).clip(min=1))[arcs]
        forks[sample.starts[1:] - 1] = np.log(junctions.departures.sum(axis=1))[sample.situations["origin"]]
        return scores(
            -self._log_chances(estimate, sample), hits, np.bincount(sample.owners, forks), naive_hits
        )

    def observed(self, sample: Sample) -> pd.Series:
        return pd.Series(self.crossings(sample) / len(sample), self.labels)

    def forecast(self, estimate: Estimate, sample: Sample, change: Change) -> Callable[[Vector], pd.Series]:
        attributes, is_open = self.after(change)
        features, ends = self._features(attributes), sample.situations[["origin", "destination"]].to_numpy()
        bars = np.append(CLOSED * ~is_open[self.ways.links], np.zeros(len(self.junctions.before)))
        # Trips that the change leaves with no route take no link.
        served = np.isfinite(Walks(self.junctions, self._costs(estimate)[0] + bars).log_totals(ends))
        demand = sample.weights * served
        assert estimate.offsets is not None
        kinds = [(0.0, estimate.noise.lapse * demand)] + [
            (offsets, (1 - estimate.noise.lapse) * demand * (self.areas[ends[:, 1]] == area))
            for area, offsets in enumerate(estimate.offsets)
        ]

        def shares(weights: Vector) -> pd.Series:
            try:
                flows: Any = sum(
                    Walks(self.junctions, features @ weights + bars + offsets).flows(
                        ends[each > 0], each[each > 0]
                    )[1]
                    for offsets, each in kinds
                )
            except DivergenceError:
                raise InputError(
                    "after this change, links cost too little or too much for routes to have chances"
                ) from None
            return pd.Series(
                np.bincount(self.ways.links, flows[: self.junctions.arcs]) / len(sample), self.labels
            )

        return shares

    def links(self, estimate: Estimate) -> pd.DataFrame:
        """With the `offset`: how much of each cost the link's features do not explain."""
        assert estimate.offsets is not None
        count, bound_for = len(self.labels), self.areas[self.sample.situations["destination"]]
        offsets = (
            np.bincount(bound_for, minlength=len(estimate.offsets))
            @ estimate.offsets[:, :count]
            / len(bound_for)
        )
        return (
            super()
            .links(estimate)
            .assign(cost=self.features[:count] @ estimate.weights + offsets, offset=offsets)
        )
