"""What every world is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from sim.core import params
from sim.core.arrays import Flags, Matrix, Vector, as_vector, require_finite, unit
from sim.core.code import signature
from sim.core.errors import InputError
from sim.core.kinds import Registry
from sim.core.streams import Streams
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Ball, Domain
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets, Oracle, Oracles, RoundError, require_oracle
from sim.worlds.context_keys import Context
from sim.worlds.log_form import LogForm
from sim.worlds.timeline import Callback, Timeline


@dataclass(frozen=True)
class Visit:
    """One agent's request for its next action sets."""

    first: int  # The rounds that it has had so far.
    count: int
    streams: Streams  # The agent's own.
    agent: str = "agent"
    times: Vector | None = None  # When each round is, if there is a clock.


class World:
    """Offers action sets over time.

    A subclass sets `dim` in `start`, and makes each round's set in `action_set`. It is called once a round,
    in clock order, unless it promises that it is `stateless`.
    """

    class Params(params.Params):
        """A subclass declares its own keys here."""

        context: Context | None = None
        """Features of each round, on which the objective depends: their number, their names, or keys."""

    class Changes(params.Params):
        """The keys that an event may set."""

    stateless: bool = False  # A promise that no round changes it, which lets rounds be drawn in blocks.

    dim: int
    domain: Domain = Ball()  # Θ. If it is positive, every objective is one of positive costs.
    diameter: float | None = None  # A true bound K on the diameter of the action sets, if one is useful.
    prior: Prior | None = None  # Made without looking at c*.
    objective: Vector | None = None  # What `objective: world` means, in users' units.
    units: Vector | None = None  # Users' amounts in one unit of each coordinate, where they are standardized.
    feature_deviations: Vector | float = (
        1.0  # Where features keep their own units, errors and drift go by these.
    )
    length: int | None = None  # The most rounds that it has.
    rows_per_round: int = 1  # The vectors that one set holds, which limits the size of a block.
    times: Vector | None = None  # The time of each recorded round.
    numeraire: int | None = None  # The coordinate to which the estimates also give ratios.
    notes: Sequence[str] = ()  # What users should hear about how their input was read.

    def __init__(self, params: Any, streams: Streams) -> None:
        self.params = params
        self.streams = streams
        self._timeline = Timeline()
        self.start()
        if not isinstance(getattr(self, "dim", None), int | np.integer):
            raise InputError(f"{type(self).__name__}.start() must set self.dim to a whole number")
        if type(self).chosen is not World.chosen and not isinstance(self, BlockWorld):
            self.stateless = False  # Choices can only be heard in turn.
        if self.objective is not None:
            self.objective = require_finite(
                as_vector(self.objective, self.dim, "its objective"), "its objective"
            )

    def start(self) -> None:
        """Set `dim`, and whichever other attributes differ from the defaults."""

    def action_set(self, *args: Any, **kwargs: Any) -> Oracle:
        """The next round's set: any object with `argmax`. It gets `rng`, and `time` and `agent` if named."""
        raise NotImplementedError(f"{type(self).__name__} must define action_set(rng)")

    def chosen(self, *args: Any, **kwargs: Any) -> None:
        """Hear the `action` just taken, before the next set is made. It may name `time` and `agent` too."""

    def after(self, delay: float, function: Callback) -> None:
        """Call `function()` when so much simulated time has passed. Any text that it returns is news."""
        self._timeline.after(delay, function)

    def record(self, quantity: str, value: float, item: object = None) -> None:
        """Add a row to `results.world`, at the present time."""
        self._timeline.record(quantity, value, item)

    def outcomes(self) -> Mapping[str, float]:
        """What the run has come to so far, such as a profit: its row of `results.outcomes`."""
        return {}

    def action_sets(self, visit: Visit) -> ActionSets:
        """The sets of a block of rounds. By default it calls `action_set` for each."""
        sets: list[Oracle] = []
        try:
            for time in [0.0] * visit.count if visit.times is None else visit.times.tolist():
                self._timeline.now = time
                sets.append(require_oracle(self._make_set(visit.streams["sets"], time, visit.agent)))
        except Exception as error:
            raise RoundError(len(sets), "world", error) from error
        return Oracles(sets, self.dim)

    @cached_property
    def _make_set(self) -> Callable[[Any, float, str], Any]:
        return caller(self.action_set, "rng")

    def largest_block(self) -> float:
        """The most rounds that it may be asked for at once."""
        return inf if self.stateless else 1

    def random_objective(self, rng: np.random.Generator) -> Vector:
        """What `objective: random` means, in the standardized coordinates."""
        return unit(
            rng.uniform(0.5, 1.5, self.dim) if self.domain.positive else rng.standard_normal(self.dim)
        )

    def admit(self, agents: Sequence[str], key: str, value: Any) -> None:
        """Give some agents a `budget` or `trips` of their own."""
        raise InputError(f"in this world an agent has no `{key}`")

    def foresee(self, changes: Any) -> None:
        """Check an event's changes before the run, and widen `diameter` if they need it."""

    def change(self, changes: Any) -> str:
        """Apply an event's changes, and say what happened."""
        raise NotImplementedError(f"{type(self).__name__} must define change(changes)")

    def shelve(self, sets: ActionSets, index: int) -> None:
        """If it has state and yet makes blocks: cut a round that was drawn earlier down to what is there."""

    def round_objectives(self, visit: Visit, sets: ActionSets, hidden: Matrix) -> Matrix:
        """If it is stateless: what the agent optimizes in each round, given its c*."""
        return hidden

    def at_cap(self, sets: ActionSets, chosen: Matrix) -> Flags:
        """The rounds whose choice reached a limit that is only there to keep the sets bounded."""
        return np.zeros(len(sets), np.bool_)

    def log_form(self) -> LogForm:
        """How its rounds are exported."""
        raise InputError(
            "a log holds listed options, baskets, routes on a road network or rays, "
            "so only the worlds menu, segments, shop, network and tomography can be exported"
        )

    def names(self) -> Sequence[str]:
        """What users call each coordinate."""
        return [f"c{index + 1}" for index in range(self.dim)]

    def places(self) -> dict[str, Vector]:
        """Where each coordinate is drawn: a cell's `row` and `column`, or a link's `x0`, `y0`, `x1`, `y1`."""
        return {}

    def blind_spots(self) -> BlindSpots | None:
        """The directions along which none of its sets varies. They are sought only if this is not defined."""
        return None

    def declares_blind_spots(self) -> bool:
        """Whether it defines `blind_spots`. If not, they are found from its sets."""
        return type(self).blind_spots is not World.blind_spots


