"""What every world is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sim.core import params
from sim.core.arrays import Matrix, Vector, as_vector, require_finite, unit
from sim.core.errors import InputError
from sim.core.kinds import Registry
from sim.core.streams import Streams
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Ball, Domain
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets, Oracle, Oracles, RoundError, require_oracle

Delivery = tuple[float, Callable[[], str]]  # After this long, do this, and report what it says.


@dataclass(frozen=True)
class Visit:
    """One agent's request for its next action sets."""

    first: int  # The rounds that it has had so far.
    count: int
    streams: Streams  # The agent's own.
    objectives: Matrix | None = None  # c*, for an adaptive world.
    estimate: Vector | None = None  # ĉ, for an adaptive world.


class World:
    """Offers action sets over time.

    A subclass sets `dim` in `start`, and makes one set in `action_set` or a block of them in `action_sets`.
    """

    class Params(params.Params):
        """A subclass declares its own keys here."""

    class Changes(params.Params):
        """The keys that an event may set."""

    adaptive: ClassVar[bool] = False  # It sees ĉ, so each learner gets rounds of its own.
    recorded: ClassVar[bool] = False  # The choices are replayed, and c* is unknown.

    dim: int
    domain: Domain = Ball()  # Θ. If it is positive, every objective is one of positive costs.
    diameter: float | None = None  # A true bound K on the diameter of the action sets, if one is useful.
    prior: Prior | None = None  # Made without looking at c*.
    objective: Vector | None = None  # What `objective: world` means, in users' units.
    units: Vector | None = None  # Users' amounts in one unit of each coordinate, where they are standardized.
    shared: bool = False  # One agent's choice changes what others are offered: see `shelve` and `take`.
    shuffled: bool = False  # It replays a log in random order.
    length: int | None = None  # The most rounds that it has.
    rows_per_round: int = 1  # The vectors that one set holds, which limits the size of a block.
    times: Vector | None = None  # The time of each recorded round.
    numeraire: int | None = None  # The coordinate to which the estimates also give ratios.
    notes: Sequence[str] = ()  # What users should hear about how their input was read.

    def __init__(self, params: Any, streams: Streams) -> None:
        self.params = params
        self.streams = streams
        self.start()
        if not isinstance(getattr(self, "dim", None), int | np.integer):
            raise InputError(f"{type(self).__name__}.start() must set self.dim to a whole number")
        if self.objective is not None:
            self.objective = require_finite(
                as_vector(self.objective, self.dim, "its objective"), "its objective"
            )

    def start(self) -> None:
        """Set `dim`, and whichever other attributes differ from the defaults."""

    def action_set(self, rng: np.random.Generator) -> Oracle:
        """The next round's set: any object with `argmax`."""
        raise NotImplementedError(f"{type(self).__name__} must define action_set(rng)")

    def action_sets(self, visit: Visit) -> ActionSets:
        sets: list[Oracle] = []
        try:
            while len(sets) < visit.count:
                sets.append(require_oracle(self.action_set(visit.streams["sets"])))
        except Exception as error:
            raise RoundError(len(sets), "world", error) from error
        return Oracles(sets, self.dim)

    def replay(self, visit: Visit) -> Matrix:
        """The choices that were made, in a recorded world."""
        raise NotImplementedError

    def random_objective(self, rng: np.random.Generator) -> Vector:
        """What `objective: random` means, in the standardized coordinates."""
        return unit(
            rng.uniform(0.5, 1.5, self.dim) if self.domain.positive else rng.standard_normal(self.dim)
        )

    def foresee(self, changes: Any) -> None:
        """Check an event's changes before the run, and widen `diameter` if they need it."""

    def change(self, changes: Any) -> str:
        """Apply an event's changes, and say what happened."""
        raise NotImplementedError(f"{type(self).__name__} must define change(changes)")

    def shelve(self, sets: ActionSets, index: int) -> None:
        """In a shared world, cut a round that was drawn earlier down to what is there now."""

    def take(self, action: Vector) -> list[Delivery]:
        """In a shared world, hand over what was chosen, and order more."""
        return []

    def names(self) -> Sequence[str]:
        """What users call each coordinate."""
        return [f"c{index + 1}" for index in range(self.dim)]

    def places(self) -> dict[str, Vector]:
        """Where each coordinate is drawn: a cell's `row` and `column`, or a link's `x0`, `y0`, `x1`, `y1`."""
        return {}

    def blind_spots(self) -> BlindSpots:
        """The directions along which none of its sets varies."""
        return BlindSpots(self.dim)


WORLDS = Registry("world", World, "sim.worlds")
