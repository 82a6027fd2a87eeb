from functools import cache
from math import sqrt
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sim.core import limits, params
from sim.core.params import Dimension, complaint
from sim.geometry.blind_spots import BlindSpots
from sim.sets.top_k import Selections
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.context import blind_spots_in_context, names_in_context
from sim.worlds.context_keys import numbered


@WORLDS.register("top_k")
class TopKWorld(BlockWorld):
    """A choice of k items, whose scores are linear in a context that changes each round.

    An action is (the flags of the chosen items) ⊗ z, scaled so that K = 1. The context z is standard
    normal, and is divided by its norm if that exceeds one.
    """

    class Params(params.Params):
        items: Dimension = 10
        """The number of items."""
        choose: Dimension = 5
        """How many of them are taken."""
        context: Annotated[int, Field(ge=0)] = 10
        """The length of the context; n is items times this. With 0, every round offers the same set."""

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if self.choose > self.items:
                raise complaint(("choose",), f"cannot choose {self.choose} of {self.items} items")
            if self.items * self.context > limits.DIMENSION:
                raise complaint(("context",), f"items times context may be at most {limits.DIMENSION:,}")
            return self

    diameter = 1.0

    def start(self) -> None:
        self.items, self.choose, self.width = self.params.items, self.params.choose, self.params.context or 1
        self.dim = self.items * self.width

    def action_sets(self, visit: Visit) -> Selections:
        if self.params.context:
            contexts = visit.streams["contexts"].standard_normal((visit.count, self.width))
        else:
            contexts = np.ones((visit.count, 1))
        lengths = np.maximum(np.sqrt((contexts**2).sum(axis=1, keepdims=True)), 1.0)
        widest = sqrt(2 * max(1, min(self.choose, self.items - self.choose)))
        return Selections(self.items, self.choose, contexts / (lengths * widest))

    def names(self) -> list[str]:
        items = [f"item {item + 1}" for item in range(self.items)]
        return names_in_context(items, numbered(self.width)) if self.params.context else items

    def blind_spots(self) -> BlindSpots:
        if self.choose == self.items:
            return BlindSpots.along(np.ones(self.dim, np.bool_))
        return _common_shifts(self.items, self.width)


@cache
def _common_shifts(items: int, width: int) -> BlindSpots:
    """Adding the same to every item's score changes no choice."""
    return blind_spots_in_context(BlindSpots(items, np.ones((1, items))), width)
