"""A user's code, from a notebook or a file, runs anywhere, and its versions are never mixed."""

import os
import pickle
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path, PureWindowsPath

import pytest

import sim
from sim.core.code import fingerprint, packed
from sim.core.errors import InputError

CELL = """
from dataclasses import dataclass
from functools import cache, cached_property
import numpy as np
import sim

STRIDE, SKIPPED, WEIGHTS = 0.1, {"north", "south", "east"}, np.ones(3)

@cache
def stride():
    return STRIDE * len(SKIPPED)

@dataclass
class Plain:
    dim: int
    step: float = 1.0

    def __post_init__(self):
        self.weights = np.zeros(self.dim)

    def predict(self):
        return self.weights

    def observe(self, offer, action):
        self.weights = self.weights + self.step * (action - offer.argmax(self.weights))

class Mine(sim.Learner):
    class Params(sim.Learner.Params):
        step: float = 2.0

    def update(self, gradient):
        self.estimate = self.estimate - self.params.step * stride() * gradient * WEIGHTS

class Stall(sim.World):
    def start(self):
        super().start()
        self.dim = 3

    def action_set(self, rng):
        return sim.Menu(rng.normal(size=(4, 3)))

class Hasty(sim.Behaviour):
    @cached_property
    def size(self):
        return 3

    def act(self, offer, objective, rng):
        return offer.argmax(objective + 0.1 * rng.normal(size=self.size))

scenario = {
    "rounds": 30,
    "world": Stall,
    "agents": {"behaviour": Hasty},
    "learners": [Plain, {"kind": Mine, "step": 0.5, "name": "half"}],
    "monitor": {"cone": "none"},
    "replications": 2,
}
"""


def notebook(cell=CELL):
    exec(cell, names := {"__name__": "__main__"})
    return names


def saved_runs(folder):
    return {path: path.stat().st_ino for path in folder.glob("runs/*.npz")}


@pytest.fixture
def as_files(tmp_path):
    (file := tmp_path / "cell.py").write_text(CELL)
    return notebook()["scenario"] | {
        "world": f"{file}:Stall",
        "agents": {"behaviour": f"{file}:Hasty"},
        "learners": [f"{file}:Plain", {"kind": f"{file}:Mine", "step": 0.5, "name": "half"}],
    }


@pytest.mark.parametrize("jobs", [1, 2])
def test_classes_give_what_their_file_gives(as_files, assert_same, jobs):
    results = sim.run(notebook()["scenario"], jobs=jobs)
    assert set(results.summary["status"]) == {"done"}
    assert_same(results, sim.run(as_files))


@pytest.mark.parametrize("processes", [True, False])
def test_classes_reach_dask_workers_as_they_are_now(assert_same, processes):
    distributed = pytest.importorskip("distributed")
    names, loopback = notebook(), {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    loopback["protocol"] = "tcp://"
    with distributed.Client(n_workers=1, threads_per_worker=2, processes=processes, **loopback) as client:
        for weight in (1.0, 5.0):
            names["WEIGHTS"] = names["np"].array([1.0, weight, 1.0])
            assert_same(sim.run(names["scenario"], client=client), sim.run(names["scenario"]))
    assert names["Mine"].update.__globals__ is names


def test_classes_in_sweeps_and_overrides(tmp_path):
    names = notebook()
    scenario = names["scenario"] | {"learners": names["Plain"]}
    halved = sim.run(scenario, overrides={"learners.Plain.step": 0.5, "world.kind": names["Stall"]})
    assert halved.study["scenario"]["learners"][0]["step"] == 0.5
    for swept in ([names["Plain"], "ogd"], [names["Mine"]]):
        sim.run(scenario | {"sweep": {"learners.0": swept}}, out=tmp_path)
    assert set(sim.load(tmp_path).summary["learners.0"]) == {"Plain", "ogd", "Mine"}
    with pytest.raises(InputError, match="rounds was 30"):
        sim.run(scenario | {"rounds": 9, "sweep": {"learners.0": ["ons"]}}, out=tmp_path)


def test_the_same_class_resumes_in_this_process_and_in_another(tmp_path):
    names = notebook()
    sim.run(names["scenario"], out=tmp_path / "out")
    before = saved_runs(tmp_path / "out")
    sim.run(names["scenario"], out=tmp_path / "out")
    script = f"# Further down.\n{CELL}\nsim.run(scenario | {{'replications': 4}}, out='out', jobs=2)"
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, timeout=120)
    assert before.items() < saved_runs(tmp_path / "out").items()
    assert sim.load(tmp_path / "out").summary["status"].tolist() == ["done"] * 8


