"""Nothing is lost, and nothing is mixed."""

import csv
import errno
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import pytest

import sim
from sim.core.errors import InputError, RunError
from sim.study.store import Store, new_folder
from sim.study.study import Study, document_of


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved_runs(folder):
    return {path: path.stat().st_ino for path in folder.glob("runs/*.npz")}


def test_nothing_is_written_without_out(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = sim.run(small).summary
    assert not any(tmp_path.iterdir())
    assert list(summary)[:5] == ["world.options", "replication", "agent", "learner", "status"]
    assert summary["shortfall"].nunique() == len(summary) == 12


def test_a_folder_opens_from_its_tables_or_from_its_runs(small, tmp_path, assert_same):
    results = sim.run(small | {"sweep": [{"rounds": 9}, {"world": "top_k"}]}, out=tmp_path)
    assert results.swept == ["sweep.rounds", "world"]
    assert_same(sim.load(tmp_path), results)
    (tmp_path / "curves.parquet").write_text("damaged")
    assert_same(sim.load(tmp_path), results)


def test_only_what_is_missing_runs(small, tmp_path, assert_same):
    sim.run(small, out=tmp_path)
    before = saved_runs(tmp_path)
    larger = small | {"replications": 4, "sweep": {"world.options": [4, 3.0, 5]}}
    assert_same(sim.run(larger, out=tmp_path), sim.run(larger))
    assert before.items() <= saved_runs(tmp_path).items()
    assert len(saved_runs(tmp_path)) == 12


def test_asking_for_less_loses_nothing(small, tmp_path):
    sim.run(small, out=tmp_path)
    fewer = sim.run(small | {"replications": 1, "sweep": {"world.options": [4]}}, out=tmp_path)
    assert len(fewer.summary) == 2
    assert sim.load(tmp_path).summary["world.options"].value_counts().to_dict() == {3: 6, 5: 6, 4: 2}


def test_a_damaged_run_is_made_again(small, tmp_path, assert_same):
    first = sim.run(small, out=tmp_path)
    path = next(iter(saved_runs(tmp_path)))
    path.write_bytes(path.read_bytes()[:200])
    assert_same(sim.run(small, out=tmp_path), first)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed was 42, and is now 1"),
        ({"learners": ["ogd"]}, "learners was"),
        ({"rounds": 9, "sweep": {"world.options": [7]}}, "rounds was 60, and is now 9"),
        ({"sweep": {"world.dim": [3]}}, "the sweep was over world.options, and is now over world.dim"),
    ],
)
def test_other_settings_are_refused(small, tmp_path, changes, message):
    sim.run(small, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        sim.run(small | changes, out=tmp_path)
    assert contents(tmp_path) == before


def test_other_code_is_refused(small, tmp_path):
    study = sim.run(small, out=tmp_path).study
    study["versions"]["oilo-sim source"] = "older"
    (tmp_path / "study.json").write_text(json.dumps(study))
    with pytest.raises(InputError, match="oilo-sim source was older"):
        sim.run(small, out=tmp_path)


@pytest.mark.parametrize("name", ["goods.csv", "mine.py", "stride_of_mine.py"])
def test_a_study_may_move_but_its_files_may_not_change(tmp_path, name):
    home, moved = tmp_path / "home", tmp_path / "moved"
    home.mkdir()
    (home / "goods.csv").write_text("name,price\ntea,1\njam,2\n")
    (home / "stride_of_mine.py").write_text("STRIDE = 0.1\n")
    (home / "mine.py").write_text(
        "import sim\nfrom stride_of_mine import STRIDE\nclass Mine(sim.Learner):\n"
        "    def update(self, gradient):\n        self.estimate = self.estimate - STRIDE * gradient\n"
    )
    (home / "s.yaml").write_text(
        "rounds: 5\nworld: {kind: shop, products: goods.csv}\nlearners: [mine.py:Mine]"
    )
    sim.run(home / "s.yaml", out=home / "out")
    home.rename(moved)
    before = saved_runs(moved / "out")
    sim.run(moved / "s.yaml", out=moved / "out")
    assert saved_runs(moved / "out") == before
    with (moved / name).open("a") as file:
        file.write("\n")
    with pytest.raises(InputError, match=f"the file {name} has changed"):
        sim.run(moved / "s.yaml", out=moved / "out")


def test_a_graph_from_python_counts_as_input(small, tmp_path):
    graph = nx.cycle_graph(4)
    nx.set_edge_attributes(graph, 1.0, "cost")
    scenario = small | {"world": {"kind": "network", "graph": graph}, "sweep": None}
    sim.run(scenario, out=tmp_path)
    graph.edges[0, 1]["cost"] = 2.0
    with pytest.raises(InputError, match=r"world\.graph was"):
        sim.run(scenario, out=tmp_path)


def test_files_of_one_name_keep_their_own_results(small, tmp_path):
    for folder, product in (("a", "tea"), ("b", "jam")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "goods.csv").write_text(f"name,price\n{product},1\n")
    sweep = {"world.products": [tmp_path / "a/goods.csv", tmp_path / "b/goods.csv"]}
    sim.run(small | {"world": "shop", "sweep": sweep}, out=tmp_path / "out")
    assert list(sim.load(tmp_path / "out").estimates["coordinate"].unique()) == ["tea", "jam"]


def test_bad_input_at_the_last_point_comes_before_the_first_run(small, tmp_path):
    with pytest.raises(InputError, match=r"(?s)objective.*At the sweep point world\.dim=3"):
        sim.run(
            small | {"agents": {"objective": [1, 2]}, "sweep": {"world.dim": [2, 3]}}, out=tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()


def test_someone_elses_files_are_not_overwritten(small, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already has summary\.csv"):
        sim.run(small, out=tmp_path)
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_a_second_command_on_a_folder_is_refused(small, tmp_path):
    with Store(tmp_path, Study(document_of(small))), pytest.raises(InputError, match="another command"):
        sim.run(small, out=tmp_path)
    assert len(sim.run(small, out=tmp_path).summary) == 12


def test_new_folders_never_collide_or_leave_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {new_folder("../a/b") for _ in range(3)}
    assert len(folders) == 3
    assert {folder.parent for folder in folders} == {Path("results")}


def test_names_are_inert_in_a_spreadsheet_and_exact_in_python(small, tmp_path):
    sim.run(small | {"learners": [{"kind": "ogd", "name": "=1+1"}], "agents": {"name": "NA"}}, out=tmp_path)
    row = next(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert (row["learner"], row["cone_empty_round"], row["rounds"]) == ("'=1+1", "", "60")
    assert sim.load(tmp_path).summary.loc[0, ["agent", "learner"]].tolist() == ["NA", "=1+1"]


@pytest.mark.parametrize("room", [0, 3, 8, 11])
def test_a_full_disk_is_a_clear_error_and_the_study_resumes(small, tmp_path, monkeypatch, assert_same, room):
    writes = iter(range(room))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(RunError, match=r"cannot write .*No space left"):
        patch.setattr(os, "fsync", fsync)
        sim.run(small, out=tmp_path)
    sim.run(small, out=tmp_path)
    assert_same(sim.load(tmp_path), sim.run(small))
    assert not list(tmp_path.rglob("*-part"))


def test_a_study_killed_at_random_moments_ends_as_an_undisturbed_one(small, tmp_path, assert_same):
    kills = int(os.environ.get("OILO_KILLS", "3"))
    scenario, out, rng = small | {"replications": 20 * kills}, tmp_path / "out", random.Random(0)
    (tmp_path / "s.yaml").write_text(json.dumps(scenario))
    undisturbed = sim.run(scenario)
    for _ in range(kills):
        before = len(saved_runs(out))
        command = [
            sys.executable,
            Path(__file__).parents[2] / "run_sim.py",
            tmp_path / "s.yaml",
            "--out",
            out,
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            target = before + rng.randint(1, 25)
            while len(saved_runs(out)) < target and process.poll() is None:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
        assert len(sim.load(out).summary) == 2 * len(saved_runs(out)) > 2 * before
    sim.run(scenario, out=out)
    assert_same(sim.load(out), undisturbed)


def test_results_of_the_first_format_keep_opening(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    expected = [
        float(row["shortfall"]) for row in csv.DictReader((folder / "summary.csv").read_text().splitlines())
    ]
    assert sim.load(folder).summary["shortfall"].tolist() == expected
    (folder / "summary.parquet").unlink()
    from_runs = sim.load(folder)
    assert from_runs.summary["shortfall"].tolist() == expected
    assert from_runs.table()["replications"].tolist() == [2, 2]
    assert from_runs.plot().axes


def test_a_folder_of_the_first_release_is_refused_for_its_code_alone(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")
    stored = json.loads((folder / "study.json").read_text())
    with pytest.raises(InputError, match=r"oilo-sim was 0\.1\.0") as refusal:
        sim.run(stored["scenario"], out=folder)
    listed = [line.partition(" was ")[0].strip() for line in str(refusal.value).splitlines()[1:-1]]
    assert set(listed) <= set(stored["versions"])


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="later release"):
        sim.load(tmp_path)
