"""What every operator is."""

from collections.abc import Mapping, Sequence
from typing import Any

from sim.core import params
from sim.core.kinds import Registry
from sim.core.streams import Streams
from sim.operators.beliefs import BeliefView, CrowdBelief
from sim.sets.base import ActionSet


class Operator:
    """Acts on `world` with what one learner believes: in `belief` of anyone, and in `beliefs` of each agent.

    A subclass changes the world in `act`, or chooses what to offer in `pick`, or both.
    """

    class Params(params.Params):
        """A subclass declares its own keys here."""

    every: float = 1  # The simulated time from one `act` to the next.
    candidates: int = 8  # The sets that the world draws for each `pick`.

    def __init__(self, params: Any, world: Any, streams: Streams) -> None:
        self.params = params
        self.world = world
        self.streams = streams
        self.rng = streams["own"]
        self.belief = CrowdBelief(self.rng)
        self.beliefs: Mapping[str, BeliefView] = self.belief.members
        self.start()

    def start(self) -> None:
        """Set up, or raise InputError if the world does not suit it. There are no beliefs yet."""

    def act(self, time: float) -> Mapping[str, Any] | str | None:
        """At time 0 and after each `every`: return changes, as an event would `set` them.

        One that changes the world itself may return news of that.
        """
        return None

    def pick(self, offers: Sequence[ActionSet], agent: str) -> int:
        """Before each decision: the index of the set that the agent gets."""
        return 0

    @property
    def acts(self) -> bool:
        """Whether it defines `act`."""
        return type(self).act is not Operator.act

    @property
    def picks(self) -> bool:
        """Whether it defines `pick`."""
        return type(self).pick is not Operator.pick


OPERATORS = Registry("operator", Operator, "sim.operators")
