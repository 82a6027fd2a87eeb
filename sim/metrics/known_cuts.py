"""A bounded store of a cone's cuts, with the Gaussian that fits them."""

from bisect import bisect_left
from dataclasses import replace
from math import log

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector, unit
from sim.geometry.cuts import Interior, fingerprints
from sim.geometry.propagation import ConeFit
from sim.geometry.sampler import sampled_log_share


class KnownCuts:
    """Keeps the `room` cuts that pass nearest to the fit, whatever the batches in which they come."""

    def __init__(self, dim: int, positive: bool, room: int) -> None:
        self.room = room
        self.fit = ConeFit(np.eye(dim), np.zeros(dim))
        self.log_start = -dim * log(2) * positive  # The share of all directions that is allowed at the start.
        self.log_share = 0.0  # Of those, by EP.
        self.inside = np.ones(dim)  # A direction strictly inside every cut.
        self.empty_round: int | None = None
        self.cuts, self.rounds, self.sites = np.empty((0, dim)), np.empty(0, np.int64), np.empty((0, 2))
        self._new: list[tuple[Matrix, Indices]] = []
        self._waiting = 0
        if positive:
            self.cuts, self.rounds = np.eye(dim), np.zeros(dim, np.int64)
            self.fit, self.sites = ConeFit.of_orthant(dim)

    @property
    def is_empty(self) -> bool:
        return self.empty_round is not None and self.empty_round in self.rounds

    def rewind(self) -> None:
        """Go back to the cone as it was before `empty_round`."""
        assert self.empty_round is not None
        self._keep(self.rounds < self.empty_round)
        self.log_share = 0.0
        self._refit()

    def add(self, cuts: Matrix, rounds: Indices) -> None:
        if len(cuts):
            self._new.append((unit(cuts), rounds))
            self._waiting += len(cuts)
        if self._waiting > 2 * self.room:
            self._new = [self._nearest_new()]
            self._waiting = len(self._new[0][0])

    def update(self) -> None:
        """Fit the new cuts, or find the round that left no interior."""
        if not self._new:
            return
        new, rounds = self._nearest_new()
        self._new, self._waiting, known = [], 0, len(self.cuts)
        cuts, rounds = np.vstack([self.cuts, new]), np.append(self.rounds, rounds)
        rows, rounds = _distinct(cuts, rounds)
        self.cuts, self.rounds = cuts[rows], rounds
        self.sites = np.vstack([self.sites, np.zeros((len(new), 2))])[rows]
        if len(rows) == known:
            return
        self._refit()
        if len(rows) > self.room and not self.is_empty:
            distances = np.where(self.sites[:, 0] > 0, -np.inf, self.fit.distances(self.cuts))
            self._keep(self._least(distances) | (self.rounds == 0))

    def sample(self, rng: np.random.Generator) -> tuple[float, float]:
        """The log of the share that is left, by sampling, and its standard error."""
        if not self.rounds.any():
            return 0.0, 0.0
        log_share, error = sampled_log_share(self.cuts, self.sites[:, 0] > 0, self.inside, rng)
        return min(log_share - self.log_start, 0.0), error

    def _keep(self, rows: Flags) -> None:
        self.cuts, self.rounds, self.sites = self.cuts[rows], self.rounds[rows], self.sites[rows]

    def _nearest_new(self) -> tuple[Matrix, Indices]:
        cuts, rounds = (np.concatenate(parts) for parts in zip(*self._new, strict=True))
        rows, rounds = _distinct(cuts, rounds)
        cuts = cuts[rows]
        if len(rows) > self.room:
            near = self._least(self.fit.distances(cuts))
            return cuts[near], rounds[near]
        return cuts, rounds

    def _least(self, distances: Vector) -> Flags:
        return distances <= np.partition(distances, self.room)[self.room]

    def _refit(self) -> None:
        fit, sites = replace(self.fit), self.sites.copy()
        if not fit.enter(self.cuts, sites, 8):
            program = Interior(unit(self.cuts @ self.fit.frame))
            if (point := program.point()) is None:
                self.empty_round = self._first_without_interior(program)
                return
            if not fit.enter(self.cuts, sites, 200):  # Too thin for EP; later cuts may yet settle it.
                self.inside, self.log_share = self.fit.frame @ point, np.nan
                return
        self.inside = fit.mean
        # The cone never grows, so a rise could only be the method's own error.
        self.log_share = float(np.fmin(fit.settle(self.cuts, sites) - self.log_start, self.log_share))
        self.fit, self.sites = fit, sites

    def _first_without_interior(self, program: Interior) -> int:
        ends = np.flatnonzero(np.diff(self.rounds, append=-1)).tolist()  # The last cut of each round.
        first = bisect_left(ends, True, hi=len(ends) - 1, key=lambda end: program.point(end + 1) is None)
        return int(self.rounds[ends[first]])


def _distinct(cuts: Matrix, rounds: Indices) -> tuple[Indices, Indices]:
    """The first row of each distinct cut, and the earliest round that it came from, sorted by that."""
    _, rows, kinds = np.unique(fingerprints(cuts), return_index=True, return_inverse=True)
    earliest = rounds[rows]
    np.minimum.at(earliest, kinds, rounds)
    order = earliest.argsort(kind="stable")
    return rows[order], earliest[order]
