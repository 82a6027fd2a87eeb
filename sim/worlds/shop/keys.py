"""The keys of the `shop` world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from sim.core import limits
from sim.core.arrays import Vector
from sim.core.params import Chance, Dimension, InputFile, Name, NonNegative, Params, Range, complaint, one_of
from sim.sets.baskets import MOST_MONEY, in_millionths, is_too_fine


def _survives_rounding(money: float) -> float:
    if is_too_fine(money):
        raise complaint((), f"money is counted in millionths, so give {money:g} in a smaller unit")
    return money


Money = Annotated[float, Field(ge=0, le=MOST_MONEY, allow_inf_nan=False), AfterValidator(_survives_rounding)]
Units = Annotated[int, Field(ge=0, le=10**12)]


class Uniform(Range):
    """An amount drawn afresh each time."""

    uniform: tuple[Money, Money]
    """The least and the most. Amounts in between go in steps of one `coin`."""


def _form_of_amount(given: Any) -> Any:
    if isinstance(given, list | tuple):
        raise complaint((), "give one amount, or a range as {uniform: [low, high]}")
    return Uniform if isinstance(given, Mapping) else Money


Amount = Annotated[Any, one_of(_form_of_amount, Money | Uniform)]


class SizeRange(Range):
    """A number drawn afresh each time."""

    uniform: tuple[NonNegative, NonNegative]
    """The least and the most."""


Size = Annotated[
    Any,
    one_of(lambda given: SizeRange if isinstance(given, Mapping) else NonNegative, NonNegative | SizeRange),
]


def draw_size(size: float | SizeRange, rng: np.random.Generator) -> float:
    return rng.uniform(*size.uniform) if isinstance(size, SizeRange) else size


def span(amount: float | Uniform) -> Vector:
    """The least and the most that an amount can be, in millionths."""
    return in_millionths(amount.uniform if isinstance(amount, Uniform) else (amount, amount))


def draw(amount: float | Uniform, coin: float, rng: np.random.Generator, count: int) -> Vector:
    low, high = span(amount)
    return low + coin * np.floor(rng.random(count) * ((high - low) // coin + 1))


class Product(Params):
    """One product. A CSV file of products has these keys as its columns."""

    name: Name
    """What it is called."""
    price: Money | None = None
    """Its price. By default one is drawn from the shop's `prices`, which must be set if others have one."""
    value: float | None = None
    """What one unit is worth to an agent with `objective: world`. With `money`, it is an amount of money."""
    cost: Money | None = None
    """What the shop pays for each unit that it sells."""
    limit: Annotated[int, Field(ge=1, le=10**6)] | None = None
    """The most units in one basket, in place of the shop's `limit`."""
    sold_out: Chance | None = None
    """The chance that it is missing in a round, in place of the shop's."""
    stock: Units | None = None
    """Its units at the start, in place of `stock.initial`."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str | int | float) else given


def consistent(products: list[Product]) -> list[Product]:
    seen = set()
    for index, product in enumerate(products):
        if product.name.casefold() in seen:
            raise complaint((index,), f"there are two products called '{product.name}'")
        if (product.value is None) != (products[0].value is None):
            raise complaint((index,), "give a value for every product, or for none")
        seen.add(product.name.casefold())
    return products


ProductList = Annotated[
    list[Product], Field(min_length=1, max_length=limits.DIMENSION), AfterValidator(consistent)
]


def _form_of_products(given: Any) -> Any:
    if isinstance(given, str | Path):
        return InputFile
    return Dimension if isinstance(given, int | float) else ProductList


Products = Annotated[Any, one_of(_form_of_products, Dimension | ProductList | str)]


class Stock(Params):
    """Real inventory, which all agents empty together."""

    initial: Units
    """The units of each product at the start."""
    reorder_at: Units | None = None
    """Order a product when this many units or fewer are left. By default nothing is reordered."""
    lead_time: Size = 0
    """The time from an order to its delivery, or a range from which each order's is drawn."""
    order: Units | None = None
    """The units in one order, by default `initial`. Enough orders are placed to get above `reorder_at`."""


class ShopKeys(Params):
    products: Products = 20
    """A count, a list of products, or a CSV file of them."""
    prices: Amount = Uniform(uniform=(2, 19))
    """The price of each product that has none of its own."""
    budget: Amount = Uniform(uniform=(20, 60))
    """The money that an agent brings to each visit."""
    sold_out: Chance = 0
    """The chance that each product is missing in a round."""
    price_noise: Money = 0
    """Each round, each price moves by up to this much money, and stays at least one `coin`."""
    coin: Annotated[float, Field(ge=1e-6, le=MOST_MONEY)] = 0.01
    """The step in which random amounts of money are drawn."""
    limit: Annotated[int, Field(ge=1, le=10**6)] = 1
    """The most units of one product in a basket."""
    stock: Stock | None = None
    """Real inventory. By default the shelves never run low."""
    money: bool = False
    """Give unspent money a value, as a last coordinate. Each `ratio` to it is a willingness to pay."""
    cost_share: Size | None = None
    """The cost of each product that has none of its own, as a share of its price, or a range of shares."""

    @model_validator(mode="after")
    def _leaves_no_price_to_chance(self) -> Self:
        """Among prices that were given, one that is missing was more likely forgotten than meant."""
        if isinstance(self.products, list) and "prices" not in self.model_fields_set:
            gaps = [index for index, product in enumerate(self.products) if product.price is None]
            if 0 < len(gaps) < len(self.products):
                cause = f"'{self.products[gaps[0]].name}' has no price. Give it one, or set `prices`"
                raise complaint(("products", gaps[0]), cause)
        return self


class ShopChanges(Params):
    budget: Amount | None = None
    """The new budget."""
    prices: dict[Name, Money] | None = None
    """New prices, by the name of the product."""
    sold_out: Chance | None = None
    """The new chance that each product is missing."""
    price_noise: Money | None = None
    """The new price noise."""
    restock: dict[Name, Units] | None = None
    """Units that arrive, by the name of the product."""
