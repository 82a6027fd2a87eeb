"""Setting a shop's prices for profit."""

from copy import copy
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from sim.behaviours.base import Behaviour, Decisions
from sim.core.arrays import Flags, Matrix, Vector
from sim.core.errors import InputError
from sim.core.params import complaint
from sim.operators.base import OPERATORS, Operator
from sim.operators.demand import Demand, PriceSearch
from sim.sets.base import Query
from sim.sets.baskets import MOST_MONEY, Baskets
from sim.worlds.base import Visit
from sim.worlds.shop.keys import ShopChanges
from sim.worlds.shop.world import MILLION, Shop

VISITS = 256  # Those imagined for each sweep of the search.
FIRST_SWEEPS = 12  # Later settings go on from the last, with one.
Multiple = Annotated[float, Field(ge=0, le=1000)]


@OPERATORS.register("pricing")
class Pricing(Operator):
    """Sets a shop's prices to those that earn most from visitors who are drawn from the belief.

    At the k-th setting it draws k objectives. So it begins as Thompson sampling, which explores, and comes
    to maximize the expected profit.
    """

    class Params(Operator.Params):
        every: Annotated[float, Field(ge=1e-6, le=1e12)] = 10
        """The time from one setting of the prices to the next."""
        range: tuple[Multiple, Multiple] = (0.5, 2)
        """The lowest and the highest price, as multiples of the list price."""

        @model_validator(mode="after")
        def _rises(self) -> Self:
            if self.range[0] > self.range[1]:
                raise complaint(("range",), "give the lower multiple first")
            return self

    world: Shop

    def start(self) -> None:
        shop = self.world
        if not isinstance(shop, Shop):
            raise InputError("`pricing` needs a `shop` world, with no `context`")
        self.every, self.settings = self.params.every, 0
        ends = np.rint(np.outer(self.params.range, shop.list_prices)).clip(max=MOST_MONEY * MILLION)
        self.search = PriceSearch(shop.costs, ends[0], ends[1], shop.coin, self.rng)
        for prices in ends:
            shop.foresee(ShopChanges.model_construct(prices=self._by_name(prices)))

    def act(self, time: float) -> dict[str, Any]:
        shop, prices = self.world, self.world.prices
        self.settings += 1
        expected_visits = shop.visits / time * self.every if time else 0
        supply = shop.inventory.supply(self.every) / max(expected_visits, 1)
        for _ in range(1 if time else FIRST_SWEEPS):
            prices = self.search.sweep(prices, self._demand(supply > 0), supply)
        before = self._by_name(shop.prices)
        changed = {name: price for name, price in self._by_name(prices).items() if price != before[name]}
        return {"prices": changed} if changed else {}

    def _by_name(self, prices: Vector) -> dict[str, float]:
        return dict(zip(self.world.index, (prices / MILLION).tolist(), strict=True))

    def _demand(self, in_supply: Flags) -> Demand:
        shop, parts = self.world, []
        for agent, count in self.belief.sample(VISITS).items():
            belief, sets = self.beliefs[agent], shop.baskets(Visit(0, count, self.streams, agent))
            draws = np.resize(belief.draw(min(count, self.settings)), (count, sets.dim))
            seen = as_seen(belief.behaviour(self.streams), sets, draws, shop.visits)
            values, money = np.hsplit(seen, [len(shop.products)])
            thrift = money.sum(axis=1) / shop.money_unit  # Zero in a shop without `money`.
            parts.append(
                (values, thrift, sets.budgets, sets.available * in_supply, sets.prices - shop.prices)
            )
        return Demand(*map(np.concatenate, zip(*parts, strict=True)))


def as_seen(behaviour: Behaviour, sets: Baskets, objectives: Matrix, first: int) -> Matrix:
    """The objective behind each of a behaviour's choices, overheard from what it asks the oracle."""
    asked = []

    def scan(query: Query, start: int, stop: int) -> int:
        end = sets.scan(query, start, stop)
        asked.append((np.broadcast_to(query[0], query[3].shape).copy(), query[1], query[3].copy()))
        return end

    overheard: Any = copy(sets)
    overheard.scan = scan
    best = sets.solve(objectives, sets.rounds)
    chosen = behaviour.choose(Decisions(overheard, sets.rounds, first, objectives, best))
    seen = objectives.copy()
    for questions, rounds, answers in asked:
        taken = (answers == chosen[rounds]).all(axis=1)
        seen[rounds[taken]] = questions[taken]
    return seen
