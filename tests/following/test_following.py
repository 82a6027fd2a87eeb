"""Following a log as it grows."""

import json
import shutil
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from typer.testing import CliRunner

import sim
from sim.core.errors import InputError
from sim.data.logs import blocks
from sim.data.logs.keys import LogKeys
from sim.data.readers.growing import GrowingFile
from sim.study.following import follower as following
from sim.study.following.follower import Follower
from sim.study.following.glimpses import glimpse_of
from sim.study.outline import Outline
from sim.study.perform import Viewing
from sim.study.study import Run
from sim.ui.cli import app
from sim.ui.dashboard.live import Dashboard
from sim.ui.following import _watch

LONG = {"situation": "trip", "alternative": "mode", "chosen": "taken", "features": "minutes,fare"}
OPTIONS = [part for key, value in LONG.items() for part in (f"--{key}", value)]
WIDE = {"chosen": "choice", "features": "minutes,fare"}
ROOT = Path(__file__).resolve().parents[2]
SAVED = Path(__file__).parent / "format_1"


def trips(count, seed=0, weights=(-0.1, -0.5), first=0):
    """Errors have heavy tails, which no model of the learner's has. A minute is worth 0.2 of money."""
    rng = np.random.default_rng(seed)
    options = (rng.random((count, 3, 2)) * [60, 10]).round(2)
    best = (options @ weights + 0.5 * rng.standard_t(3, (count, 3))).argmax(axis=1)
    return pd.DataFrame(
        {
            "trip": np.arange(first, first + count).repeat(3),
            "who": rng.integers(6, size=count).repeat(3),
            "mode": ["car", "bus", "rail"] * count,
            "taken": (best[:, None] == np.arange(3)).ravel().astype(int),
            "minutes": options[..., 0].ravel(),
            "fare": options[..., 1].ravel(),
        }
    )


def text_of(table):
    return table.to_csv(index=False).encode()


def wide(table):
    columns = table.pivot(index="trip", columns="mode", values=["minutes", "fare"])
    columns.columns = columns.columns.map("_".join)
    return columns.assign(choice=table.query("taken == 1")["mode"].to_numpy())


@pytest.fixture
def short_blocks(monkeypatch):
    for module in (blocks, following):
        monkeypatch.setattr(module, "LINES", 200)


@pytest.fixture
def start(tmp_path):
    def made(name="out", keys=LONG, **more):
        (tmp_path / name).mkdir(exist_ok=True)
        return Follower("log", LogKeys(table=pd.DataFrame(), **keys | more), 0, tmp_path / name)

    return made


def whole(follower, text):
    follower.take(text)
    return follower.findings(ended=True)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.weights, other.weights, check_exact=True)
    assert one.tallies == other.tallies


@pytest.mark.parametrize("form", ["long", "people", "wide"])
def test_neither_arrivals_nor_looks_nor_resumes_change_anything(start, short_blocks, form):
    keys = {
        "long": LONG | {"features": "minutes:mode,log(fare + 1)"},
        "people": LONG | {"person": "who"},
        "wide": WIDE | {"constants": True},
    }[form]
    lines = text_of(wide(trips(450)) if form == "wide" else trips(200)).split(b"\n")
    lines[150], lines[300] = b"1,2", lines[300].replace(b".", b"x")
    text = b"\n".join(lines)
    follower = start(keys=keys)
    cuts = [0, 7, *sorted(np.random.default_rng(1).integers(8, len(text), 5)), len(text)]
    for number, (begin, end) in enumerate(pairwise(cuts)):
        follower.take(text[begin:end])
        if follower.findings().weights is not None and number % 2:
            follower = start(keys=keys)
    assert_same(findings := follower.findings(ended=True), whole(start("once", keys), text))
    assert findings.tallies.skipped == 2


def test_a_short_log_gives_what_the_log_world_does(start):
    table = trips(300)
    scenario = {"world": {"kind": "log", "table": table, **LONG}, "learners": ["bayes"]}
    replayed = sim.run(scenario | {"monitor": {"cone": "none"}})
    findings = whole(start(), text_of(table))
    assert findings.weights["weight"].tolist() == pytest.approx(replayed.estimates["estimate"], abs=0.002)
    assert findings.tallies.hit_rate == pytest.approx(replayed.summary["hit_rate"].iloc[0], abs=0.01)


def test_it_finds_the_value_of_time_and_flags_only_a_real_change(start):
    follower = start(relative_to="fare")
    follower.take(text_of(trips(2500)))
    before = follower.findings()
    ratio = before.weights.loc["minutes"]
    assert 0.17 < ratio["ratio_lower"] < 0.2 < ratio["ratio_upper"] < 0.23
    assert before.tallies.changed == 0
    after = whole(follower, text_of(trips(1000, 1, (0.1, -0.5), first=2500)))
    assert 2500 < after.tallies.changes[0][0] < 2700
    assert after.weights.loc["minutes", "ratio"] == pytest.approx(-0.2, abs=0.03)


