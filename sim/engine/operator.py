"""The operator's process: act on the clock, and pick the set that an agent gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from numbers import Integral
from typing import Any

from pydantic import ValidationError

from sim.core.errors import InputError, RunError
from sim.core.params import in_one_line
from sim.engine.clock import OPERATOR, TICKS_PER_UNIT, Moment, ticks
from sim.engine.world import Process, WorldProcess
from sim.operators.base import Operator
from sim.scenario.picks import check_keys
from sim.sets.base import ActionSets, RoundError
from sim.worlds.base import Visit


@dataclass
class OperatorProcess:
    """No block spans an act, so by then the learners have seen every earlier round."""

    operator: Operator
    label: str
    stage: WorldProcess
    context: Any  # For files that its changes name.

    def run(self) -> Process:
        for acts in count() if self.operator.acts else ():
            self.stage.next_act = float(ticks(acts * self.operator.every))
            yield Moment(self.stage.env, self.stage.next_act, OPERATOR)
            self.stage.perform(self._act, "the operator")

    def _act(self) -> str | None:
        news = self.operator.act(self.stage.env.now / TICKS_PER_UNIT)
        if isinstance(news, Mapping):
            news = self._change(news) if news else None
        elif not isinstance(news, str | None):
            raise RunError(f"act must return a dict of changes, text or None, not {type(news).__name__}")
        return news and f"{self.label}: {news}"

    def _change(self, keys: Mapping[str, Any]) -> str:
        world = self.stage.world
        try:
            changes = check_keys(world.Changes, keys, self.context)
        except ValidationError as error:
            raise InputError(f"its changes: {in_one_line(error)}") from None
        world.foresee(changes)
        return world.change(changes) or "the world changed"

    def action_sets(self, visit: Visit) -> ActionSets:
        """The next round's set, of several that the world draws."""
        drawn = [self.stage.action_sets(visit) for _ in range(self.operator.candidates)]
        for sets in drawn:
            self.stage.world.shelve(sets, 0)
        try:
            index = self.operator.pick([sets[0] for sets in drawn], visit.agent)
            if not (isinstance(index, Integral) and 0 <= index < len(drawn)):
                raise RunError(f"pick must return an index from 0 to {len(drawn) - 1}, not {index!r:.60}")
        except Exception as error:
            raise RoundError(0, "operator", error) from error
        return drawn[index]
