"""The journal: one small file in a results folder, which says how its study stands.

It is overwritten in place, since Windows cannot replace a file that a reader holds, and a checksum tells
readers when they have caught it half written. It is JSON with arrays in base64, so reading it runs no code.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Event, Thread
from time import sleep
from typing import Any, Self
from uuid import uuid4

import numpy as np

from sim.analysis.folder import read_record, run_path
from sim.core.errors import InputError
from sim.engine.record import Record
from sim.study.executors import Audience
from sim.study.glimpses import Glimpse, Plane
from sim.study.outline import Outline, PointOutline
from sim.study.perform import Ration, Viewing
from sim.study.sights import Listing, Offer, RoadMap, Scenery
from sim.study.stopwatch import Stopwatch
from sim.study.study import Run

JOURNAL = ".oilo-journal"
JOURNAL_SECONDS = 1.0
MOST_BYTES = 2**24  # Past this, it leaves out the picture of the run in hand.
_FORMAT = b"oilo journal 1\n"


@dataclass
class Standing:
    """What a journal holds. The records of ended runs are not in it, but in their own files."""

    outline: Outline
    point_ids: list[str]
    kept: int  # The first so many of `ended` were finished by an earlier command.
    ended: list[Run]
    running: list[tuple[Run, Glimpse]] = field(default_factory=list)
    last: tuple[Run, Glimpse] | None = None  # Of the run that ended last.
    command: str = field(default_factory=lambda: uuid4().hex)
    elapsed: float = 0.0
    working: float = 0.0  # The seconds spent neither paused nor compiling.
    paused: bool = False
    closed: bool = False

    def records(self, folder: Path, start: int, stop: int | None = None) -> Iterator[tuple[Run, Record]]:
        """Of ended runs. The study will not replace their files, so holding them cannot hinder it."""
        for run in self.ended[start:stop]:
            if record := read_record(run_path(folder, {"id": self.point_ids[run.point]}, run.replication)):
                yield run, record


class Journal(Audience):
    """Stands before another audience. A thread writes, so that a slow or full disk does not hold up a run."""

    def __init__(self, folder: Path, point_ids: list[str], audience: Audience) -> None:
        self.path, self.point_ids, self.audience = folder / JOURNAL, point_ids, audience
        self._running: dict[Run, Glimpse] = {}
        self._working = Stopwatch()
        self._closing = Event()
        self._writer = Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if self._writer.is_alive():
            self._writer.join()

    @property
    def viewing(self) -> Viewing:  # type: ignore[override]
        return _in_detail(self.audience.viewing)

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        self._standing = Standing(outline, self.point_ids, len(kept), [*kept])
        self._elapsed, self._working = Stopwatch(), Stopwatch()
        self._writer.start()
        self.audience.begin(outline, kept)

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        self._working.halt(self.viewing.paused)
        self._running[run] = glimpse
        self.audience.glimpse(run, glimpse)

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        self._working.halt(self.viewing.paused)
        self._running.pop(run, None)
        self._standing.last = (run, last) if last else None
        self._standing.ended.append(run)
        self.audience.finish(run, record, last)

    def note(self, text: str) -> None:
        self.audience.note(text)

    def compiling(self) -> None:
        self._working.halt()
        self.audience.compiling()

    def wait(self) -> None:
        self.audience.wait()

    def _keep(self) -> None:
        ration, closed = Ration(), False
        while not closed:
            closed = self._closing.is_set()
            with ration, suppress(OSError):
                self.path.write_bytes(self._page(closed))
            self._closing.wait(ration.rest(JOURNAL_SECONDS))

    def _page(self, closed: bool) -> bytes:
        ended, running = self._standing.ended.copy(), sorted(self._running.copy().items())
        brief = [(run, glimpse.brief()) for run, glimpse in running]
        now = replace(
            self._standing, ended=ended, elapsed=self._elapsed.seconds, working=self._working.seconds
        )
        now.paused, now.closed = self.viewing.paused, closed
        text = _encoded(replace(now, running=running[:1] + brief[1:]))
        if len(text) > MOST_BYTES:
            text = _encoded(replace(now, running=brief, last=None))
        return _FORMAT + zlib.compress(text, level=0)  # For its checksum alone.


@lru_cache(maxsize=1)
def _in_detail(viewing: Viewing) -> Viewing:
    return viewing if viewing.detailed else replace(viewing, detailed=True, seconds=JOURNAL_SECONDS)


def read_journal(folder: Path) -> Standing | None:
    """None if there is none, or if it stays half written."""
    for _ in range(10):
        try:
            page = (folder / JOURNAL).read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {folder / JOURNAL}: {error.strerror}") from None
        if not _FORMAT.startswith(page[: len(_FORMAT)]):
            raise InputError(
                f"{folder / JOURNAL} is not from this version of oilo; watch with the study's own"
            )
        with suppress(zlib.error):
            found: Standing = json.loads(zlib.decompress(page[len(_FORMAT) :]), object_hook=_revived)
            running = [(Run(*run), glimpse) for run, glimpse in found.running]
            last = found.last and (Run(*found.last[0]), found.last[1])
            return replace(found, ended=[Run(*run) for run in found.ended], running=running, last=last)
        sleep(0.05)
    return None


_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Standing, Outline, PointOutline, Glimpse, Plane, Record, Offer, Listing, Scenery, RoadMap)
}
_KIND = "\0"  # A key that no name of a user's is.


def _encoded(standing: Standing) -> bytes:
    return json.dumps(standing, default=_plain, check_circular=False).encode()


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {_KIND: type(value).__name__} | {
            each.name: getattr(value, each.name) for each in fields(value)
        }
    if not isinstance(value, np.ndarray):
        return value.item()
    if value.dtype == object:
        return {_KIND: "texts", "texts": value.tolist()}
    data = b64encode(value.tobytes()).decode()
    return {_KIND: "array", "type": value.dtype.str, "shape": value.shape, "data": data}


def _revived(parts: dict[str, Any]) -> Any:
    kind = parts.pop(_KIND, None)
    if kind == "texts":
        return np.array(parts["texts"], object)
    if kind == "array":
        return np.frombuffer(b64decode(parts["data"]), parts["type"]).reshape(parts["shape"])
    return _KINDS[kind](**parts) if kind else parts
