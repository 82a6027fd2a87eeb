"""A shop's shelves, its orders and its deliveries."""

from functools import partial

import numpy as np

from sim.core import limits
from sim.core.arrays import Vector
from sim.worlds.base import World
from sim.worlds.shop.keys import Product, SizeRange, Stock, draw_size
from sim.worlds.shop.products import column

PLENTY = 2**62
RECORDED = limits.WORLD_SERIES // 4  # The first so many products have their stock and price recorded.


class Inventory:
    """A product's stock is recorded at the start, when it is ordered, and on both sides of a delivery."""

    def __init__(self, shop: World, products: list[Product], rules: Stock | None) -> None:
        self.shop, self.rules = shop, rules
        self.names = [product.name for product in products]
        self.shelves = column(products, "stock", rules.initial if rules else PLENTY).astype(np.int64)
        self.counted = self.shelves < PLENTY
        self.on_order = np.zeros(len(products), np.bool_)
        self._stock_outs_ended = 0
        for product in self.counted.nonzero()[0].tolist():
            self._record(product)

    @property
    def stock_outs(self) -> int:
        return self._stock_outs_ended + int((self.shelves == 0).sum())

    def supply(self, time: float) -> Vector:
        """About the most units of each product that can be sold within so much time."""
        rules = self.rules
        if rules is None or rules.reorder_at is None:
            return self.shelves.astype(float)
        wait = np.mean(rules.lead_time.uniform) if isinstance(rules.lead_time, SizeRange) else rules.lead_time
        return self.shelves.astype(float) + self._order(0) * time / max(float(wait), 1e-9)

    def take(self, units: Vector) -> None:
        self.shelves -= units.astype(np.int64)
        if self.rules is None or self.rules.reorder_at is None:
            return
        (low,) = ((self.shelves <= self.rules.reorder_at) > self.on_order).nonzero()
        for product in low.tolist():
            self.on_order[product] = True
            self._record(product)
            wait = draw_size(self.rules.lead_time, self.shop.streams["lead times"])
            self.shop.after(wait, partial(self._fill_order, product, self._order(int(self.shelves[product]))))

    def _order(self, left: int) -> int:
        assert self.rules and self.rules.reorder_at is not None
        size = self.rules.initial if self.rules.order is None else self.rules.order
        return size * ((self.rules.reorder_at - left) // max(size, 1) + 1)

    def _fill_order(self, product: int, units: int) -> str:
        self.on_order[product] = False
        return self.deliver(product, units)

    def deliver(self, product: int, units: int) -> str:
        self._stock_outs_ended += int(self.shelves[product]) == 0 < units
        self._record(product)
        self.shelves[product] += units
        self._record(product)
        return f"{self.names[product]} restocked to {self.shelves[product]}"

    def _record(self, product: int) -> None:
        if product < RECORDED:
            self.shop.record("stock", float(self.shelves[product]), self.names[product])