@pytest.mark.parametrize(
    "edit",
    [
        ("self.estimate - ", "self.estimate + "),
        ("STRIDE * len", "STRIDE / len"),
        ("= 0.1,", "= 0.2,"),
        ('"east"', '"east", "west"'),
        ("np.ones(3)", "np.arange(3.0)"),
        ("step: float = 1.0", "step: float = 3.0"),
        ("step: float = 2.0", "step: float = 3.0"),
        ("size=(4, 3)", "size=(5, 3)"),
        ("+ 0.1 * rng", "+ 0.3 * rng"),
    ],
)
def test_a_class_that_was_redefined_is_refused(tmp_path, edit):
    sim.run(notebook()["scenario"], out=tmp_path)
    with pytest.raises(InputError, match=r"kind was class \w+ with code"):
        sim.run(notebook(CELL.replace(*edit))["scenario"], out=tmp_path)


def test_closures_and_functions_among_the_keys_count():
    def made(step):
        return type("Made", (), {"step": lambda self: step})

    assert fingerprint(made(1)) == fingerprint(made(1)) != fingerprint(made(2))
    assert fingerprint(lambda t: 1 / t) == fingerprint(lambda t: 1 / t) != fingerprint(lambda t: 2 / t)


def test_a_failure_names_its_method_and_what_cannot_travel_is_refused():
    names = notebook(CELL.replace("* WEIGHTS", "* WEIGHTS[7]"))
    assert "(Mine.update, line" in sim.run(names["scenario"]).summary["error"][1]
    names["WEIGHTS"] = threading.Lock()
    with pytest.raises(InputError, match=r"cannot send the scenario to a worker: .*lock"):
        sim.run(names["scenario"], jobs=2)


def test_an_export_replays_with_the_class(tmp_path):
    names = notebook()
    scenario = names["scenario"] | {
        "world": {"kind": "menu", "dim": 3},
        "learners": [names["Mine"]],
        "replications": 1,
    }
    sim.export(scenario, tmp_path)
    expected = sim.run(scenario).estimates["estimate"].tolist()
    replayed = sim.run(tmp_path / "replay.yaml", overrides={"learners.Mine.kind": names["Mine"]})
    assert replayed.estimates["estimate"].tolist() == pytest.approx(expected)
    (tmp_path / "Mine.py").write_text(CELL)
    assert sim.run(tmp_path / "replay.yaml").estimates["estimate"].tolist() == pytest.approx(expected)


def test_a_real_kernel_runs_its_classes_in_workers_and_notices_a_change(tmp_path):
    manager = pytest.importorskip("jupyter_client.manager")
    pytest.importorskip("ipykernel")
    with manager.run_kernel(cwd=tmp_path) as kernel:

        def cell(code):
            return kernel.execute_interactive(code, timeout=120, output_hook=lambda _: None)["content"]

        run = "assert set(sim.run(scenario, out='out', jobs=2).summary['status']) == {'done'}"
        assert [cell(code).get("evalue") for code in (CELL, run, CELL, run)] == [None] * 4
        assert "learners.1.kind was class Mine" in cell(f"STRIDE = 0.2\n{run}")["evalue"]


def test_a_path_crosses_to_another_system():
    assert pickle.loads(packed([PureWindowsPath(r"data\a.csv")])) == [Path("data/a.csv")]
    assert b"PosixPath" not in packed(Path("a.csv"))


LEARNER = """
import sim
import helper

class Fixed(sim.Learner):
    def update(self, gradient):
        self.estimate = 0 * gradient + [1, helper.VALUE]
"""


def ratio(kind, **options):
    scenario = {
        "rounds": 30,
        "world": {"kind": "menu", "dim": 2},
        "learners": kind,
        "monitor": {"cone": "none"},
    }
    first, second = sim.run(scenario, **options).estimates["estimate"]
    return round(second / first)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    Path("fixed.py").write_text(LEARNER)
    Path("helper.py").write_text("from deeper import VALUE")
    Path("deeper.py").write_text("VALUE = 2")
    for name in ("fixed", "helper", "deeper"):
        sys.modules.pop(name, None)
    return tmp_path


