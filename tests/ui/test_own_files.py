"""Commands replace or remove only what they wrote, and figures show users' names."""

import io
import json
import warnings
from pathlib import Path

import pytest

import sim

SCENARIO = {"rounds": 20, "world": "menu", "learners": "ogd", "monitor": {"cone": "none"}}


@pytest.fixture
def study(oilo, monkeypatch):
    monkeypatch.setattr("sim.analysis.figures.style.Plate.rendered", lambda _, form: form.encode())
    Path("s.yaml").write_text(json.dumps(SCENARIO))
    return lambda *options: oilo("run", "s.yaml", "--out", ".", *options)


@pytest.mark.parametrize(
    "name", ["table.tex", "report.html", "figures/curves.pdf", "figures", ".draft.part", ".lock"]
)
def test_a_file_of_the_users_survives_a_run_and_its_reports(oilo, study, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    study()
    (page,) = {oilo("report", ".").stdout.strip() for _ in range(2)}
    assert Path(page) == Path("" if name.startswith(".") else "report", "report.html")
    assert (Path(page).parent / "figures/curves.pdf").read_text() == "pdf"
    study("--set", "replications=2")
    assert Path(name).read_text() == "mine"


def test_new_runs_remove_the_report_but_not_what_the_user_edited(oilo, study):
    study()
    oilo("report", ".")
    study()
    assert Path("report.html").exists()
    Path("table.tex").write_text("edited")
    assert "outdate the report" in study("--set", "replications=2").output
    assert not Path("report.html").exists()
    assert not any(Path("figures").iterdir())
    assert "2 of 2 runs" in Path(oilo("report", ".").stdout.strip()).read_text("utf-8")
    assert Path("table.tex").read_text() == "edited"


def test_japanese_names_have_glyphs():
    world = {"kind": "shop", "products": ["お茶", "牛乳", "bread"]}
    results = sim.run(SCENARIO | {"world": world, "learners": {"kind": "ogd", "name": "勾配法"}})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for what in ("curves", "estimates"):
            for form in ("png", "pdf"):
                results.plot(what).savefig(io.BytesIO(), format=form)
    said = " ".join(str(each.message) for each in caught)
    if "No installed font" in said:
        pytest.skip("this machine has no Japanese font")
    assert "Glyph" not in said
