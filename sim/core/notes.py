"""What users should hear about how their input was read, from readers that do not know who is asking."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object]] = ContextVar("listener", default=warnings.warn)


def tell(note: str) -> None:
    """Give a note to the innermost listener. With none, as in a direct call from Python, it is a warning."""
    _listener.get()(note)


@contextmanager
def listening(hear: Callable[[str], object]) -> Iterator[None]:
    token = _listener.set(hear)
    try:
        yield
    finally:
        _listener.reset(token)
