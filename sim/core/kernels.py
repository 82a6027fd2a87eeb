"""The decorators that compile functions, and the few kernels that all others share."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import register_jitable

from sim.core.arrays import Vector
from sim.core.compiler import Kernel, KernelCompiler

ROUNDING = 1e-9  # Relative differences below this are taken for floating-point error.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_REORDERED = {"reassoc", "contract"}


@cache
def _fingerprint(module: str) -> str:
    """Of a module's source, and that of all our modules from which it imports names, however indirectly."""
    source = Path(str(sys.modules[module].__file__)).read_text("utf-8")
    imported = re.findall(r"^from (sim\.[\w.]+) import", source, re.MULTILINE)
    return blake2b("".join([source, *map(_fingerprint, imported)]).encode(), digest_size=4).hexdigest()


def _link[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Let kernels call a function."""
    return cast(Function, register_jitable(pipeline_class=KernelCompiler, **_OPTIONS, **options)(function))


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Let kernels and Python call a function."""
    # Numba checks its cache against a kernel's own file only, so an upgrade could leave old callees in it.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    compiled = Kernel(
        _link(function, **options), targetoptions=_OPTIONS | options, pipeline_class=KernelCompiler
    )
    with suppress(RuntimeError):  # Numba found no folder that it may write its cache to.
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and cache on disk."""
    return _compile(function)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they use SIMD. NaN and infinity stay exact."""
    return _compile(function, fastmath=_REORDERED)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is pasted into its callers, so that it may take another kernel and be cached."""
    return _compile(function, inline="always")


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of some kernels, whose sums may be reordered. Python calls it uncompiled."""
    return _link(function, fastmath=_REORDERED)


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
