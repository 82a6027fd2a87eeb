"""Finding the cuts that matter among a run's rounds, with a few oracle calls for each."""

from functools import partial

import numpy as np

from sim.core.arrays import Indices, Matrix
from sim.geometry.rivals import draw_back, separate
from sim.metrics.known_cuts import KnownCuts
from sim.sets.base import ActionSets

# How far from the mean a probe lies, in standard deviations. Probes come in opposite pairs.
SCREENING = np.array([6.0, 6.0])  # A false alarm costs only a listing, so these reach far.
SEPARATING = np.array([1.5])
REVISITING = 1.5


class Rivals:
    """Screens rounds with probes from around the cone, and asks early rounds again as it narrows."""

    def __init__(
        self, known: KnownCuts, positive: bool, rng: np.random.Generator, held: int, listed: int
    ) -> None:
        self.known = known
        self.positive = positive
        self.rng = rng
        self.held = held  # Rounds up to this one are held, with their blocks, to be asked again.
        self.listed = listed  # Up to this one, sets that can list their facets are not screened.
        self.lists: bool | None = None  # Whether the first set could.
        self.separated = False  # Whether any could not.
        self._probes: Matrix | None = None
        self._blocks: list[tuple[ActionSets, Indices, Matrix, Indices]] = []

    def renew(self) -> None:
        """Draw the next probes from the present fit."""
        self._probes = None

    def search(self, sets: ActionSets, rounds: Indices, chosen: Matrix, numbers: Indices) -> None:
        """Find cuts in some rounds of a block, which have those `numbers` in the run."""
        if self.lists is None:
            self.lists = sets.facets(rounds[:1], chosen[:1]) is not None
        if self._probes is None:
            reaches = SCREENING if self.lists else SEPARATING
            offsets = reaches[:, None] * self.known.fit.deviations(self.rng, len(reaches))
            self._probes = self._admissible(self.known.fit.mean + np.vstack([offsets, -offsets]))
        if self.lists and numbers[-1] > self.listed:
            telling = numbers <= self.listed
            for probe in self._probes[:, None]:
                telling[separate(sets.solve, rounds, chosen, probe)[1]] = True
            rounds, chosen, numbers = rounds[telling], chosen[telling], numbers[telling]
        if not (self.lists and self._list(sets, rounds, chosen, numbers)):
            self._separate(sets, rounds, chosen, numbers, self._probes)

    def revisit(self, queries: int, steps: int) -> None:
        """Put fresh probes to held rounds, spread evenly over them."""
        if not self._blocks:
            return
        blocks, *parts = zip(*self._blocks, strict=True)
        rounds, chosen, numbers = map(np.concatenate, parts)
        starts = np.cumsum([0, *map(len, parts[0])])

        def solve(objectives: Matrix, rows: Indices) -> Matrix:
            edges = rows.searchsorted(starts)
            return np.concatenate(
                [
                    blocks[block].solve(objectives[low:high], rounds[rows[low:high]])
                    for block in np.flatnonzero(np.diff(edges))
                    for low, high in [edges[block : block + 2]]
                ]
            )

        rows = np.sort(np.resize(self.rng.permutation(len(rounds)), queries))
        mean = self.known.fit.mean
        probes = self._admissible(mean + REVISITING * self.known.fit.deviations(self.rng, queries))
        cuts, found = separate(
            solve, rows, chosen[rows], probes, steps, partial(draw_back, self._admissible(mean))
        )
        self.known.add(cuts, numbers[rows[found]])

    def _list(self, sets: ActionSets, rounds: Indices, chosen: Matrix, numbers: Indices) -> bool:
        start, size = 0, 1
        while start < len(rounds):  # In batches, since one round may have thousands of facets.
            batch = slice(start, start + size)
            if (listed := sets.facets(rounds[batch], chosen[batch])) is None:
                return False
            self.known.add(listed[0], numbers[batch][listed[1]])
            start, size = start + size, max(1, size * 2**18 // max(listed[0].size, size * sets.dim))
        return True

    def _separate(
        self, sets: ActionSets, rounds: Indices, chosen: Matrix, numbers: Indices, probes: Matrix
    ) -> None:
        self.separated = True
        for probe in probes[:, None]:
            cuts, lost = separate(sets.solve, rounds, chosen, probe)
            self.known.add(cuts, numbers[lost])
        if (early := numbers <= self.held).any():
            self._blocks.append((sets, rounds[early], chosen[early], numbers[early]))

    def _admissible(self, objectives: Matrix) -> Matrix:
        return np.abs(objectives) if self.positive else objectives
