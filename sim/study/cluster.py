"""Runs on the workers of a Dask scheduler, which need no disk in common."""

import logging
import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

lazy from distributed import get_worker

from sim.core.errors import InputError, RunError
from sim.core.files import parts_of
from sim.core.plugins import with_imports
from sim.engine.engine import Engine
from sim.scenario.load import check
from sim.scenario.sweep import mention
from sim.study.courier import Courier, lookout_at_desk
from sim.study.executors import Audience, Executor, Outcomes
from sim.study.inputs import digest_of
from sim.study.manifest import code_versions
from sim.study.perform import GLIMPSE_SECONDS, Outcome, one_thread, perform
from sim.study.study import Run, Study

RUNS_IN_FLIGHT = 2000  # Enough to fill a large cluster, and few enough to spare its scheduler.


class _Parcel:
    """An input file, with the files beside it that it imports."""

    def __init__(self, path: Path) -> None:
        files = parts_of(path) if path.is_dir() else with_imports(path)
        self.contents = {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files}
        self.name = path.name
        self.digest = sha256(repr([*self.contents, *map(digest_of, files)]).encode()).hexdigest()


class Cluster(Executor):
    """`cluster` is a Dask client, or the address of a scheduler."""

    def __init__(self, cluster: Any) -> None:
        self.cluster = cluster

    def outcomes(self, study: Study, runs: list[Run], audience: Audience) -> Outcomes:
        with ExitStack() as stack:
            if runs:
                given = not isinstance(self.cluster, str)
                client = self.cluster if given else stack.enter_context(_connect(self.cluster))
                courier = stack.enter_context(Courier(client, partial(self.viewing, audience)))
                yield from self._gather(client, _submitted(client, study, runs, courier), courier, audience)

    def _gather(self, client: Any, coming: Iterator[Any], courier: Courier, audience: Audience) -> Outcomes:
        flying: dict[Any, Run] = {}
        landed = SimpleQueue[Any]()
        if not client.nthreads():
            audience.note("The scheduler has no workers yet. The runs start when one joins.")
        try:
            while not (self.stopping and landed.empty()):
                for run, future in islice(coming, min(RUNS_IN_FLIGHT - len(flying), 200)):
                    flying[future] = run
                    future.add_done_callback(landed.put)
                if not flying:
                    return
                if glimpses := courier.collect():
                    for run in sorted(glimpses.keys() & flying.values()):
                        audience.glimpse(run, glimpses[run])
                try:
                    future = landed.get(timeout=GLIMPSE_SECONDS)
                except Empty:
                    audience.wait()
                    continue
                if future.cancelled():
                    raise RunError("the Dask scheduler went away. The runs that ended before that are kept")
                try:
                    # If the worker has just died with the result, Dask makes it again.
                    outcome = future.result(timeout=30)
                except TimeoutError:
                    landed.put(future)
                    continue
                except Exception as error:
                    outcome = f"{type(error).__name__}: {error}"
                yield flying.pop(future), outcome
        finally:
            if flying and client.status == "running":
                client.cancel(list(flying))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "oilo-sim[cluster]"') from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We report its troubles ourselves.
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _submitted(client: Any, study: Study, runs: list[Run], courier: Courier) -> Iterator[tuple[Run, Any]]:
    @cache
    def parcel(path: Path) -> Any:
        # A task rather than scattered data, so that it outlives any worker.
        return client.submit(_deliver, _Parcel(path), pure=False)

    for run in runs:
        point = study.points[run.point]
        order = _Order(study, run, courier)
        yield run, client.submit(_perform, order, *map(parcel, point.files.values()), pure=False)


def _deliver(parcel: _Parcel) -> _Parcel:
    return parcel


class _Order:
    """Not a tuple or a dataclass, which Dask would take apart in search of futures."""

    def __init__(self, study: Study, run: Run, courier: Courier) -> None:
        point = study.points[run.point]
        self.document = study.packed(run.point)
        self.key = uuid4()
        _SENT[self.key] = point.document
        self.run, self.courier, self.viewing = run, courier.name, courier.viewing()
        self.mentions = list(point.files)
        # A user's class opens these itself, so they cannot be put elsewhere for it.
        here, sent = Path.cwd(), set(point.files.values())
        self.unsent = {
            (path.relative_to(here) if path.is_relative_to(here) else path).as_posix(): study.digests[path]
            for path in study.inputs[run.point]
            if path not in sent and path.suffix != ".py"
        }
        self.versions = code_versions()


# A worker in this very process must not unpickle a user's class, which would overwrite the original.
_SENT: WeakValueDictionary[Any, Any] = WeakValueDictionary()


def _perform(order: _Order, *parcels: _Parcel) -> Outcome:
    for name, here in code_versions().items():
        if order.versions.get(name) != here:
            return f"{name} is {here} on a worker, and {order.versions.get(name)} here; install the same"
    for name, digest in order.unsent.items():
        if Path(name).is_file() and digest_of(Path(name)) != digest:
            return f"{name} is another file on a worker than here; declare its key as sim.InputFile"
    paths = dict(zip(order.mentions, map(_unpacked, parcels), strict=True))
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def prepare() -> Engine:
        document = _SENT.get(order.key) or pickle.loads(order.document)
        return Engine(check(document, lambda name: paths[mention(name)]), order.run.replication)

    one_thread()  # Never undone, since the worker's other threads may be in runs of their own.
    with lookout_at_desk(
        order.courier, order.run, order.viewing, lambda: task.state == "cancelled"
    ) as lookout:
        return perform(prepare, lookout)


_UNPACKING = Lock()


def _unpacked(parcel: _Parcel) -> Path:
    with _UNPACKING:
        folder = Path(_scratch().name, parcel.digest)
        if not (folder / parcel.name).exists():
            for name, content in reversed(parcel.contents.items()):  # The file that is looked for comes last.
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
    return folder / parcel.name


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="oilo-")
