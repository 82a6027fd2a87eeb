from functools import partial
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from sim.core.arrays import Vector, unit
from sim.core.errors import InputError, did_you_mean
from sim.core.params import problems
from sim.data.readers.files import read_once
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.prior import taste_prior
from sim.sets.base import ActionSets
from sim.sets.baskets import Baskets, in_millionths
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.log_form import LogForm
from sim.worlds.shop.keys import Product, ProductList, ShopChanges, ShopKeys, Uniform, draw, span

PLENTY = 2**62


@WORLDS.register("shop")
class Shop(BlockWorld):
    """Baskets within a budget, from what is on the shelves."""

    class Params(ShopKeys, BlockWorld.Params): ...

    class Changes(ShopChanges): ...

    def start(self) -> None:
        keys = self.params
        self.products = _products(keys)
        self.index = {product.name: index for index, product in enumerate(self.products)}
        self.dim = len(self.products)
        self.coin = float(in_millionths(keys.coin))
        drawn = draw(keys.prices, self.coin, self.streams["prices"], self.dim)
        self.prices = np.where(np.isnan(given := self._each("price", np.nan)), drawn, in_millionths(given))
        self.limits = self._each("limit", keys.limit).astype(np.int64)
        self.sold_out = self._each("sold_out", keys.sold_out)
        self.budget, self.price_noise = keys.budget, keys.price_noise
        self.shelves = self._each("stock", keys.stock.initial if keys.stock else PLENTY).astype(np.int64)
        self.stateless = bool((self.shelves == PLENTY).all())
        self.on_order = np.zeros(self.dim, np.bool_)
        self.offered = np.zeros(self.dim, np.bool_)
        if self.products[0].value is not None:
            self.objective = self._each("value", 0)
        self.prior = taste_prior(self.dim)
        self.richest, self.cheapest, self.noisiest = 0.0, self.prices.copy(), 0.0
        self.foresee(ShopChanges.model_construct(budget=keys.budget, price_noise=keys.price_noise))

    def _each(self, key: str, default: float) -> Vector:
        given = (getattr(product, key) for product in self.products)
        return np.array([default if value is None else value for value in given], dtype=float)

    def _find(self, name: str) -> int:
        if name not in self.index:
            raise InputError(f"the shop has no product '{name}'. {did_you_mean(name, self.index)}")
        return self.index[name]

    def foresee(self, changes: ShopChanges) -> None:
        for name, price in (changes.prices or {}).items():
            self.cheapest[self._find(name)] = min(
                self.cheapest[self._find(name)], float(in_millionths(price))
            )
        for name in changes.restock or {}:
            if self.shelves[self._find(name)] == PLENTY:
                raise InputError(f"'{name}' cannot be restocked, since the shop keeps no `stock` of it")
        self.richest = max(self.richest, span(changes.budget or 0)[1])
        self.noisiest = max(self.noisiest, float(in_millionths(changes.price_noise or 0)))
        # Two baskets differ at most in every product, and in twice as many as one basket can hold.
        lowest = np.sort(np.maximum(self.cheapest - self.noisiest, 0))
        most = max(1, int((lowest.cumsum() <= self.richest).sum()))
        self.diameter = float(np.linalg.norm(np.sort(self.limits)[-2 * most :]))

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
            self.sold_out = np.full(self.dim, changes.sold_out)
            news.append(f"{changes.sold_out:.0%} sold out")
        if changes.price_noise is not None:
            self.price_noise = changes.price_noise
            news.append(f"prices move by up to {changes.price_noise:g}")
        for name, price in (changes.prices or {}).items():
            self.prices[self.index[name]] = in_millionths(price)
            news.append(f"{name} costs {price:g}")
        news += [self._deliver(self.index[name], units) for name, units in (changes.restock or {}).items()]
        return ", ".join(news)

    def action_sets(self, visit: Visit) -> Baskets:
        shape = (visit.count, self.dim)
        prices, available = np.tile(self.prices, (visit.count, 1)), np.tile(self.limits, (visit.count, 1))
        if steps := in_millionths(self.price_noise) // self.coin:
            moves = np.floor(visit.streams["price noise"].random(shape) * (2 * steps + 1)) - steps
            prices = np.maximum(prices + self.coin * moves, np.minimum(self.prices, self.coin))
        if self.sold_out.any():
            available *= visit.streams["sold out"].random(shape) >= self.sold_out
        baskets = Baskets(
            prices, draw(self.budget, self.coin, visit.streams["budget"], visit.count), available
        )
        if self.stateless:
            self.offered |= baskets.affordable().any(axis=0)
        return baskets

    def shelve(self, sets: ActionSets, index: int) -> None:
        assert isinstance(sets, Baskets)
        available = sets.available[index]
        np.minimum(available, self.shelves, out=available)
        if not self.offered.all():
            self.offered |= (available > 0) & (sets.prices[index] <= sets.budgets[index])

    def chosen(self, action: Vector, time: float, agent: str) -> None:
        self.shelves -= action.astype(np.int64)
        stock = self.params.stock
        if stock is None or stock.reorder_at is None:
            return
        (low,) = ((self.shelves <= stock.reorder_at) > self.on_order).nonzero()
        size = stock.initial if stock.order is None else stock.order
        for product in low.tolist():
            self.on_order[product] = True
            orders = (stock.reorder_at - int(self.shelves[product])) // max(size, 1) + 1
            self.after(stock.lead_time, partial(self._fill_order, product, size * orders))

    def _fill_order(self, product: int, units: int) -> str:
        self.on_order[product] = False
        return self._deliver(product, units)

    def _deliver(self, product: int, units: int) -> str:
        self.shelves[product] += units
        return f"{self.products[product].name} restocked to {self.shelves[product]}"

    def random_objective(self, rng: np.random.Generator) -> Vector:
        return unit(np.abs(rng.standard_normal(self.dim)))

    def names(self) -> list[str]:
        return list(self.index)

    def log_form(self) -> LogForm:
        from sim.worlds.shop.export import BasketForm

        return BasketForm(self.names())

    def blind_spots(self) -> BlindSpots:
        return BlindSpots.along(~self.offered)


def _products(keys: ShopKeys) -> list[Product]:
    given = keys.products
    if isinstance(given, int):
        return [Product.model_construct(name=f"product {index + 1}") for index in range(given)]
    return _products_in(given, not isinstance(keys.prices, Uniform)) if isinstance(given, Path) else given


@read_once
def _products_in(given: Path, usual_price: bool) -> list[Product]:
    from sim.data.readers.products import read_products

    rows, lines = read_products(given, usual_price)
    try:
        return TypeAdapter(ProductList).validate_python(rows)
    except ValidationError as error:
        place, message = problems(error)[0]
        where = [f"line {lines[int(place[0])]}", *(f"column '{key}'" for key in place[1:])] if place else []
        raise InputError(f"{', '.join([str(given), *where])}: {message}") from None
