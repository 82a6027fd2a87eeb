"""The kernel cache in a copy of the package: at once, read-only, and after an upgrade."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "sim"
PROGRAM = """
import sim
from sim.sets.menus import _best_row
print(sim.Menu([[1.0], [2.0]]).argmax([1.0])[0], len(_best_row.stats.cache_hits))
"""


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "sim", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def start(folder, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    """The best option, and whether its kernel came from the cache."""
    return process.communicate()[0].split()


def test_two_first_runs_leave_a_sound_cache_that_an_edited_callee_retires(copy):
    assert [answer(process)[0] for process in [start(copy), start(copy)]] == ["2.0", "2.0"]
    assert answer(start(copy)) == ["2.0", "1"]
    kernels = copy / "sim" / "core" / "kernels.py"
    kernels.write_text(kernels.read_text("utf-8").replace("total += left[i]", "total -= left[i]"), "utf-8")
    assert answer(start(copy)) == ["1.0", "0"]


def test_it_runs_where_no_cache_can_be_written(copy):
    # Files stand where the folders would be made, since permissions do not stop the superuser.
    for folder in [copy / "sim", *(copy / "sim").rglob("*/")]:
        (folder / "__pycache__").touch()
    blocked = str(copy / "sim" / "__pycache__")
    assert answer(start(copy, HOME=blocked, XDG_CACHE_HOME=blocked)) == ["2.0", "0"]