@pytest.mark.parametrize("line", [31, 200, 451])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"{},1,bus,0,soon,2", "'soon' is not a number"),
        (b"{},1,bus,0,,2", "missing"),
        (b"{},1,bus,7,3,2", "expected 0 or 1"),
        (b"{},1,bus,0,3,2,9", "this row has 7"),
        (b'{},1,"bus,0,3,2', "quotation mark"),
        (b"{},1,b\xfcs,0,3,2", "UTF-8"),
        (b",1,bus,0,3,2", "empty"),
        (b"{},1,bus,0,3,-1", "not a finite number"),
        (b"\0\0\0", "this row has 1"),
    ],
)
def test_a_bad_row_costs_its_situation_alone(start, short_blocks, line, row, cause):
    lines = [b"", *text_of(trips(160)).split(b"\n")]  # Line 200 ends a block, within a situation.
    lines.insert(line - 1, row.replace(b"{}", lines[line - 1].split(b",")[0]))
    tallies = whole(start(features="minutes,sqrt(fare)"), b"\n".join(lines)).tallies
    assert (tallies.choices, tallies.skipped) == (159, 1)
    assert f"line {line}" in tallies.faults[0][1]
    assert cause in tallies.faults[0][1]


def test_the_opening_settles_the_levels_and_which_columns_are_numbers(start, short_blocks):
    table = trips(160).astype({"minutes": object})
    table.loc[300, "mode"], table.loc[330, "minutes"] = "boat", "soon"
    faults = dict(whole(start(features="minutes:mode"), text_of(table)).tallies.faults)
    assert list(faults) == [302, 332]
    assert "has not met 'boat'" in faults[302]


def test_where_may_pass_over_whole_blocks(start, short_blocks):
    follower = start(where="100 <= trip < 150 or trip >= 290")
    follower.take(text_of(trips(300)))
    assert_same(findings := follower.findings(), start(where="100 <= trip < 150 or trip >= 290").findings())
    assert (findings.tallies.choices, findings.tallies.skipped) == (60, 0)


def test_a_half_written_line_waits(start):
    text, follower = text_of(wide(trips(20))), start(keys=WIDE)
    follower.take(text[:-3])
    findings = follower.findings()
    assert (findings.tallies.choices, findings.tallies.skipped) == (19, 0)
    assert "Line 21 has no end yet" in findings.notes[-1]
    assert whole(follower, text[-3:]).tallies.choices == 20


def test_a_spreadsheets_spelling_changes_no_weight(start):
    table = trips(50)
    saved = "\ufeffTrips\r\n\r\n" + table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    assert whole(start(), saved.encode()).weights.equals(whole(start("clean"), text_of(table)).weights)


def test_a_feature_that_never_differs_is_marked(start):
    weights = whole(start(features="minutes,fare,who"), text_of(trips(50))).weights
    assert weights["identifiable"].tolist() == [True, True, False]


def test_memory_does_not_grow_with_the_rows(start):
    follower, text, held = start(), text_of(trips(5000)), []
    follower.take(text)
    tracemalloc.start()
    for _ in range(2):
        follower.take(text)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < len(text) / 2


def test_a_file_that_is_truncated_or_replaced_is_noticed(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(b"a,b\n1,2\n")
    source = GrowingFile(path)
    source.read(0)
    for other in (b"a,b\n", b"a,b\n1,3\n4,5\n"):
        path.write_bytes(other)
        with pytest.raises(InputError, match="truncated or replaced"):
            source.read(0)
        assert not GrowingFile(path).skip(source.size, source.checksum)
    path.write_bytes(b"a,b\n1,2\n3,4\n")
    assert source.read(0) == b"3,4\n"


def test_format_1_still_resumes(start, short_blocks, tmp_path):
    """Saved after 300 lines, in blocks of 200. Learners have fixtures of their own."""
    text, earlier = (SAVED / "trips.csv").read_bytes(), start()
    whole(earlier, b"".join(text.splitlines(keepends=True)[:300]))
    shutil.copy(SAVED / "follow.json", tmp_path / "out")
    follower = start()
    assert GrowingFile(SAVED / "trips.csv").skip(follower.state.size, follower.state.checksum)
    assert follower.learner.rounds == 66
    findings = whole(follower, text[follower.state.size :])
    assert (findings.tallies.choices, findings.tallies.skipped) == (150, 0)
    assert findings.weights.equals(whole(start("once"), text).weights)


def test_a_state_that_does_not_fit_is_refused(start, tmp_path):
    whole(start(), text_of(trips(20)))
    with pytest.raises(InputError, match="other options: `features` was"):
        start(features="fare")
    path = tmp_path / "out" / "follow.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="upgrade"):
        start()
    path.write_text("{")
    with pytest.raises(InputError, match="damaged"):
        start()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--time", "trip"], "--time does not go with --follow"),
        (["--features", "scale(fare)"], "row by row"),
        (["--features", "fair"], "Did you mean 'fare'"),
        (["--chosen", "who"], "most of the first rows are bad"),
    ],
)
def test_wrong_options_are_named(tmp_path, short_blocks, more, message):
    (path := tmp_path / "trips.csv").write_bytes(text_of(trips(100)))
    command = ["fit", str(path), "--follow", "--out", str(tmp_path / "out"), *OPTIONS, *more]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.parametrize(
    ("option", "form"),
    [("price", "baskets"), ("shelf", "baskets"), ("route", "routes"), ("program", "plans")],
)
def test_other_forms_of_log_are_refused_before_anything_is_asked_or_made(tmp_path, option, form):
    command = ["fit", "-", "--follow", "--out", str(tmp_path / "out"), f"--{option}", "x"]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 2
    assert f"a log of {form} cannot be followed. Fit it, and add later rows with --from" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("last_key", ["p", "q"])
