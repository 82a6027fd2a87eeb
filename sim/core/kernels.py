"""The decorators that compile functions, and the few kernels that all others share."""

import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from sim.core.arrays import Vector

Function = TypeVar("Function", bound=Callable[..., Any])

ROUNDING = 1e-9  # Relative differences below this are taken for floating-point error.


@cache
def _fingerprint(module: str) -> str:
    """Of a module's source, and that of all our modules from which it imports names, however indirectly."""
    source = Path(str(sys.modules[module].__file__)).read_text("utf-8")
    imported = re.findall(r"^from (sim\.[\w.]+) import", source, re.MULTILINE)
    return blake2b("".join([source, *map(_fingerprint, imported)]).encode(), digest_size=4).hexdigest()


def _compile(function: Function, **options: Any) -> Function:
    # Numba checks its cache against a kernel's own file only, so an upgrade could leave old callees in it.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    try:
        return cast(Function, numba.njit(function, cache=True, error_model="numpy", **options))
    except RuntimeError:  # Numba found no folder that it may write its cache to.
        return cast(Function, numba.njit(function, error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they use SIMD. NaN and infinity stay exact."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, so that it may take another kernel and be cached."""
    return _compile(function, inline="always")


def subroutine(function: Function) -> Function:
    """A part of some kernels. It has no compiled entry from Python, and so compiles much faster."""
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


@vector_kernel
def dot(left: Vector, right: Vector) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@vector_kernel
def differs(left: Vector, right: Vector) -> bool:
    """Whether two actions differ by more than rounding, in any units. NaN differs from everything."""
    same = 0
    for i in range(len(left)):
        same += abs(left[i] - right[i]) <= ROUNDING * min(abs(left[i]), abs(right[i]))
    return same < len(left)
