"""The saved format. saved/make.py wrote the fixtures, which every later release must open."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import sim
from sim.ui.cli import app

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("name", ["people", "baskets", "walks"])
def test_version_1_opens_and_says_the_same(name, tmp_path):
    found, expected = (
        sim.load_fit(SAVED / f"{name}-v1.zip"),
        json.loads((SAVED / "v1.json").read_text())[name],
    )
    assert found.weights["weight"].to_dict() == pytest.approx(expected["weights"])
    assert found.score()["log_loss"] == pytest.approx(expected["log_loss"], rel=0.03)
    pd.testing.assert_frame_equal(sim.load_fit(found.save(tmp_path / "again")).weights, found.weights)


def rewritten(path, change):
    with zipfile.ZipFile(SAVED / "people-v1.zip") as given, zipfile.ZipFile(path, "w") as made:
        for name in given.namelist():
            made.writestr(
                name,
                json.dumps(change(json.loads(given.read(name)))) if name == "fit.json" else given.read(name),
            )
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved | {"version": 2}, "version 2; upgrade"),
        (lambda saved: saved | {"columns": ["a"]}, "damaged"),
        (lambda saved: saved | {"model": "os"}, "damaged"),
        (lambda saved: [], "damaged"),
        (
            lambda saved: saved | {"keys": saved["keys"] | {"features": ["open('made', 'w')"]}},
            "no function 'open'",
        ),
    ],
)
def test_a_file_that_was_changed(tmp_path, change, message):
    with pytest.raises(sim.InputError, match=message):
        sim.load_fit(rewritten(tmp_path / "fit.zip", change))


def test_what_is_no_fit(tmp_path):
    (tmp_path / "cut.zip").write_bytes((SAVED / "people-v1.zip").read_bytes()[:999])
    for path, message in (
        (tmp_path / "cut.zip", "damaged"),
        (tmp_path, "cannot be read"),
        (SAVED / "release_1", "Fit the log again"),
    ):
        with pytest.raises(sim.InputError, match=message):
            sim.load_fit(path)


def test_the_folder_of_an_earlier_release_still_gives_its_report(tmp_path):
    import shutil

    folder = shutil.copytree(SAVED / "release_1", tmp_path / "old")
    assert CliRunner().invoke(app, ["report", str(folder)]).exit_code == 0
    page = (folder / "report.html").read_text("utf-8")
    assert all(text in page for text in ("ratio to fare", "online learner bayes", "hit rate"))
    assert len(sim.load(folder).summary) == 4


def test_saving_replaces_a_fit_and_no_other_file(tmp_path):
    found, log = sim.load_fit(SAVED / "people-v1.zip"), tmp_path / "trips.csv"
    log.write_text("mine")
    with pytest.raises(sim.InputError, match="was not replaced"):
        found.save(log)
    assert log.read_text() == "mine"
    assert found.save(found.save(tmp_path / "model.zip")) == tmp_path / "model.zip"
