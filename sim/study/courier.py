"""Carrying a `Viewing` to the workers of a Dask cluster, and glimpses back. No scheduler stores either."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from threading import Event, Thread
from time import perf_counter
from typing import Any, Self
from uuid import uuid4

from sim.study.glimpses import Glimpse
from sim.study.perform import Lookout, Ration, Viewing
from sim.study.study import Run


class Courier:
    """Calls on every worker now and then, in a thread, since a busy or dead one is slow to answer."""

    def __init__(self, client: Any, viewing: Callable[[], Viewing]) -> None:
        self.client, self.viewing, self.name = client, viewing, uuid4().hex
        self._brought: dict[Run, Glimpse] = {}
        self._closing = Event()

    def __enter__(self) -> Self:
        if self.viewing().detailed:
            Thread(target=self._make_calls, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()

    def collect(self) -> dict[Run, Glimpse]:
        brought, self._brought = self._brought, {}
        return brought

    def _make_calls(self) -> None:
        oldest, rest = None, 0.0
        while not self._closing.wait(max(self.viewing().seconds, min(rest, 5))):
            began = perf_counter()
            with suppress(Exception):  # The cluster's troubles show in its runs.
                answers = self.client.run(_call, self.name, self.viewing(), oldest, on_error="ignore")
                brought = {run: glimpse for answer in answers.values() for run, glimpse in answer}
                oldest, self._brought = min(brought, default=None), brought
            rest = 5 * (perf_counter() - began)


@dataclass
class _Desk:
    """What a worker keeps for one study."""

    viewing: Viewing | None = None
    glimpses: dict[Run, Glimpse] = field(default_factory=dict)
    ration: Ration = field(default_factory=Ration)


_DESKS: dict[str, _Desk] = defaultdict(_Desk)


def _call(courier: str, viewing: Viewing, oldest: Run | None) -> list[tuple[Run, Glimpse]]:
    """Only the oldest run is shown, so the others send little."""
    desk = _DESKS[courier]
    desk.viewing = viewing
    return [
        (run, glimpse if oldest is None or run <= oldest else glimpse.brief())
        for run, glimpse in desk.glimpses.copy().items()
    ]


@contextmanager
def lookout_at_desk(
    courier: str, run: Run, first: Viewing, is_cancelled: Callable[[], bool]
) -> Iterator[Lookout]:
    """For a run on a worker. It heeds `first` until the courier has called."""
    desk = _DESKS[courier]

    def viewing() -> Viewing:
        latest = desk.viewing or first
        return replace(latest, stopping=True) if is_cancelled() else latest

    try:
        yield Lookout(viewing, lambda glimpse: desk.glimpses.update({run: glimpse}), desk.ration)
    finally:
        desk.glimpses.pop(run, None)
