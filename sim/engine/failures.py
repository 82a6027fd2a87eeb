"""Turning whatever went wrong in a run into one line, with the round and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from sim.core.errors import RunError
from sim.core.plugins import cause_of
from sim.sets.base import RoundError


@contextmanager
def at_round(first: int, count: int) -> Iterator[None]:
    """Name the round of any failure in a block of `count` rounds that follows `first` earlier ones."""
    try:
        yield
    except RoundError as error:
        raise RunError(f"round {first + error.index + 1}: {error}") from error
    except (Exception, SystemExit) as error:  # Code that makes a whole block has no one round to blame.
        where = f"round {first + 1}" if count == 1 else f"in rounds {first + 1} to {first + count}"
        raise RunError(f"{where}: {cause_of(error)}") from error
