"""A world's side of the clock: the calls that it has asked for, and the quantities that it has recorded."""

from collections.abc import Callable
from math import floor, inf, log2
from numbers import Real
from typing import Any

import numpy as np

from sim.core import limits
from sim.core.errors import InputError

Callback = Callable[[], object]  # Any text that it returns is news.


class Timeline:
    """Past `limits.WORLD_ROWS` rows, each series keeps its last value in each stretch of time."""

    def __init__(self) -> None:
        self.now = 0.0
        self.calls: list[tuple[float, Callback]] = []  # With their delays, until the engine collects them.
        self._rows: dict[tuple[str, str, float], tuple[float, float]] = {}
        self._series: set[tuple[str, str]] = set()
        self._stretch = 0.0  # Zero while every row is kept.

    def after(self, delay: float, function: Callback) -> None:
        if not (isinstance(delay, Real) and 0 <= delay < inf and callable(function)):
            raise InputError("after(delay, function) needs a finite delay of zero or more, and a function")
        self.calls.append((delay, function))

    def record(self, quantity: str, value: Any, item: object) -> None:
        if not isinstance(value, Real | np.bool_):
            raise InputError(f"the value of '{quantity}' must be one number, not {type(value).__name__}")
        series = str(quantity), "" if item is None else str(item)
        self._series.add(series)
        if len(self._series) > limits.WORLD_SERIES:
            raise InputError(f"a world may record at most {limits.WORLD_SERIES:,} quantities and items")
        place = self.now // self._stretch if self._stretch else len(self._rows)
        self._keep((*series, place), self.now, float(value))
        while len(self._rows) > limits.WORLD_ROWS:
            self._thin()

    def _keep(self, key: tuple[str, str, float], time: float, value: float) -> None:
        if key not in self._rows or time >= self._rows[key][0]:
            self._rows[key] = time, value

    def _thin(self) -> None:
        self._stretch = 2 * self._stretch or 2.0 ** floor(log2((self.now or 1) / limits.WORLD_ROWS))
        rows, self._rows = self._rows, {}
        for (quantity, item, _), (time, value) in rows.items():
            self._keep((quantity, item, time // self._stretch), time, value)

    def columns(self) -> dict[str, np.ndarray]:
        """The rows in clock order. An item that was not given is empty text."""
        rows = sorted(((*kept, *key[:2]) for key, kept in self._rows.items()), key=lambda row: row[0])
        time, value, quantity, item = np.array(rows, object).reshape(-1, 4).T
        return {"time": time.astype(float), "quantity": quantity, "item": item, "value": value.astype(float)}