class BlockWorld(World):
    """Makes a block of sets at once, as arrays, in `action_sets`, and knows its blind spots."""

    stateless = True

    def largest_block(self) -> float:
        return inf

    def tally(self, sets: ActionSets, chosen: Matrix) -> None:
        """If it is stateless: count a block's choices towards its outcomes. Blocks come in any order."""

    def blind_spots(self) -> BlindSpots:
        return BlindSpots(self.dim)


class RecordedWorld(BlockWorld):
    """Replays choices that were really made. c* is unknown."""

    def replay(self, visit: Visit) -> Matrix:
        """The choices that were made."""
        raise NotImplementedError


class AdaptiveWorld(BlockWorld):
    """Sees a learner's estimate before each round, so each learner gets rounds of its own."""

    def largest_block(self) -> float:
        return 1

    def against(self, visit: Visit, objective: Vector, estimate: Vector) -> ActionSets:
        """One round's set, given c* and ĉ."""
        raise NotImplementedError


def timeline_of(world: World) -> Timeline:
    """It is private, so that a user's world may have attributes of any name."""
    return world._timeline


def caller(method: Callable[..., Any], first: str) -> Callable[[Any, float, str], Any]:
    """Calls a world's method with whichever it names of `first`, `time` and `agent`."""
    parameters = list(signature(method).parameters.values())
    known = (first, "time", "agent")
    if [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD] == list(known):
        return method
    leads = any(each.name not in known and each.kind is not each.VAR_KEYWORD for each in parameters[:1])
    names = {each.name for each in parameters}

    def call(*values: Any) -> Any:
        named = {name: value for name, value in zip(known, values, strict=True) if name in names}
        return method(*values[:leads], **named)

    return call


WORLDS = Registry("world", World, "sim.worlds")
