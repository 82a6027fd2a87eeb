"""Finding the cuts that matter among a run's rounds, with a few oracle calls for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix
from sim.core.errors import RunError
from sim.geometry.rivals import draw_back, separate
from sim.metrics.known_cuts import KnownCuts
from sim.sets.base import ActionSets, RoundError

# How far from the fit's mean a probe lies, in standard deviations.
SCREENING = 6.0  # A false alarm costs only a listing, so these reach far.
# The next two are for a measurement's first pass, and for its others.
SEPARATING = 3.0, 1.5  # Wide at first, since a round that no probe beats is let go; then just outside.
CENTRAL = 0.0, 0.5  # Neighbours are listed where the choice is best, but not twice from one place.

NEAR = 7.0  # A round with no cut within so many deviations is let go, since the cone only narrows.
MOST_PASSES = 30


@dataclass(frozen=True)
class Effort:
    listed: int  # Up to this round, sets that list their facets are not screened.
    kept: int  # Up to this one, the others are asked again even if they have given no near cut.
    tolerance: float  # The last pass lowers the log of the share by less than this part of it.
    cross_check: bool  # Whether sets that list their neighbours are separated too.

    @classmethod
    def quick(cls, dim: int) -> Effort:
        return cls(listed=10 * dim, kept=0, tolerance=0.01, cross_check=False)

    @classmethod
    def thorough(cls, rounds: int) -> Effort:
        return cls(listed=rounds, kept=rounds, tolerance=0.001, cross_check=True)


@dataclass(frozen=True)
class Episode:
    """Some rounds of a block, the actions chosen in them, and their numbers in the run."""

    sets: ActionSets
    rounds: Indices
    chosen: Matrix
    numbers: Indices

    def __len__(self) -> int:
        return len(self.rounds)

    def __getitem__(self, rows: slice | Flags | Indices) -> Episode:
        return Episode(self.sets, self.rounds[rows], self.chosen[rows], self.numbers[rows])

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except RoundError as error:
            raise RunError(f"round {self.numbers[self.rounds == error.index][0]}: {error}") from error


class Rivals:
    """Lists the facets of the rounds that can, and holds the others, to be asked as the cone narrows."""

    def __init__(self, known: KnownCuts, positive: bool, rng: np.random.Generator, effort: Effort) -> None:
        self.known = known
        self.positive = positive
        self.rng = rng
        self.effort = effort
        self.separated = False  # Whether any set could not list its facets.
        self._lists: bool | None = None  # Whether the first one could.
        self._screen: Matrix | None = None
        self._held: list[Episode] = []

    def take(self, episode: Episode) -> None:
        if self._lists is None:
            self._lists = episode.sets.facets(episode.rounds[:1], episode.chosen[:1]) is not None
        if not (self._lists and self._list(self._screened(episode))):
            self._held.append(episode)
            self.separated = True

    def complete(self) -> None:
        """Fit the cuts so far. Then ask the held rounds from the new fit, until that adds little."""
        known, self._screen, self._held = self.known, None, _joined(self._held)
        known.update()
        for turn in range(MOST_PASSES):
            if not self._held:
                return
            if known.is_empty:  # A cut that is still missing may have emptied it sooner.
                known.rewind()
            before = known.log_share
            self._ask(CENTRAL[turn > 0], SEPARATING[turn > 0])
            known.update()
            self._let_go()
            # The 10 keeps a wide cone, whose log is near zero, from being asked for ever.
            is_shrinking = before - known.log_share > self.effort.tolerance * (10 - known.log_share)
            if turn and not (is_shrinking or known.is_empty):
                return

    def _ask(self, central: float, separating: float) -> None:
        """The fewer the rounds, the more of the cone's facets each has, and the more it is asked."""
        dim = len(self.known.inside)
        share = ceil(dim / sum(map(len, self._held)))
        probe = self._probes(1, central)[:1]
        # After few rounds the cone is wide, and many of its facets are no neighbours of any one action.
        separates_all = self.effort.cross_check or all(2 * each.numbers[-1] < dim for each in self._held)
        for each in self._held:
            with each.blamed():
                listed = each.sets.neighbours(each.rounds, each.chosen, probe, 6 * share)
                if listed:
                    self.known.add(listed[0], each.numbers[listed[1]])
                if not listed or separates_all:
                    self._separate(each, 2 * share - 1, separating)

    def _separate(self, episode: Episode, pairs: int, reach: float) -> None:
        """A probe that beats the choice is drawn back and put again, for a cut that passes nearer."""
        asked = episode[np.arange(len(episode)).repeat(2 * pairs)]
        probes = self._probes(len(episode) * pairs, reach)
        steer = partial(draw_back, self._admissible(self.known.fit.mean))
        cuts, found = separate(asked.sets.solve, asked.rounds, asked.chosen, probes, 2, steer)
        self.known.add(cuts, asked.numbers[found])

    def _let_go(self) -> None:
        known = self.known
        if known.empty_round is None:
            near, last = known.rounds[known.fit.distances(known.cuts) < NEAR], self.effort.kept
        else:
            near, last = known.rounds[:0], known.empty_round - 1
        kept = (each[np.isin(each.numbers, near) | (each.numbers <= last)] for each in self._held)
        self._held = [each for each in kept if len(each)]

    def _screened(self, episode: Episode) -> Episode:
        if self._screen is None:
            self._screen = self._probes(2, SCREENING)
        if (telling := episode.numbers <= self.effort.listed).all():
            return episode
        with episode.blamed():
            for probe in self._screen[:, None]:
                telling[separate(episode.sets.solve, episode.rounds, episode.chosen, probe)[1]] = True
        return episode[telling]

    def _list(self, episode: Episode) -> bool:
        start, size = 0, 1
        while len(batch := episode[start : start + size]):  # One round may have thousands of facets.
            if (listed := batch.sets.facets(batch.rounds, batch.chosen)) is None:
                return False
            self.known.add(listed[0], batch.numbers[listed[1]])
            start, size = start + size, max(1, size * 2**18 // max(listed[0].size, batch.chosen.size))
        return True

    def _probes(self, pairs: int, reach: float) -> Matrix:
        """Draws from the fit, stretched to `reach`, each followed by its opposite."""
        fit = self.known.fit
        offsets = fit.deviations(self.rng, pairs)[:, None] * [[reach], [-reach]]
        return self._admissible(fit.mean + offsets.reshape(2 * pairs, -1))

    def _admissible(self, objectives: Matrix) -> Matrix:
        return np.abs(objectives) if self.positive else objectives


def _joined(held: list[Episode]) -> list[Episode]:
    """As few blocks as can be, since each call has a cost, and trips from one origin share a search."""
    kins: dict[Hashable, list[Episode]] = defaultdict(list)
    for each in held:
        kins[each.sets.kin].append(each)
    return [
        Episode(
            *parts[0].sets.joined([(each.sets, each.rounds) for each in parts]),
            np.concatenate([each.chosen for each in parts]),
            np.concatenate([each.numbers for each in parts]),
        )
        for parts in kins.values()
    ]
