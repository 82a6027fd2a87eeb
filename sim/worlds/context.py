"""Any world with a context: the objective is a matrix, with a row for each of the world's coordinates."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Any

import numpy as np
lazy from scipy import sparse

from sim.core import limits
from sim.core.arrays import Flags, Matrix, Vector, unit
from sim.core.errors import InputError
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets
from sim.sets.contexts import Contextual
from sim.worlds.base import AdaptiveWorld, BlockWorld, RecordedWorld, Visit, World, caller, timeline_of
from sim.worlds.context_keys import Context
from sim.worlds.log_form import LogForm

CONSTANT = ""  # The name of the feature that is always 1. It comes last.


def with_context(world: World) -> World:
    """The world as its key `context` asks. A key of its own by that name is its own business."""
    if not isinstance(getattr(world.params, "context", None), Context):
        return world
    if isinstance(world, AdaptiveWorld | RecordedWorld):
        raise InputError("a world that adapts to the learner, or replays a log, cannot have a `context`")
    return InContext(world)


class InContext(BlockWorld):
    """Wraps a `plain` world, which sees only its own sets and actions."""

    def __init__(self, plain: World) -> None:
        self.plain = plain
        super().__init__(plain.params, plain.streams)
        self._timeline = timeline_of(plain)

    def start(self) -> None:
        plain, self.features = self.plain, [*self.params.context.names, CONSTANT]
        self.width = width = len(self.features)
        self.dim = plain.dim * width
        if self.dim > limits.DIMENSION:
            raise InputError(f"with this context the dimension is {self.dim:,}, above {limits.DIMENSION:,}")
        self.stateless, self.domain, self.notes = plain.stateless, plain.domain, plain.notes
        self.length, self.times, self.rows_per_round = plain.length, plain.times, plain.rows_per_round
        self.units = None if plain.units is None else np.repeat(plain.units, width)
        self.numeraire = None if plain.numeraire is None else (plain.numeraire + 1) * width - 1
        self.prior = plain.prior and self._prior(plain.prior)
        if plain.objective is not None:
            self.objective = self._matrix(plain.objective, self.streams["multiples"])
        self._chosen = caller(plain.chosen if callable(plain.chosen) else lambda: None, "action")
        self._widen()

    def _widen(self) -> None:
        self.diameter = self.plain.diameter and self.plain.diameter * sqrt(self.width)

    def _matrix(self, constants: Vector, rng: np.random.Generator) -> Vector:
        draw = rng.standard_exponential if self.domain.positive else rng.standard_normal
        multiples = self.params.context.strength * draw((len(constants), self.width - 1))
        return np.column_stack([constants[:, None] * multiples, constants]).ravel()

    def _prior(self, plain: Prior) -> Prior:
        """The plain prior for the constants, and the first moments of `_matrix` for the multiples."""
        is_constant = np.eye(self.width)[-1]
        strengths = self.params.context.strength * (1 - is_constant)
        pairs = np.column_stack([np.arange(len(plain.mean)), plain.partners])
        return Prior(
            np.kron(plain.mean, is_constant + self.domain.positive * strengths),
            np.kron(plain.spread, is_constant) + np.kron(np.hypot(plain.mean, plain.spread), strengths),
            np.kron(plain.patterns, is_constant) if len(plain.patterns) else None,
            map(tuple, (pairs[pairs[:, 0] < pairs[:, 1]] + 1) * self.width - 1),
        )

    def random_objective(self, rng: np.random.Generator) -> Vector:
        return unit(self._matrix(np.asarray(self.plain.random_objective(rng), float), rng))

    def action_sets(self, visit: Visit) -> Contextual:
        lowest = 0 if self.domain.positive else -1
        drawn = visit.streams["context"].uniform(lowest, 1, (visit.count, self.width - 1))
        return Contextual(self.plain.action_sets(visit), np.column_stack([drawn, np.ones(visit.count)]))

    def round_objectives(self, visit: Visit, sets: Any, hidden: Matrix) -> Matrix:
        self.plain.round_objectives(visit, sets.plain, sets.weights(hidden, sets.rounds))  # It may take note.
        return hidden

    def chosen(self, action: Vector, time: float, agent: str) -> None:
        self._chosen(self._plain(action), time, agent)

    def _plain(self, actions: Matrix) -> Matrix:
        return actions[..., self.width - 1 :: self.width].copy()

    def shelve(self, sets: Any, index: int) -> None:
        self.plain.shelve(sets.plain, index)

    def tally(self, sets: Any, chosen: Matrix) -> None:
        if isinstance(self.plain, BlockWorld):
            self.plain.tally(sets.plain, self._plain(chosen))

    def outcomes(self) -> Mapping[str, float]:
        return self.plain.outcomes() if callable(self.plain.outcomes) else {}

    def at_cap(self, sets: ActionSets, chosen: Matrix) -> Flags:
        assert isinstance(sets, Contextual)
        return self.plain.at_cap(sets.plain, self._plain(chosen))

    def largest_block(self) -> float:
        return self.plain.largest_block()

    def admit(self, agents: Sequence[str], key: str, value: Any) -> None:
        self.plain.admit(agents, key, value)
        self._widen()

    def foresee(self, changes: Any) -> None:
        self.plain.foresee(changes)
        self._widen()

    def change(self, changes: Any) -> str:
        return self.plain.change(changes)

    def log_form(self) -> LogForm:
        raise InputError("a log has no place for a context, so a world with one cannot be exported")

    def names(self) -> list[str]:
        return names_in_context(self.plain.names(), self.features)

    def declares_blind_spots(self) -> bool:
        return self.plain.declares_blind_spots()

    def blind_spots(self) -> BlindSpots:
        return blind_spots_in_context(self.plain.blind_spots() or BlindSpots(self.plain.dim), self.width)


def names_in_context(names: Sequence[str], features: Sequence[str]) -> list[str]:
    return [name if feature == CONSTANT else f"{name}, {feature}" for name in names for feature in features]


def blind_spots_in_context(plain: BlindSpots, width: int) -> BlindSpots:
    """What is hidden in the plain sets is hidden in each column of the matrix."""
    basis = sparse.kron(plain.basis, sparse.eye_array(width), format="csr") if plain.count else None
    return BlindSpots(len(plain.identifiable) * width, basis)