def test_an_edited_helper_is_run_again_in_the_same_process(home):
    import_module("helper")
    assert ratio("fixed.py:Fixed") == 2
    stamp = (home / "deeper.py").stat().st_mtime_ns
    (home / "deeper.py").write_text("VALUE = 3")
    os.utime(home / "deeper.py", ns=(stamp, stamp))  # Cached bytecode now passes for current.
    assert ratio("fixed.py:Fixed") == 3


def test_each_folder_has_its_own_helper(home):
    (home / "other").mkdir()
    (home / "other/fixed.py").write_text(LEARNER)
    (home / "other/helper.py").write_text("VALUE = 7")
    assert [ratio(f"{folder}/fixed.py:Fixed") for folder in (".", "other", ".")] == [2, 7, 2]


def test_an_imported_class_is_what_is_in_memory_also_for_workers(home):
    kind = import_module("fixed").Fixed
    (home / "helper.py").write_text("VALUE = 30")
    assert ratio(kind, jobs=2, out="out") == 2
    sys.modules["helper"].VALUE = 4
    with pytest.raises(InputError, match="was class Fixed"):
        ratio(kind, out="out")


DEFERRING = """
from typing import TYPE_CHECKING
lazy import numpy as np
lazy from helper import VALUE

if TYPE_CHECKING:
    from elsewhere import Count, Offer

class Fixed:
    size: Count

    def __init__(self, dim: Count, factor: float = 1.0):
        self.factor = factor

    def predict(self):
        return np.array([1.0, self.factor * VALUE])

    def observe(self, offer: Offer, action):
        pass
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_may_defer_its_imports_and_annotations(tmp_path, jobs):
    (tmp_path / "fixed.py").write_text(DEFERRING)
    for value in (2, 3):
        (tmp_path / "helper.py").write_text(f"VALUE = {value}")
        assert ratio({"kind": f"{tmp_path}/fixed.py:Fixed", "factor": 2}, jobs=jobs) == 2 * value


def test_an_imported_class_may_defer_them_too(home):
    (home / "fixed.py").write_text(DEFERRING)
    kind = import_module("fixed").Fixed
    assert pickle.loads(packed(kind))(2).predict().tolist() == [1, 2]
    unused = fingerprint(kind)
    assert ratio(kind, jobs=2) == ratio(kind) == 2
    assert fingerprint(kind) == unused


READER = """
import sim

class Reader(sim.World):
    class Params(sim.World.Params):
        file: str = "default.txt"
        more: dict = {}

    def start(self):
        self.dim = int(open(self.params.file).read())

    def action_set(self, rng):
        return sim.Menu(rng.normal(size=(4, self.dim)))
"""


@pytest.mark.parametrize("keys", [{}, {"file": "named.txt"}, {"more": {"files": ["named.txt"]}}])
def test_a_file_that_a_class_names_in_its_keys_may_not_change(home, keys):
    (home / "reader.py").write_text(READER)
    for name in ("default.txt", "named.txt"):
        (home / name).write_text("2")
    scenario = {"rounds": 5, "world": {"kind": "reader.py:Reader"} | keys, "learners": "ogd"}
    sim.run(scenario, out="out")
    (home / (name := "named.txt" if keys else "default.txt")).write_text("3")
    with pytest.raises(InputError, match=f"the file {name} has changed"):
        sim.run(scenario | {"replications": 2}, out="out")


def test_an_edit_during_a_study_stops_it_also_without_a_folder(home):
    (home / "fixed.py").write_text(LEARNER + "        open('deeper.py', 'w').write('VALUE = 55')")
    with pytest.raises(InputError, match=r"deeper\.py changed while the study ran"):
        ratio("fixed.py:Fixed")


def test_a_declared_file_travels_to_dask_workers(home):
    distributed = pytest.importorskip("distributed")
    reader = notebook(READER.replace('str = "default.txt"', "sim.InputFile"))["Reader"]
    (home / "named.txt").write_text("3")
    scenario = {"rounds": 5, "world": {"kind": reader, "file": "named.txt"}, "learners": "ogd"}
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    (home / "elsewhere").mkdir()
    with distributed.Client(n_workers=1, threads_per_worker=1, **loopback) as client:
        client.run(os.chdir, home / "elsewhere")
        assert len(sim.run(scenario, client=client).estimates) == 3
        (home / "elsewhere/named.txt").write_text("4")
        scenario["world"]["kind"] = notebook(READER)["Reader"]
        assert "another file on a worker" in sim.run(scenario, client=client).summary["error"][0]