def test_a_pause_holds_the_reading_and_changes_no_result(start, tmp_path, monkeypatch, last_key):
    text, path, follower = text_of(trips(60)), tmp_path / "trips.csv", start()
    half = text[: text.index(b"\n30,") + 1]
    path.write_bytes(half)
    screen, boards = Console(file=StringIO(), force_terminal=True, width=80, height=24), []

    def audience_for(live, controls):
        boards.append(Dashboard(None, screen, controls))
        return boards[0]

    def shown(rounds):
        deadline = time.monotonic() + 120
        while not (boards and boards[0].running and boards[0].rounds == rounds):
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def script():
        try:
            shown(30)
            for key in "n-p":
                boards[0].press(key)
            assert boards[0].viewing == Viewing(detailed=True, paused=True)
            time.sleep(0.5)  # For the read in hand.
            with path.open("ab") as file:
                file.write(text[len(half) :])
            time.sleep(0.5)
            assert follower.state.size == len(half)
            boards[0].press(last_key)
            shown(60 if last_key == "p" else 30)
        finally:
            boards[0].press("q")

    monkeypatch.setattr("sim.ui.following.audience_for", audience_for)
    with ThreadPoolExecutor(1) as hands:
        done = hands.submit(script)
        findings = _watch(follower, GrowingFile(path), live=True)
        done.result()
    assert_same(findings, whole(start("once"), text if last_key == "p" else half))
    assert "go on" in screen.file.getvalue()
    assert "step" not in screen.file.getvalue()


def test_a_killed_command_resumes_to_the_same_answer(start, tmp_path):
    text, path, out = text_of(trips(4000)), tmp_path / "trips.csv", tmp_path / "killed"
    path.write_bytes(text[: len(text) // 2])
    command = [sys.executable, ROOT / "run_sim.py", "fit", "--follow", "--json", "--out", str(out), *OPTIONS]

    def has_learned():
        return (state := out / "follow.json").exists() and json.loads(state.read_text())["line"] > 1

    with subprocess.Popen([*command, str(path)], stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 120
        while not has_learned() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    resumed = subprocess.run([*command, "-"], input=text, capture_output=True, check=True)
    assert b"Carrying on" in resumed.stderr
    weights = pd.DataFrame(json.loads(resumed.stdout)["weights"]).set_index("name")
    pd.testing.assert_frame_equal(weights, whole(start(), text).weights, check_exact=True)


def test_the_dashboard_shows_the_weights_and_the_news(start):
    findings = whole(start(), text_of(trips(50)) + b"1,2\n")
    screen = Console(file=StringIO(), force_terminal=True, width=100, height=30)
    with Dashboard(None, screen) as dashboard:
        dashboard.begin(Outline("log", ["bayes"]), {})
        dashboard.glimpse(Run(0, 0), glimpse_of(findings))
    assert all(text in screen.file.getvalue() for text in ("minutes", "hit rate", "1 skipped; line 152"))


def test_a_real_log_beside_the_logit(start, data):
    path = data / "choice" / "electricity_long.csv"
    keys = {"situation": "chid", "chosen": "choice", "features": "pf,cl,loc,wk,tod,seas"}
    findings = whole(start(keys=keys), path.read_bytes())
    logit = sim.fit(path, errors="logit", **keys)
    assert (findings.tallies.choices, findings.tallies.skipped) == (4308, 0)
    assert findings.weights["weight"] @ logit.weights["weight"] > 0.95
    assert findings.tallies.hit_rate > logit.score()["hit_rate"] - 0.03


def test_a_folder_remembers_its_options_and_tells_other_commands_what_it_is(tmp_path):
    def oilo(*arguments):
        command = [sys.executable, "-c", "from sim.ui.cli import main; main()", *map(str, arguments)]
        rows = trips(60).to_csv(index=False)
        return subprocess.run(command, input=rows, capture_output=True, text=True, cwd=ROOT, check=False)

    follow = ["fit", "-", "--follow", "--json", "--out", tmp_path]
    first = oilo(*follow, *OPTIONS, "--constants", "--relative-to", "fare", "--seed", 3)
    assert json.loads(oilo(*follow).stdout) == json.loads(first.stdout)
    assert "`seed` was 3" in oilo(*follow, "--seed", 0).stderr
    for command in ("predict", "report", "watch"):
        assert "holds the state of `oilo fit --follow`" in oilo(command, tmp_path).stderr
