from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.core.arrays import Matrix, Vector, unit
from sim.core.errors import InputError, did_you_mean
from sim.core.kernels import dot, vector_kernel
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import Prior, taste_prior
from sim.sets.base import ActionSets
from sim.sets.baskets import Baskets, PaidBaskets, in_millionths
from sim.worlds.base import WORLDS, BlockWorld, Visit, timeline_of
from sim.worlds.log_form import LogForm
from sim.worlds.shop.keys import ShopChanges, ShopKeys, Uniform, draw, draw_size, span
from sim.worlds.shop.products import column, products_of
from sim.worlds.shop.stock import RECORDED, Inventory
lazy from sim.worlds.shop.export import BasketForm

MONEY = "money"
MILLION = float(in_millionths(1))


@WORLDS.register("shop")
class Shop(BlockWorld):
    """Baskets within a budget, from what is on the shelves."""

    class Params(ShopKeys, BlockWorld.Params): ...

    class Changes(ShopChanges): ...

    def start(self) -> None:
        """Money is counted in millionths."""
        keys = self.params
        self.products = products = products_of(keys)
        self.index = {product.name: index for index, product in enumerate(products)}
        self.dim = len(products)
        self.coin = float(in_millionths(keys.coin))
        drawn = draw(keys.prices, self.coin, self.streams["prices"], self.dim)
        given = in_millionths(column(products, "price", np.nan))
        self.list_prices = np.where(np.isnan(given), drawn, given)
        self.prices, self.costs = self.list_prices.copy(), self._costs()
        self.limits = column(products, "limit", keys.limit).astype(np.int64)
        self.sold_out = column(products, "sold_out", keys.sold_out)
        self.budget, self.price_noise = keys.budget, keys.price_noise
        self.own_budgets: dict[str, float | Uniform] = {}
        self.inventory = Inventory(self, products, keys.stock)
        self.stateless = not self.inventory.counted.any()
        self.offered, self.repriced = np.zeros((2, self.dim), np.bool_)
        self.visits, self.revenue, self.sold = 0, 0.0, np.zeros(self.dim)
        if products[0].value is not None:
            self.objective = column(products, "value", 0)
        self.prior = taste_prior(self.dim)
        self.money_unit = max(
            float(self.prices.mean()), self.coin
        )  # It keeps money's weight like the others.
        if keys.money:
            self._value_money()
        self.has_profit = keys.money or bool(self.costs.any())
        if self.has_profit:
            self._record_profit()
        self.richest, self.noisiest = 0.0, 0.0
        self.cheapest, self.dearest = self.prices.copy(), self.prices.copy()
        self.foresee(ShopChanges.model_construct(budget=keys.budget, price_noise=keys.price_noise))

    def _costs(self) -> Vector:
        costs, share = in_millionths(column(self.products, "cost", np.nan)), self.params.cost_share
        gaps = np.isnan(costs)
        if share is None and gaps.any() and not gaps.all():
            raise InputError(
                f"'{self.products[gaps.argmax()].name}' has no cost. Give it one, or set `cost_share`"
            )
        shares = [draw_size(share, self.streams["costs"]) for _ in costs] if share else 0
        return np.where(gaps, np.rint(self.list_prices * shares), costs)

    def _value_money(self) -> None:
        """People are believed to be willing to pay about the list prices."""
        if MONEY in map(str.casefold, self.index):
            raise InputError(f"with `money`, no product may be called '{MONEY}'")
        self.numeraire, self.dim = self.dim, self.dim + 1
        self.units = np.append(np.ones(self.numeraire), self.money_unit / MILLION)
        if self.objective is not None:
            self.objective = np.append(self.objective, 1)
        usual = np.maximum(self.list_prices / self.money_unit, 0.1)
        self.prior = Prior(np.append(usual, 1), np.append(0.5 * usual, 0.25))
        if not self.costs.any():
            self.notes = ["No product has a `cost`, so the shop's profit is its revenue."]

    def _record_profit(self) -> None:
        """Ever more seldom, since each call ends a block."""
        self.record("profit", self.outcomes()["profit"])
        self.after(max(1, timeline_of(self).now // 50), self._record_profit)

    def _find(self, name: str) -> int:
        if name not in self.index:
            raise InputError(f"the shop has no product '{name}'. {did_you_mean(name, self.index)}")
        return self.index[name]

    def admit(self, agents: Sequence[str], key: str, value: Any) -> None:
        if key != "budget":
            super().admit(agents, key, value)
        self.own_budgets |= dict.fromkeys(agents, value)
        self.foresee(ShopChanges.model_construct(budget=value))

    def foresee(self, changes: ShopChanges) -> None:
        for name, price in (changes.prices or {}).items():
            product, amount = self._find(name), float(in_millionths(price))
            self.cheapest[product] = min(self.cheapest[product], amount)
            self.dearest[product] = max(self.dearest[product], amount)
            if not self.repriced[product]:
                self.repriced[product] = True
                self._record_price(product)
        for name in changes.restock or {}:
            if not self.inventory.counted[self._find(name)]:
                raise InputError(f"'{name}' cannot be restocked, since the shop keeps no `stock` of it")
        self.richest = max(self.richest, span(changes.budget or 0)[1])
        self.noisiest = max(self.noisiest, float(in_millionths(changes.price_noise or 0)))
        # Two baskets differ at most in every product, and in twice as many as one basket can hold.
        lowest = np.sort(np.maximum(self.cheapest - self.noisiest, 0))
        most = max(1, int((lowest.cumsum() <= self.richest).sum()))
        spent = min(self.richest, self.limits @ (self.dearest + self.noisiest)) if self.params.money else 0
        self.diameter = float(
            np.hypot(np.linalg.norm(np.sort(self.limits)[-2 * most :]), spent / self.money_unit)
        )

    def _record_price(self, product: int) -> None:
        if product < RECORDED:
            self.record("price", self.prices[product] / MILLION, self.products[product].name)

    def change(self, changes: ShopChanges) -> str:
        news = []
        if changes.budget is not None:
            self.budget = budget = changes.budget
            news.append(
                "budget {:g} to {:g}".format(*budget.uniform)
                if isinstance(budget, Uniform)
                else f"budget {budget:g}"
            )
        if changes.sold_out is not None:
            self.sold_out = np.full(len(self.products), changes.sold_out)
            news.append(f"{changes.sold_out:.0%} sold out")
        if changes.price_noise is not None:
            self.price_noise = changes.price_noise
            news.append(f"prices move by up to {changes.price_noise:g}")
        for name, price in (changes.prices or {}).items():
            self.prices[self.index[name]] = in_millionths(price)
            self._record_price(self.index[name])
            news.append(f"{name} costs {price:g}")
        news += [
            self.inventory.deliver(self.index[name], units) for name, units in (changes.restock or {}).items()
        ]
        return ", ".join(news)

    def action_sets(self, visit: Visit) -> Baskets:
        baskets = self.baskets(visit)
        if self.stateless and not self.offered.all():
            self.offered |= baskets.affordable().any(axis=0)
        return baskets

    def baskets(self, visit: Visit) -> Baskets:
        """What some visits would find on full shelves. Asking changes nothing."""
        prices, available = np.tile(self.prices, (visit.count, 1)), np.tile(self.limits, (visit.count, 1))
        if steps := in_millionths(self.price_noise) // self.coin:
            moves = np.floor(visit.streams["price noise"].random(prices.shape) * (2 * steps + 1)) - steps
            prices = np.maximum(prices + self.coin * moves, np.minimum(self.prices, self.coin))
        if self.sold_out.any():
            available *= visit.streams["sold out"].random(prices.shape) >= self.sold_out
        budgets = draw(
            self.own_budgets.get(visit.agent, self.budget), self.coin, visit.streams["budget"], visit.count
        )
        if self.params.money:
            return PaidBaskets(prices, budgets, available, self.money_unit)
        return Baskets(prices, budgets, available)

    def shelve(self, sets: ActionSets, index: int) -> None:
        assert isinstance(sets, Baskets)
        available, self._at_the_till = sets.available[index], sets.prices[index]
        np.minimum(available, self.inventory.shelves, out=available)
        if not self.offered.all():
            self.offered |= (available > 0) & (sets.prices[index] <= sets.budgets[index])

    def chosen(self, action: Vector, time: float, agent: str) -> None:
        self.visits += 1
        self.revenue += _ring_up(self._at_the_till[None], action[None], self.sold)
        self.inventory.take(action[: len(self.products)])

    def tally(self, sets: ActionSets, chosen: Matrix) -> None:
        assert isinstance(sets, Baskets)
        self.visits += len(sets)
        self.revenue += _ring_up(sets.prices, chosen, self.sold)

    def outcomes(self) -> dict[str, float]:
        outcomes = {"revenue": self.revenue / MILLION}
        if self.has_profit:
            outcomes["profit"] = (self.revenue - dot(self.costs, self.sold)) / MILLION
        return outcomes if self.stateless else outcomes | {"stock_outs": self.inventory.stock_outs}

    def random_objective(self, rng: np.random.Generator) -> Vector:
        normals = rng.standard_normal(len(self.products))
        if not self.params.money:
            return unit(np.abs(normals))
        worths = np.maximum(self.list_prices, self.coin) * np.exp(0.15 + 0.35 * normals)
        return unit(np.append(worths, self.money_unit))

    def names(self) -> list[str]:
        return [*self.index, *[MONEY] * self.params.money]

    def log_form(self) -> LogForm:
        if self.params.money:
            raise InputError(
                "a log of baskets gives money no value, so a shop with `money` cannot be exported"
            )
        return BasketForm(self.names())

    def blind_spots(self) -> BlindSpots:
        if not self.params.money:
            return BlindSpots.along(~self.offered)
        if self.noisiest or (self.repriced & self.offered).any():
            return BlindSpots.along(np.append(~self.offered, not self.offered.any()))
        # At fixed prices, what is spent follows from what is bought.
        spending = np.append(self.offered * self.prices / self.money_unit, 1)
        return BlindSpots.along(np.append(~self.offered, False), also=spending)


@vector_kernel
def _ring_up(prices: Matrix, baskets: Matrix, sold: Vector) -> float:
    """Count the units as `sold`, and return the takings. Whole millionths add up exactly, in any order."""
    takings = 0.0
    for visit in range(len(prices)):
        for product in range(len(sold)):
            takings += prices[visit, product] * baskets[visit, product]
            sold[product] += baskets[visit, product]
    return takings
