"""A shop's products, from its keys or its file."""

from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from sim.core.arrays import Vector
from sim.core.errors import InputError
from sim.core.params import problems
from sim.data.readers.files import read_once
from sim.worlds.shop.keys import Product, ProductList, ShopKeys, Uniform
lazy from sim.data.readers.products import read_products


def column(products: list[Product], key: str, default: float) -> Vector:
    given = (getattr(product, key) for product in products)
    return np.array([default if value is None else value for value in given], dtype=float)


def products_of(keys: ShopKeys) -> list[Product]:
    given = keys.products
    if isinstance(given, int):
        return [Product.model_construct(name=f"product {index + 1}") for index in range(given)]
    return _products_in(given, not isinstance(keys.prices, Uniform)) if isinstance(given, Path) else given


@read_once
def _products_in(given: Path, usual_price: bool) -> list[Product]:
    rows, lines = read_products(given, usual_price)
    try:
        return TypeAdapter(ProductList).validate_python(rows)
    except ValidationError as error:
        place, message = problems(error)[0]
        where = [f"line {lines[int(place[0])]}", *(f"column '{key}'" for key in place[1:])] if place else []
        raise InputError(f"{', '.join([str(given), *where])}: {message}") from None
