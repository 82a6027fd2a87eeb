"""A world's side of the clock: the calls that it has asked for, what it has recorded, and its news."""

from collections import deque
from collections.abc import Callable
from math import floor, inf, log2
from numbers import Real
from typing import Any

import numpy as np

from sim.core import limits
from sim.core.errors import InputError

Callback = Callable[[], object]  # Any text that it returns is news.
_NUMBERS = (float, Real, np.bool_)  # A float is found far sooner than a Real.


class Timeline:
    """Past `limits.WORLD_ROWS` rows, each series keeps its last value in each stretch of time."""

    def __init__(self) -> None:
        self.now = 0.0
        self.calls: list[tuple[float, Callback]] = []  # With their delays, until the engine collects them.
        self._rows: dict[tuple[str, str, float], tuple[float, float]] = {}
        self.latest: dict[tuple[str, str], float] = {}  # By quantity and item.
        self._stretch = 0.0  # Zero while every row is kept.

    def after(self, delay: float, function: Callback) -> None:
        if not (isinstance(delay, Real) and 0 <= delay < inf and callable(function)):
            raise InputError("after(delay, function) needs a finite delay of zero or more, and a function")
        self.calls.append((delay, function))

    def record(self, quantity: str, value: Any, item: object) -> None:
        if not isinstance(value, _NUMBERS):
            raise InputError(f"the value of '{quantity}' must be one number, not {type(value).__name__}")
        series = str(quantity), "" if item is None else str(item)
        self.latest[series] = float(value)
        if len(self.latest) > limits.WORLD_SERIES:
            raise InputError(f"a world may record at most {limits.WORLD_SERIES:,} quantities and items")
        place = self._place(series[1], self.now) if self._stretch else len(self._rows)
        self._keep((*series, place), self.now, float(value))
        while len(self._rows) > limits.WORLD_ROWS:
            self._thin()

    def _place(self, item: str, time: float) -> float:
        """A total has no item, and keeps more rows than each of its many parts."""
        return time // (self._stretch if item else self._stretch / 64)

    def _keep(self, key: tuple[str, str, float], time: float, value: float) -> None:
        if key not in self._rows or time >= self._rows[key][0]:
            self._rows[key] = time, value

    def _thin(self) -> None:
        self._stretch = 2 * self._stretch or 2.0 ** floor(log2((self.now or 1) / limits.WORLD_ROWS))
        rows, self._rows = self._rows, {}
        for (quantity, item, _), (time, value) in rows.items():
            self._keep((quantity, item, self._place(item, time)), time, value)

    def totals(self) -> dict[str, list[tuple[float, float]]]:
        """The times and values of each quantity that has no item."""
        found: dict[str, list[tuple[float, float]]] = {}
        for key in [key for key in self._rows if not key[1]]:
            found.setdefault(key[0], []).append(self._rows[key])
        return found

    def columns(self) -> dict[str, np.ndarray]:
        """The rows in clock order. An item that was not given is empty text."""
        rows = sorted(((*kept, *key[:2]) for key, kept in self._rows.items()), key=lambda row: row[0])
        time, value, quantity, item = np.array(rows, object).reshape(-1, 4).T
        return {"time": time.astype(float), "quantity": quantity, "item": item, "value": value.astype(float)}


class News:
    """What happened. Past `limits.NEWS` entries, it keeps the first and the last, and counts the rest."""

    def __init__(self) -> None:
        self._first: list[tuple[float, str]] = []
        self._last: deque[tuple[float, str]] = deque(maxlen=limits.NEWS // 2 - 1)
        self._count = 0

    def add(self, time: float, text: str) -> None:
        self._count += 1
        (self._first if self._count <= limits.NEWS // 2 else self._last).append(
            (time, text if len(text) <= limits.NEWS_LENGTH else text[: limits.NEWS_LENGTH - 3] + "...")
        )

    def rows(self) -> list[tuple[float, str]]:
        missing = self._count - len(self._first) - len(self._last)
        gap = [(self._first[-1][0], f"({missing:,} more are left out here)")] if missing else []
        return [*self._first, *gap, *self._last]

    def columns(self) -> dict[str, np.ndarray]:
        time, text = np.array(self.rows(), object).reshape(-1, 2).T
        return {"time": time.astype(float), "text": text}
