"""A log of choices among listed alternatives, as rounds."""

from typing import Any

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.data.logs.design import Design
from sim.data.logs.keys import LogKeys
from sim.data.logs.recording import Recording
from sim.data.logs.sample import Sample
from sim.geometry.blind_spots import BlindSpots
from sim.sets.menus import Menus

GRAIN = 2.0**-36  # Standardized features are rounded to this, so that their units do not even decide a tie.


class Choices(Recording):
    def __init__(self, sample: Sample, keys: LogKeys, earlier: Choices | None = None) -> None:
        """The later parts of a log take their features and their units from an `earlier` one."""
        super().__init__(sample)
        self._design: Design = earlier._design if earlier else Design(sample, keys)
        features, rounds, starts = self._design, sample.owners, sample.starts
        self.rows_per_round = int(np.diff(starts).max())
        self.names, self.options = features.names, features.matrix(sample).take(features.shown, axis=1)
        self.seeded = keys.ties == "seeded"
        shifted = self.options - np.minimum.reduceat(self.options, starts[:-1])[rounds]
        centred = shifted - (np.add.reduceat(shifted, starts[:-1]) / np.diff(starts)[:, None])[rounds]
        scatter = centred.T @ centred / len(rounds)
        # Differences that are only the rounding of equal numbers must not be blown up to a feature.
        varies = shifted.max(axis=0) > 1e-13 * np.abs(self.options).max(axis=0)
        varies &= scatter.diagonal() > 0
        own = np.where(varies, np.sqrt(scatter.diagonal()), 1.0)
        self._spreads: Vector = earlier._spreads if earlier else own
        spreads = np.where(varies, self._spreads, np.inf)
        self.correlations = scatter / np.outer(spreads, spreads)
        standard = np.rint(shifted / (spreads * GRAIN)) * GRAIN
        if keys.standardize:
            self.options, self.units = standard, self._spreads
        chosen = sample.rows["amount"].to_numpy()
        if self.seeded:  # The seeded order starts from one that the options' values alone decide.
            order = np.lexsort((standard @ np.random.default_rng(0).random(len(self.names)), rounds))
            self.options, chosen = self.options[order], chosen[order]
        (self.chosen,) = chosen.nonzero()

    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> Menus:
        rows, owners = self.sample.rows_of(rounds)
        if self.seeded:
            rows = rows[np.lexsort((ties.random(len(rows)), owners))]
        return Menus(self.options[rows], owners.searchsorted(np.arange(len(rounds) + 1)))

    def choices(self, rounds: Indices, closed: Any) -> Matrix:
        return self.options[self.chosen[rounds]]

    def blind_spots(self, correlations: Matrix | None = None) -> BlindSpots:
        """Features that never differ within a situation, and combinations of them that never do."""
        variances, directions = np.linalg.eigh(self.correlations if correlations is None else correlations)
        unseen = directions.T[variances < 1e-12 * len(variances)]
        unseen[np.abs(unseen) < 1e-6] = 0
        return BlindSpots(len(self.names), unseen if self.units is not None else unseen / self._spreads)
