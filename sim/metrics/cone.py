"""The volume of the cone of objectives that explain every choice so far."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log, log10
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, ValidationError

from sim.core import limits
from sim.core.arrays import Indices, Matrix, as_vector, require_finite
from sim.core.errors import InputError
from sim.core.kernels import ROUNDING
from sim.core.params import Dimension, Params, in_one_line
from sim.core.streams import Streams
from sim.geometry.arcs import HAIR, Arc, narrowed, whole_arc
from sim.geometry.domains import AnyDomain, Domain
from sim.metrics.known_cuts import KnownCuts
from sim.metrics.rivals import Rivals
from sim.sets.base import ActionSet, ActionSets, Oracle, as_action_set

NUMBERS_EACH = 2**19  # The most that one watch holds in cuts, and again in rounds to ask again.
NUMBERS_IN_ALL = 2**25  # The same for all agents together.


@dataclass(frozen=True)
class Volume:
    log10: float  # Of the share of the starting directions that is left. NaN once the cone is empty.
    error: float  # Its standard error. NaN where the method has none.
    kind: str  # How it was found.
    empty_round: int | None = None  # The round that left the cone with no interior.


class ConeWatch:
    """Follows one agent's cone through a run, and measures it at some of the `marks`.

    It measures, and draws probes, only at rounds that are fixed in advance and grow geometrically, so no
    result depends on the block size. A `thorough` watch keeps every round, and asks until it learns no more.
    """

    def __init__(
        self,
        dim: int,
        method: str,
        positive: bool,
        streams: Streams,
        marks: Indices,
        agents: int = 1,
        thorough: bool = False,
    ) -> None:
        if dim > limits.CONE_DIMENSION:
            raise InputError(
                f"cone volume is measured up to dimension {limits.CONE_DIMENSION:,}, not {dim:,}"
            )
        self.readings: dict[int, Volume] = {}  # By round.
        self.latest = Volume(0.0, np.nan, "exact" if dim == 2 else method)
        self.arc: Arc | None = whole_arc(positive) if dim == 2 else None  # None again once it is empty.
        self.dim, self.method, self.positive, self.streams, self.marks = dim, method, positive, streams, marks
        self.rounds = self._measured = 0
        self._crowded, self._thorough = agents > 100, thorough
        self._rivals: Rivals | None = None
        if dim != 2:
            rows = min(NUMBERS_EACH, NUMBERS_IN_ALL // agents) // dim
            room, held, listed = max(min(rows, 500 + 12 * dim), 8 * dim), rows, 10 * dim
            if method == "sample":
                room, listed = max(room, min(rows, 4 * room)), rows
            if thorough:
                room = held = listed = limits.ROUNDS
            self._rivals = Rivals(KnownCuts(dim, positive, room), positive, streams["probes"], held, listed)
        self._due = self._next_due()

    def add(self, sets: ActionSets, chosen: Matrix) -> None:
        """Take the next block of rounds."""
        start = 0
        while start < len(chosen) and self.latest.empty_round is None:
            stop = min(len(chosen), start + self._due - self.rounds)
            self.take(sets, sets.rounds[start:stop], chosen[start:stop])
            start = stop

    def take(self, sets: ActionSets, rounds: Indices, chosen: Matrix) -> None:
        """Take some rounds of a block, which end no later than the next measurement."""
        first, self.rounds = self.rounds + 1, self.rounds + len(rounds)
        if self._rivals:
            self._rivals.search(sets, rounds, chosen, np.arange(first, self.rounds + 1))
        elif self.arc:
            self.arc, fatal = narrowed(self.arc, sets, rounds, chosen, self.positive, HAIR)
            if fatal is not None:
                self._close(first + fatal, "exact")
        if self.rounds == self._due:
            self._measure(final=False)
            self.readings[self.rounds] = self.latest
            self._due = self._next_due()

    def finish(self) -> None:
        """Bring `latest` up to the last round."""
        unsure = self._rivals and (self._thorough or (self._rivals.separated and not self._crowded))
        if unsure or self._measured < self.rounds:
            self._measure(final=True)
        self._rivals = None

    def _next_due(self) -> int:
        """In the plane, the next mark. Otherwise the first that is far enough ahead, if it is not too far."""
        earliest = self.rounds + 1
        if self.dim != 2:
            growth = 1.9 if self.dim <= 48 else 2.8  # A fit costs far more in many dimensions.
            earliest = max(int(growth * self.rounds), self.dim // 4, 64 if self._crowded else 4)
        upcoming = self.marks[self.marks.searchsorted(earliest) :][:1].tolist()
        return int(min([*upcoming, limits.ROUNDS if self.dim == 2 else 2 * earliest]))

    def _measure(self, final: bool) -> None:
        self._measured = self.rounds
        if self.arc:
            start, stop = whole_arc(self.positive)
            self.latest = Volume(log10((self.arc[1] - self.arc[0]) / (stop - start)), 0.0, "exact")
        if self._rivals is None:
            return
        rivals, known = self._rivals, self._rivals.known
        self._gather(rivals, final)
        kind = f"{self.method} by separation" if rivals.separated else self.method
        if known.empty_round is not None:
            self._close(known.empty_round, kind)
        elif self.method == "estimate":
            self.latest = Volume(known.log_share / log(10), np.nan, kind)
        elif final or not self._thorough:
            log_share, error = known.sample(self.streams["chains"])
            self.latest = Volume(log_share / log(10), error / log(10), kind)

    def _gather(self, rivals: Rivals, final: bool) -> None:
        """Fit the cuts so far. Where they come from separation, ask the held rounds for missing ones."""
        passes, steps = 1 + (final and self._crowded), 2
        queries = min(4 * self.rounds, max(self.rounds, 4 * self.dim), 1000 if final else 500)
        if self._thorough or self.method == "sample":
            passes, steps, queries = 20 if final else 2, 6, max(min(self.rounds, rivals.held), 10 * self.dim)
        rivals.known.update()
        for _ in range(passes if rivals.separated else 0):
            if rivals.known.empty_round is None:
                rivals.revisit(queries, steps)
            if not rivals.known.update():
                break
        rivals.renew()

    def _close(self, empty_round: int, kind: str) -> None:
        self.latest = Volume(np.nan, np.nan, kind, empty_round)
        self.readings = {number: each for number, each in self.readings.items() if number < empty_round}
        self.arc = self._rivals = None


class LogShare(float):
    """A log₁₀ share of directions, with its standard `error`, its `kind`, and any `empty_round`."""

    error: float
    kind: str
    empty_round: int | None

    @classmethod
    def of(cls, volume: Volume) -> Self:
        share = cls(volume.log10 if volume.empty_round is None else -np.inf)
        share.error, share.kind, share.empty_round = volume.error, volume.kind, volume.empty_round
        return share


class _ConeArguments(Params):
    dim: Dimension
    method: Literal["estimate", "sample"]
    domain: AnyDomain
    seed: int = Field(ge=0)


def cone_volume(
    rounds: Iterable[tuple[Oracle, ArrayLike]],
    dim: int,
    method: str = "estimate",
    domain: Domain | str | dict[str, Any] | None = None,
    seed: int = 0,
) -> LogShare:
    """log₁₀ of the share of directions for which the action in each (set, action) pair is optimal.

    With a `domain` of costs, "box" or "simplex", it is the share of the positive directions. It is −inf
    if they leave no interior. The result is a float, which also has `error`, `kind` and `empty_round`.
    """
    try:
        given = _ConeArguments.model_validate(
            {"dim": dim, "method": method, "domain": domain or "ball", "seed": seed}
        )
    except ValidationError as error:
        raise InputError(f"cone_volume: {in_one_line(error)}") from None
    positive, streams = given.domain.positive, Streams(given.seed, "cone")
    watch = ConeWatch(given.dim, method, positive, streams, np.empty(0, np.int64), thorough=True)
    for number, pair in enumerate(rounds, 1):
        try:
            offer, action = _checked(pair, given.dim, positive, streams["checks"])
        except InputError as error:
            raise InputError(f"round {number}: {error}") from None
        watch.take(offer.sets, np.array([offer.index]), action)
        if watch.latest.empty_round is not None:
            break
    watch.finish()
    return LogShare.of(watch.latest)


def _checked(pair: Any, dim: int, positive: bool, rng: np.random.Generator) -> tuple[ActionSet, Matrix]:
    """Refuse an action that beats its whole set for some objective."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("expected a pair of an action set and the action taken")
    offer = as_action_set(pair[0], dim)
    if offer.sets.dim != dim:
        raise InputError(f"the set has dimension {offer.sets.dim}, not {dim}")
    action = require_finite(as_vector(pair[1], dim, "the action"), "the action")
    probes = np.vstack([action, np.ones(dim), rng.standard_normal((2, dim))])
    probes = np.abs(probes) if positive else probes
    best = offer.argmax_each(probes)
    lead, size = (
        (probes * (action - best)).sum(axis=1),
        (np.abs(probes) * (abs(action) + abs(best))).sum(axis=1),
    )
    if (lead > 1000 * ROUNDING * size).any():
        raise InputError(
            "the action is not in the set: it is better than the best action that the set offers"
        )
    return offer, action[None].copy()
