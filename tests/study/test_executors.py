"""The same results wherever the runs take place, whatever befalls a worker."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from sim.core.errors import InputError
from sim.study.executors import Audience
from sim.study.run import Interrupted, conduct, executor_for
from sim.study.study import Study, document_of

LEARNER = """
import os, signal
from pathlib import Path
import sim
from helper_of_mine import STRIDE

class Mine(sim.Learner):
    def update(self, gradient):
        if os.getpid() != {pid} and {deadly}:
            Path({marker!r}).write_text(__file__)
            os.kill(os.getpid(), signal.SIGKILL)
        self.estimate = self.estimate - STRIDE * gradient
"""


@pytest.fixture
def own(small, tmp_path):
    """A study with files of its own, whose learner kills the worker that runs it when `deadly` holds."""

    def own(deadly):
        marker = str(tmp_path / "killed")
        (tmp_path / "goods.csv").write_text("name,price\ntea,1\njam,2\nsalt,2\nrice,3\n")
        (tmp_path / "helper_of_mine.py").write_text("STRIDE = 0.1\n")
        code = LEARNER.format(pid=os.getpid(), marker=marker, deadly=deadly.format(marker=marker))
        (tmp_path / "mine.py").write_text(code)
        return small | {
            "world": {"kind": "shop", "products": tmp_path / "goods.csv", "sold_out": 0.3},
            "learners": ["ogd", f"{tmp_path}/mine.py:Mine"],
            "sweep": {"world.budget": [3, 5]},
        }

    return own


ONCE = "not os.path.exists({marker!r})"


def test_local_processes_match_serial_though_a_worker_is_killed(own, tmp_path, assert_same):
    scenario = own(ONCE)
    serial = sim.run(scenario)
    assert set(serial.summary["status"]) == {"done"}
    assert_same(sim.run(scenario, jobs=2), serial)
    assert (tmp_path / "killed").exists()


def test_a_dask_cluster_matches_serial_though_a_worker_is_killed(own, tmp_path, assert_same):
    distributed = pytest.importorskip("distributed")
    scenario = own(ONCE)
    serial = sim.run(scenario)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        assert_same(sim.run(scenario, scheduler=cluster.scheduler_address), serial)
        with distributed.Client(cluster) as client:
            assert_same(sim.run(scenario, client=client), serial)
    assert not (tmp_path / "killed").read_text().startswith(str(tmp_path)), "the worker used its own copy"


def test_a_run_that_kills_its_workers_fails_alone_and_runs_again_on_resume(own, tmp_path):
    scenario = own("self.setting.horizon == 7") | {"replications": 1, "sweep": {"rounds": [7, 8]}}
    scenario["world"] = "segments"
    summary = sim.run(scenario, jobs=2, out=tmp_path / "out").summary
    assert summary["status"].tolist() == ["failed", "failed", "done", "done"]
    assert "worker process died" in summary["error"][0]
    assert set(sim.run(scenario, out=tmp_path / "out").summary["status"]) == {"done"}


def test_workers_import_nothing_from_the_working_folder(small, tmp_path):
    for name in ("random", "loky", "multiprocessing"):
        (tmp_path / f"{name}.py").write_text("open('imported', 'w')")
    (tmp_path / "s.yaml").write_text(json.dumps(small))
    command = [sys.executable, Path(__file__).parents[2] / "run_sim.py", "s.yaml", "--jobs", "2"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=200)
    assert not (tmp_path / "imported").exists()


class Impatient(Audience):
    def glimpse(self, run, glimpse):
        if not hasattr(self, "pressed"):
            self.pressed = True
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_what_was_recorded(small, tmp_path, jobs):
    study = Study(document_of(small | {"rounds": 10**9}))
    with pytest.raises(Interrupted) as stop:
        conduct(study, executor_for(jobs), tmp_path, Impatient())
    summary = sim.load(tmp_path).summary
    assert len(summary) == len(stop.value.results.summary) == 2 * jobs
    assert set(summary["status"]) == {"interrupted"}
    assert (summary["rounds"] > 0).all()
    table = sim.load(tmp_path).table()
    assert table.interrupted.tolist() == [jobs, jobs]
    assert table.shortfall.isna().all()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_jobs_and_a_scheduler_exclude_each_other(small):
    with pytest.raises(InputError, match="not both"):
        sim.run(small, jobs=2, client=object())
