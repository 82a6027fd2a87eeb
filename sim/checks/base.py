"""What the contracts of learners, behaviours and worlds have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sim.core.arrays import Matrix
from sim.core.errors import RunError
from sim.core.plugins import cause_of
from sim.sets.menus import Menus

REPEAT_ADVICE = "Draw random numbers only from {}, and keep no state in the class or the module"


class BreachError(RunError):
    """The code under test broke the contract. The message says how, and what to do."""


class ExemptError(Exception):
    """A clause does not apply to the code under test. The message says why."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise BreachError(complaint)


@contextmanager
def during(situation: str) -> Iterator[None]:
    """Say what was being tried when something went wrong."""
    try:
        yield
    except ExemptError:
        raise
    except Exception as error:
        raise BreachError(f"{situation}: {cause_of(error)}") from error


def menus_of(options: Matrix) -> Menus:
    """A block from an array of rounds × options × dimension."""
    count, size, dim = options.shape
    return Menus(options.reshape(-1, dim).astype(float), np.arange(count + 1) * size)


def degenerate_options(dim: int, count: int = 12) -> dict[str, Matrix]:
    """Awkward menus, as rounds × options × dimension, by what is awkward in them."""
    rng = np.random.default_rng(0)
    return {
        "a single option": rng.standard_normal((count, 1, dim)),
        "options that are all zero": np.zeros((count, 3, dim)),
        "each option given twice": rng.standard_normal((count, 2, dim)).repeat(2, axis=1),
        "options on one line": rng.standard_normal((count, 3, 1)) * np.ones(dim),
        "options that tie": np.tile(np.eye(dim), (count, 1, 1)),
        "the same two options in every round": np.tile(rng.standard_normal((2, dim)), (count, 1, 1)),
    }
