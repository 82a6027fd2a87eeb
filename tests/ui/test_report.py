import re
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest

import sim
from sim.core.errors import InputError
from sim.core.wording import colours_of, number, with_margin

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def test_the_report_is_one_page_in_which_names_stay_text(oilo, awkward, tmp_path):
    sim.run(awkward, out="out")
    oilo("report", "out")
    page = Path("out/report.html").read_text("utf-8")
    assert not re.search(r"<script|<b>x|\x1b|(src|href)=\"(?!data:)", page)
    drawings = [b64decode(text).decode() for text in re.findall(r"base64,([^\"]+)", page)]
    assert len(drawings) == 3
    assert "$x_{" in drawings[1]
    assert colours_of(["[/bold]"])["[/bold]"].lower() in drawings[0]
    for name in ("curves", "estimates", "cone"):
        assert Path(f"out/figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Path(f"out/figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert r"\$x\_\{ & " in Path("out/table.tex").read_text("utf-8")

    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    # A frame beside the page counts the images that the browser could decode.
    Path("probe.html").write_text(
        '<iframe src="out/report.html" onload="const page = this.contentDocument; document.body.textContent ='
        " [...page.images].filter(image => image.naturalWidth).length + ' images; ' + page.body.innerText\">"
    )
    flags = [
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        "--disable-background-networking",
    ]
    command = [
        CHROMIUM,
        *flags,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        f"file://{tmp_path}/probe.html",
    ]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "3 images; &lt;script&gt;" in shown
    assert "&lt;b&gt;x&lt;/b&gt;" in shown


def test_a_stress_report_leads_with_its_verdict(oilo):
    settings = ["--set", "rounds=40", "--set", "learners=[ogd, metagrad]", "--levels", "random=0.1,0.5"]
    oilo("stress", "five_products", *settings, "--out", "out")
    oilo("report", "out")
    assert re.findall("<h2>(.*?)</h2>", Path("out/report.html").read_text("utf-8"))[0] == "Verdict"
    assert Path("out/figures/stress.pdf").exists()


def test_a_log_is_reported_by_its_hit_rate(oilo, log):
    sim.run(log | {"monitor": {"cone": "none"}}, out="out")
    oilo("report", "out")
    assert "learner & hit rate" in Path("out/table.tex").read_text("utf-8")


def test_a_study_in_which_every_run_failed_is_reported_with_the_cause(oilo):
    Path("mine.py").write_text("import sim\nclass Idle(sim.Learner): ...")
    oilo("run", "menu", "--set", "learners=mine.py:Idle", "--set", "rounds=9", "--out", "out", status=1)
    oilo("report", "out")
    assert "must define update" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("world", ["tomography", "network"])
def test_a_map_has_the_truth_and_each_learner(world):
    results = sim.run({"world": world, "rounds": 9, "learners": ["ogd"], "monitor": {"cone": "none"}})
    assert [axes.get_title() for axes in results.plot("map").axes[:2]] == ["truth", "ogd"]
    assert len(results.plot("estimates").axes) == 1


@pytest.mark.parametrize(
    "sweep",
    [
        {"world.dim": [2, 3], "world.kind": ["menu", "segments"]},
        {"world.kind": ["menu", "segments"]},
        [{"world.dim": 2}, {"seed": 1}],
    ],
)
def test_a_sweep_is_plotted_with_the_tables_means(sweep):
    results = sim.run({"world": "menu", "rounds": 20, "learners": ["ogd"], "sweep": sweep})
    figure = results.plot("sweep")
    drawn = [height for axes in figure.axes for height in axes.lines[0].get_ydata()]
    assert sorted(drawn) == sorted(results.table()["shortfall"])
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="no places on a map"):
        results.plot("map")


def test_a_learner_keeps_its_colour_whatever_its_company():
    assert colours_of(["mine", "bayes", "ons"])["ons"] == colours_of(["ons"])["ons"]
    assert len(set(colours_of(["rvm", "a", "b", "centroid", "c"]).values())) == 5


def test_numbers_are_short_and_a_missing_one_is_empty():
    values = (None, float("nan"), -0.0, 0.5, 12.345, 99.97, 1234.5, 1e-7)
    assert list(map(number, values)) == ["", "", "0", "0.500", "12.3", "100", "1,234", "1.00e-07"]
    assert [with_margin(12.345, margin) for margin in (0.68, 0.004, None)] == [
        "12.3 ± 0.7",
        "12.3 ± 0.004",
        "12.3",
    ]
