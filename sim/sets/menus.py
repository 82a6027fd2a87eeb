"""Sets that list their options. A tie goes to the option listed first."""

import numpy as np
from numpy.typing import ArrayLike

from sim.core.arrays import Flags, Indices, Matrix, Vector, as_floats, as_vector, require_finite
from sim.core.errors import InputError
from sim.core.kernels import differs, dot, inlined, kernel
from sim.core.state import stored
from sim.sets.base import ActionSet, ActionSets, Query, not_in_set, scan_with


class Menus(ActionSets):
    """Round t offers the rows `starts[t]` to `starts[t + 1]` of `options`, so sizes may differ."""

    def __init__(self, options: Matrix, starts: Indices) -> None:
        super().__init__(len(starts) - 1, options.shape[1])
        self.options = options
        self.starts = starts
        self.option_counts = starts[1:] - starts[:-1]

    def scan(self, query: Query, start: int, stop: int) -> int:
        return _scan((self.options, self.starts), query, start, stop)

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        errors = rng.gumbel(0, level, self.option_counts[rounds].sum())
        return self.options[_best_with_errors(self.options, self.starts, objectives, rounds, errors)]

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices]:
        return _facets(self.options, self.starts, rounds, chosen)

    def forced(self) -> Flags:
        return _forced(self.options, self.starts)

    def vet(self, index: int, action: Vector) -> None:
        _require_listed(self.options[self.starts[index] : self.starts[index + 1]], action)


@stored("menu", "options", by_constructor=True)
class Menu(ActionSet):
    """An action set given as a list of actions."""

    def __init__(self, options: ArrayLike) -> None:
        self.options = require_finite(as_floats(options, "a menu"), "a menu").copy()
        if self.options.ndim != 2 or not self.options.size:
            raise InputError("a menu is a list of one or more options, each a list of numbers")
        super().__init__(Menus(self.options, np.array([0, len(self.options)])))

    def argmax(self, c: ArrayLike) -> Vector:
        best = _best_row(self.options, as_vector(c, self.sets.dim, "the objective"))
        if best < 0:
            raise InputError("the objective holds NaN or infinity")
        return self.options[best].copy()

    def unrounded(self, action: Vector) -> Vector:
        if _is_listed(self.options, action):
            return action
        alike = np.isclose(action, self.options, rtol=np.finfo(np.float32).eps, atol=0).all(axis=1)
        return min(self.options[alike], key=lambda option: np.abs(option - action).sum(), default=action)

    def vet(self, action: Vector) -> None:
        _require_listed(self.options, action)


def _require_listed(options: Matrix, action: Vector) -> None:
    if not _is_listed(options, action):
        raise not_in_set("it is none of the menu's options")


@kernel
def _is_listed(options: Matrix, action: Vector) -> bool:
    for option in options:  # noqa: SIM110 (Numba has no generator expressions)
        if not differs(option, action):
            return True
    return False


@inlined
def _best_row(options: Matrix, objective: Vector) -> int:
    best, best_value = -1, -np.inf
    for row in range(len(options)):
        value = dot(objective, options[row])
        if best_value < value < np.inf:
            best, best_value = row, value
    return best


@inlined
def _best_option(
    data: tuple[Matrix, Indices], index: int, objective: Vector, is_new: bool, action: Vector
) -> None:
    options, starts = data
    best = starts[index] + max(0, _best_row(options[starts[index] : starts[index + 1]], objective))
    for i in range(len(action)):
        action[i] = options[best, i]


@kernel
def _scan(data: tuple[Matrix, Indices], query: Query, start: int, stop: int) -> int:
    return scan_with(_best_option, data, query, start, stop)


@kernel
def _best_with_errors(
    options: Matrix, starts: Indices, objectives: Matrix, rounds: Indices, errors: Vector
) -> Indices:
    best, used = starts[rounds], 0
    for position, index in enumerate(rounds):
        best_value = -np.inf
        for row in range(starts[index], starts[index + 1]):
            value, used = dot(objectives[position % len(objectives)], options[row]) + errors[used], used + 1
            if value > best_value:
                best[position], best_value = row, value
    return best


@kernel
def _facets(options: Matrix, starts: Indices, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices]:
    room = 0
    for index in rounds:
        room += starts[index + 1] - starts[index]
    cuts, owners, count = np.empty((room, options.shape[1])), np.empty(room, np.int64), 0
    for owner, index in enumerate(rounds):
        for row in range(starts[index], starts[index + 1]):
            if differs(chosen[owner], options[row]):
                for i in range(options.shape[1]):
                    cuts[count, i] = chosen[owner, i] - options[row, i]
                owners[count] = owner
                count += 1
    return cuts[:count], owners[:count]


@kernel
def _forced(options: Matrix, starts: Indices) -> Flags:
    forced = np.ones(len(starts) - 1, np.bool_)
    for index in range(len(forced)):
        for row in range(starts[index] + 1, starts[index + 1]):
            if differs(options[row], options[starts[index]]):
                forced[index] = False
                break
    return forced
