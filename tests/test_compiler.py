"""The savings in compiling, which rest on Numba's internals. Each case has a process and an empty cache."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from loky import cpu_count

KERNELS = """
from typing import NamedTuple

import numpy as np

from sim.core.arrays import IndexMatrix, Vector
from sim.core.kernels import kernel, subroutine, vector_kernel


class Pair(NamedTuple):
    table: IndexMatrix
    bounds: tuple[int, float]


@kernel
def filled(count: int) -> Vector:
    if count < 0:
        raise ValueError("negative", count)
    return np.ones(count)


@subroutine
def padded(count: int) -> int:
    return len(filled(count)) + len(filled(2))


@kernel
def exact(count: int) -> int:
    return padded(count)


@vector_kernel
def reordered(count: int) -> int:
    return padded(count) + len(filled(count))


@kernel
def late(pair: Pair, flag: bool) -> float:
    return pair.table.sum() + pair.bounds[1] + flag
"""
PAIR = "Pair(np.ones((2, 2), np.int64), (0, 0.5))"
needs_two_cores = pytest.mark.skipif(cpu_count() < 2, reason="one core compiles alone")


@pytest.fixture
def printed(tmp_path):
    (tmp_path / "few.py").write_text(KERNELS)
    paths = os.pathsep.join([str(Path(__file__).resolve().parents[1]), str(tmp_path)])
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(*lines):
        program = "\n".join(
            ["import gc, numba, sim, sys", "from few import *", "from sim.core import ahead", *lines]
        )
        command = [sys.executable, "-W", "error::ResourceWarning", "-c", program]
        ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout.split()

    return run


def test_a_callee_is_compiled_once_for_all_callers_and_gets_no_machine_code(printed):
    assert printed(
        "with numba.core.event.install_recorder('numba:compile') as seen:",
        "    print(exact(3), reordered(3))",
        "callees = [event.data['dispatcher'] for _, event in seen.buffer if event.is_start]",
        "[callee] = [each for each in callees if each.__name__ == 'filled']",
        "[result] = callee.overloads.values()",
        "print(len(list(result.library.get_defined_functions())), len(filled.signatures), gc.isenabled())",
    ) == ["5", "8", "0", "0", "True"]


def test_a_callee_raises_with_its_values_whether_compiled_or_loaded(printed):
    program = "try: exact(-3)", "except ValueError as error: print(*error.args, len(exact.stats.cache_hits))"
    assert printed(*program) == ["negative", "-3", "0"]
    assert printed(*program) == ["negative", "-3", "1"]


def test_a_users_own_functions_compile_as_usual_and_may_call_ours(printed):
    assert printed(
        "exact(1)",
        "inner = numba.njit(lambda count: filled(count).sum() + np.ones(count).sum())",
        "outer = numba.cfunc('float64(int64)')(lambda count: inner(count))",
        "print(inner(2), outer.ctypes(3))",
    ) == ["4.0", "6.0"]


@needs_two_cores
def test_an_expected_kernel_comes_from_a_second_process_only_on_a_first_run(printed):
    program = (
        "ahead.expect(exact, late)",
        f"print(exact(1), late({PAIR}, True))",
        "print(len(exact.stats.cache_hits), len(late.stats.cache_hits), len(ahead._delegated))",
    )
    assert printed(*program) == ["3", "5.5", "0", "1", "1"]
    assert printed(*program) == ["3", "5.5", "1", "1", "0"]


@needs_two_cores
@pytest.mark.parametrize(
    "mishap", ["sys.executable += '-gone'; exact(1)", "ahead.prepare(exact); ahead._delegated[late].kill()"]
)
def test_a_kernel_that_is_not_delivered_is_compiled_here(printed, mishap):
    answer = printed("ahead.expect(late)", mishap, f"print(late({PAIR}, True), len(late.stats.cache_hits))")
    assert answer == ["5.5", "0"]


def test_expected_kernels_are_called_as_they_are_annotated(monkeypatch):
    import sim
    from sim.core import ahead

    class Kept(dict):
        def clear(self):
            pass

    monkeypatch.setattr(ahead, "_expected", expected := Kept())
    monkeypatch.setattr(ahead, "_has_spare_core", lambda: False)
    sim.run({"world": {"kind": "shop"}, "rounds": 300, "learners": ["bayes"]})
    assert expected
    assert [each.__name__ for each in expected if ahead.signature_of(each) not in each.signatures] == []
