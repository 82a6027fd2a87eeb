"""A command ends when it is told to, even inside a solver, and leaves no process behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Timer

import numpy as np
import pytest
from scipy import sparse

import sim
from sim.core import stopping
from sim.sets.linear import highs_for, outcome

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="it signals process groups")

PATIENCE = 30  # Seconds, on a busy machine. The solve would take hours.
WORLD = """
import os, pathlib, sim
from tests.study.test_stopping import market_split, outcome

class Slow(sim.World):
    def start(self):
        self.dim, self.made = 2, 0

    def action_set(self, rng):
        self.made += 1
        if self.made > 100:
            pathlib.Path(f"solving-{os.getpid()}").touch()
            outcome(market_split())
        return sim.Menu(rng.normal(size=(3, 2)))
"""


def market_split():
    """Cornuéjols and Dawande's small integer programs, which defeat branch and bound."""
    rows = np.random.default_rng(0).integers(100, size=(7, 60)).astype(float)
    halves = rows.sum(axis=1) // 2
    bounds = np.array([[*halves, *np.zeros(60)], [*halves, *np.ones(60)]])
    return highs_for(sparse.csr_array(rows), bounds, np.ones(60, bool))


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_solve_passes_on_ctrl_c_and_heeds_a_stop():
    highs = market_split()
    highs.setOptionValue("time_limit", float(PATIENCE))
    Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        outcome(highs)
    assert highs.getModelStatus().name == "kInterrupt"
    with stopping.when(lambda: True), pytest.raises(stopping.Stopped):
        outcome(highs)
    highs.changeRowsBounds(7, np.arange(7, dtype=np.int32), np.zeros(7), np.full(7, 1e4))
    assert outcome(highs) == "Optimal"


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    Path("slow.py").write_text(WORLD)
    keys = {"world": "slow.py:Slow", "learners": "ogd", "replications": 2, "monitor": {"cone": "none"}}
    Path("slow.yaml").write_text(json.dumps(keys))
    return "slow.yaml"


@pytest.mark.parametrize(
    ("jobs", "number", "status"),
    [(1, signal.SIGINT, 130), (2, signal.SIGINT, 130), (2, signal.SIGTERM, 143), (2, 9, -9)],
)
def test_a_command_stops_inside_a_solve(scenario, tmp_path, jobs, number, status):
    script = Path(__file__).parents[2] / "run_sim.py"
    command = [sys.executable, script, scenario, "--out", "out", "--jobs", str(jobs)]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    family = [psutil.Process(process.pid)]
    try:
        wait_for(lambda: len(list(tmp_path.glob("solving-*"))) == jobs, 200)
        family += family[0].children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # As a terminal does.
        said = process.communicate(timeout=PATIENCE)[1]
        wait_for(lambda: all(map(has_ended, family)))
    finally:
        for each in family:
            if not has_ended(each):
                each.kill()
    assert process.returncode == status
    assert status < 0 or ("Traceback" not in said and "leaked" not in said)
    if number == signal.SIGINT:
        summary = sim.load("out").summary
        assert summary["status"].tolist() == ["interrupted"] * jobs
        assert (summary["rounds"] > 0).all()


def test_ctrl_c_frees_a_dask_worker(scenario, tmp_path):
    distributed = pytest.importorskip("distributed")

    def press():
        wait_for(lambda: any(tmp_path.glob("solving-*")), 200)
        os.kill(os.getpid(), signal.SIGINT)

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, threads_per_worker=1, **loopback) as client:
        Timer(0, press).start()
        with pytest.raises(KeyboardInterrupt):
            sim.run(scenario, client=client)
        assert client.submit(abs, -1).result(timeout=PATIENCE) == 1
