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
from sim.metrics.rivals import Effort, Episode, Rivals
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
    """Follows one agent's cone through a run, and keeps `readings` at those `marks` where it measures.

    In the plane it measures at all of them. Otherwise it does so at powers of two, so that a figure depends
    neither on the blocks nor on the rounds still to come. An `unbounded` watch keeps every round and cut.
    """

    def __init__(
        self,
        dim: int,
        method: str,
        positive: bool,
        streams: Streams,
        marks: Indices,
        agents: int = 1,
        unbounded: bool = False,
    ) -> None:
        if dim > limits.CONE_DIMENSION:
            raise InputError(
                f"cone volume is measured up to dimension {limits.CONE_DIMENSION:,}, not {dim:,}"
            )
        self.method, self.positive, self.streams, self.marks = method, positive, streams, marks
        self.rounds = 0
        self.readings: dict[int, Volume] = {}  # By round.
        self.empty_round: int | None = None
        self.arc: Arc | None = whole_arc(positive) if dim == 2 else None  # None again once it is empty.
        self.kind = "exact" if dim == 2 else method
        rows = (
            limits.ROUNDS if unbounded else max(min(NUMBERS_EACH, NUMBERS_IN_ALL // agents) // dim, 8 * dim)
        )
        # A cone that few rounds have cut is not worth a fit, in many dimensions or for each of a crowd.
        self._first_due = _power_of_two(max(4, dim, min(agents, 64)))
        self._growth = 2 if dim <= 48 else 4  # A fit takes O(n³) time.
        self._longest_wait = _power_of_two(max(rows, self._first_due))
        self._rivals: Rivals | None = None
        if dim != 2:
            thorough = unbounded or method == "sample"
            enough = max(500, 11 * dim)  # More cuts than this change the figure by about 1% or less.
            known = KnownCuts(dim, positive, rows if thorough else min(rows, enough))
            effort = Effort.thorough(rows) if thorough else Effort.quick(dim)
            self._rivals = Rivals(known, positive, streams["probes"], effort)
        self._due = self._next_due()

    @property
    def present(self) -> Volume:
        """The volume after the latest round. It has no figure unless it was measured there."""
        if self.arc:
            start, stop = whole_arc(self.positive)
            return Volume(log10((self.arc[1] - self.arc[0]) / (stop - start)), 0.0, self.kind)
        unknown = Volume(np.nan if self.rounds else 0.0, np.nan, self.kind, self.empty_round)
        return self.readings.get(self.rounds, unknown)

    def add(self, sets: ActionSets, chosen: Matrix) -> None:
        """Take the next block of rounds."""
        start = 0
        while start < len(chosen) and self.empty_round is None:
            stop = min(len(chosen), start + self._due - self.rounds)
            self.take(sets, sets.rounds[start:stop], chosen[start:stop])
            start = stop

    def take(self, sets: ActionSets, rounds: Indices, chosen: Matrix) -> None:
        """Take some rounds of a block, which end no later than the next measurement."""
        first, self.rounds = self.rounds + 1, self.rounds + len(rounds)
        episode = Episode(sets, rounds, chosen, np.arange(first, self.rounds + 1))
        if self._rivals:
            self._rivals.take(episode)
        elif self.arc:
            with episode.blamed():
                self.arc, fatal = narrowed(self.arc, sets, rounds, chosen, self.positive, HAIR)
            if fatal is not None:
                self._close(first + fatal)
        if self.rounds == self._due:
            self._measure(is_wanted=self.rounds in self.marks)
            self._due = self._next_due()

    def finish(self) -> None:
        """Measure at the last round, just as at any other."""
        if self.rounds and self.rounds not in self.readings:
            self._measure(is_wanted=True)
        self._rivals = None

    def _next_due(self) -> int:
        if self._rivals:
            wanted = self._growth * self.rounds or self._first_due
            return min(wanted, (self.rounds // self._longest_wait + 1) * self._longest_wait)
        return int(min(self.marks[self.marks.searchsorted(self.rounds + 1) :][:1], default=limits.ROUNDS))

    def _measure(self, is_wanted: bool) -> None:
        if self._rivals:
            self._rivals.complete()
            self.kind = self.method + " by separation" * self._rivals.separated
            if (empty_round := self._rivals.known.empty_round) is not None:
                self._close(empty_round)
        if is_wanted and self.empty_round is None:
            self.readings[self.rounds] = self._volume(self._rivals.known) if self._rivals else self.present

    def _volume(self, known: KnownCuts) -> Volume:
        if self.method == "estimate":
            return Volume(known.log_share / log(10), np.nan, self.kind)
        log_share, error = known.sample(self.streams["chains"])
        return Volume(log_share / log(10), error / log(10), self.kind)

    def _close(self, empty_round: int) -> None:
        self.empty_round = empty_round
        self.readings = {number: each for number, each in self.readings.items() if number < empty_round}
        self.arc = self._rivals = None


def _power_of_two(most: int) -> int:
    return 1 << most.bit_length() - 1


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
    watch = ConeWatch(given.dim, method, positive, streams, np.empty(0, np.int64), unbounded=True)
    for number, pair in enumerate(rounds, 1):
        try:
            offer, action = _checked(pair, given.dim, positive, streams["checks"])
        except InputError as error:
            raise InputError(f"round {number}: {error}") from None
        watch.take(offer.sets, np.array([offer.index]), action)
        if watch.empty_round is not None:
            break
    watch.finish()
    return LogShare.of(watch.present)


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
