"""A log of choices among listed alternatives."""

from typing import Any

import numpy as np

from sim.core import limits
from sim.core.arrays import Indices, Matrix
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.base import Recording, Situations
from sim.data.logs.keys import LogKeys
from sim.data.logs.layouts import Options, long_options, plain, usual_availability, wide_options
from sim.geometry.blind_spots import BlindSpots
from sim.sets.menus import Menus

GRAIN = 2.0**-36  # Standardized features are rounded to this, so that their units do not even decide a tie.


class Choices(Recording):
    def __init__(self, situations: Situations, keys: LogKeys) -> None:
        found = None if keys.available else usual_availability(situations.table, keys)
        keys = keys.model_copy(update={"available": keys.available or found})
        listed = (long_options if keys.form == "long" else wide_options)(situations, keys)
        super().__init__(situations)
        self.notes += [f"Took '{found}' to say which alternatives were available"] if found else []
        rows, rounds = self._group(listed.situation, listed.available)
        self.rows_per_round = int(np.diff(self.starts).max())
        self.names, self.options = list(keys.features), listed.features[rows]
        if keys.constants:
            self._add_constants(listed, rows, keys.reference)
        self.seeded = keys.ties == "seeded"
        shifted = self.options - np.minimum.reduceat(self.options, self.starts[:-1])[rounds]
        centred = (
            shifted - (np.add.reduceat(shifted, self.starts[:-1]) / np.diff(self.starts)[:, None])[rounds]
        )
        scatter = centred.T @ centred / len(rows)
        # Differences that are only the rounding of equal numbers must not be blown up to a feature.
        varies = shifted.max(axis=0) > 1e-13 * np.abs(self.options).max(axis=0)
        spreads = np.where(varies & (scatter.diagonal() > 0), np.sqrt(scatter.diagonal()), np.inf)
        self._correlations = scatter / np.outer(spreads, spreads)
        self._spreads = np.where(spreads < np.inf, spreads, 1.0)
        standard = np.rint(shifted / (spreads * GRAIN)) * GRAIN
        if keys.standardize:
            self.options, self.units = standard, self._spreads
        chosen = listed.chosen[rows]
        if self.seeded:  # The seeded order starts from one that the options' values alone decide.
            order = np.lexsort((standard @ np.random.default_rng(0).random(len(self.names)), rounds))
            self.options, chosen = self.options[order], chosen[order]
        (self.chosen,) = chosen.nonzero()

    def _add_constants(self, listed: Options, rows: Indices, reference: str | None) -> None:
        """In the order of their popularity, which neither the rows' order nor the codes change."""
        offered = listed.alternative[rows]
        wins = np.bincount(offered, listed.chosen[rows])
        ranked = sorted(
            np.unique(offered).tolist(), key=lambda code: (-wins[code], plain(listed.names[code]))
        )
        by_name = {plain(listed.names[code]): code for code in ranked}
        if reference and plain(reference) not in by_name:
            raise InputError(
                f"there is no alternative '{reference}'. {did_you_mean(reference, listed.names)}"
            )
        ranked.remove(base := by_name[plain(reference)] if reference else ranked[0])
        if 8 * len(ranked) * max(len(rows), len(ranked)) > limits.DATA_FILE_BYTES / 4:
            raise InputError(f"{len(ranked) + 1:,} alternatives are too many to give each a constant")
        if not ranked and not self.names:
            raise InputError("with one alternative and no features, there is nothing to learn")
        self.names += [f"{listed.names[code]} (vs {listed.names[base]})" for code in ranked]
        self.options = np.hstack([self.options, offered[:, None] == np.array(ranked, np.int64)])

    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> Menus:
        rows, owners = self._rows_of(rounds)
        if self.seeded:
            rows = rows[np.lexsort((ties.random(len(rows)), owners))]
        return Menus(self.options[rows], owners.searchsorted(np.arange(len(rounds) + 1)))

    def choices(self, rounds: Indices, closed: Any) -> Matrix:
        return self.options[self.chosen[rounds]]

    def blind_spots(self) -> BlindSpots:
        """Features that never differ within a situation, and combinations of them that never do."""
        variances, directions = np.linalg.eigh(self._correlations)
        unseen = directions.T[variances < 1e-12 * len(variances)]
        unseen[np.abs(unseen) < 1e-6] = 0
        return BlindSpots(len(self.names), unseen if self.units is not None else unseen / self._spreads)
