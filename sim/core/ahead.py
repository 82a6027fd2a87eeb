"""Compiles kernels that a run will need later in a second process, which hands them over in the disk cache.

Nothing depends on that process: a kernel that it fails to deliver is compiled here as usual.
"""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from numba import config, types
from numba.core import event
lazy from loky import cpu_count

from sim.core.arrays import Flags, IndexMatrix, Indices, Matrix, Vector
from sim.core.threads import ONE_THREAD

_PROGRAM = "import sys; from sim.core.ahead import compile_each; compile_each(sys.argv[1:])"
_TYPES: dict[Any, Any] = {
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    Flags: types.boolean[::1],
    Indices: types.int64[::1],
    IndexMatrix: types.int64[:, ::1],
    Vector: types.float64[::1],
    Matrix: types.float64[:, ::1],
}
_expected: dict[Any, None] = {}  # Kernels, in order.
_delegated: dict[Any, subprocess.Popen[bytes]] = {}


def expect(*kernels: Any) -> None:
    """Say that Python will soon call these, in this order, with just the types of their annotations."""
    _expected.update(dict.fromkeys(kernels))


def prepare(kernel: Any) -> None:
    """Before a kernel is loaded or compiled: share out the work if there is any, and wait for its share."""
    if not _is_missing(kernel):
        return
    later = [
        each for each in _expected if each is not kernel and each not in _delegated and _is_missing(each)
    ]
    _expected.clear()
    if later and _has_spare_core():
        with suppress(OSError):
            _delegated.update(dict.fromkeys(later, _start(later)))
    if process := _delegated.get(kernel):
        with event.trigger_event("numba:compile", {"dispatcher": kernel, "args": (), "return_type": None}):
            while _is_missing(kernel) and process.stdout and process.stdout.readline():
                pass


def signature_of(kernel: Any) -> tuple[Any, ...]:
    hints = get_type_hints(kernel.py_func)
    return tuple(_type_of(hint) for name, hint in hints.items() if name != "return")


def compile_each(names: list[str]) -> None:
    """The second process. It writes a line after each kernel, which also ends it if nobody is listening."""
    for name in names:
        module, _, function = name.rpartition(".")
        kernel = getattr(import_module(module), function)
        kernel.compile(signature_of(kernel))
        print(flush=True)


def _type_of(hint: Any) -> Any:
    if hint in _TYPES:
        return _TYPES[hint]
    if get_origin(hint) is tuple:
        return types.BaseTuple.from_types([_type_of(each) for each in get_args(hint)])
    fields = get_type_hints(hint).values()
    return types.BaseTuple.from_types([_type_of(each) for each in fields], hint)


def _is_missing(kernel: Any) -> bool:
    """Whether the cache could hold a kernel, and has no machine code for it."""
    folder = kernel.stats.cache_path
    return bool(folder) and not any(Path(folder).glob(f"*.{kernel.__qualname__}-*.nbc"))


def _has_spare_core() -> bool:
    return parent_process() is None and cpu_count() > 1  # A worker's fellows have the other cores.


def _start(kernels: list[Any]) -> subprocess.Popen[bytes]:
    cache = config.CACHE_DIR  # type: ignore[attr-defined]
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM, *(f"{each.__module__}.{each.__name__}" for each in kernels)],
        env=os.environ
        | ONE_THREAD
        | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "NUMBA_CACHE_DIR": str(cache)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(_end, process)
    return process


def _end(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.kill()  # Numba puts each file into its cache whole.
