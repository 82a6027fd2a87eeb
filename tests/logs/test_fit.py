import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sim
from sim import fit
from sim.ui.cli import app

KEYS = {"situation": "trip", "alternative": "mode", "chosen": "taken", "features": ["minutes", "fare"]}
OPTIONS = ["--situation", "trip", "--alternative", "mode", "--chosen", "taken"]


@pytest.fixture
def oilo(tmp_path, monkeypatch, trips):
    monkeypatch.chdir(tmp_path)
    trips.assign(**{"[/bold]<b>": trips["trip"]}).to_csv("trips.csv", index=False)
    return lambda *arguments: CliRunner().invoke(app, arguments)


def test_an_exact_chooser(trips, tmp_path):
    found = fit(trips, **KEYS, relative_to="Minutes", out=tmp_path)
    assert found.weights["ratio"].tolist() == pytest.approx([1, 4], rel=0.15)
    assert min(found.hit_rate.values()) > 0.9
    assert (found.contradicted_at, found.unidentified) == (None, [])
    assert "One objective can explain every choice" in repr(found)
    assert found.errors == sim.load_fit(tmp_path).errors == "none"


def test_a_contradiction_is_found_at_its_round(trips):
    first = trips[trips["trip"] == 0]
    again = first.assign(trip=120, taken=np.roll(first["taken"], 1))
    found = fit(pd.concat([trips, again]), **KEYS)
    assert found.contradicted_at == 121
    assert "No one objective explains every choice: choice 121" in repr(found)


def test_weights_that_cannot_be_told_apart_get_no_ratio(trips):
    table = trips.assign(hours=trips["minutes"] / 60, income=trips["trip"] * 0.1, stops=trips.index % 3)
    keys = KEYS | {"features": "fare,minutes,hours,income,stops"}
    found = fit(table, **keys, relative_to="fare")
    assert found.unidentified == ["minutes", "hours", "income"]
    assert found.weights["ratio"].notna().tolist() == [True, False, False, False, True]
    assert fit(table, **keys, relative_to="hours").weights["ratio"].isna().all()


def test_the_log_is_replayed_only_when_its_hit_rate_is_asked_for(trips):
    found = fit(trips, **KEYS, learners=["ogd"])
    assert found.online is None
    assert "online learner" not in repr(found)
    assert list(found.hit_rate) == ["ogd"]
    assert "online learners predicted each of 120 choices" in repr(found)


def test_the_command_prints_and_reports_names_as_typed(oilo, tmp_path):
    features = ["--features", "minutes, fare,[/bold]<b>", "--relative-to", "fare"]
    result = oilo("fit", "trips.csv", *OPTIONS, *features, "--out", "here")
    assert result.exit_code == 0, result.output
    for text in ("ratio to fare", "hit rate", "cannot identify [/bold]<b>"):
        assert text in result.stdout
    assert oilo("report", "here").exit_code == 0
    assert "cannot identify [/bold]&lt;b&gt;" in (tmp_path / "here" / "report.html").read_text("utf-8")


def test_json_is_the_summary_rows_with_their_weights(oilo, trips):
    rows = json.loads(oilo("fit", "trips.csv", *OPTIONS, "--features", "minutes,fare", "--json").stdout)
    found = fit(trips, **KEYS)
    assert {row["learner"]: row["hit_rate"] for row in rows} == found.hit_rate
    assert rows[0]["regret"] is None
    assert {each["name"]: each["weight"] for each in rows[0]["weights"]} == found.weights["weight"].to_dict()


def test_bad_input_ends_with_status_2_and_leaves_nothing(oilo, tmp_path):
    result = oilo("fit", "trips.csv", *OPTIONS, "--features", "minuets")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "trips.csv: there is no column 'minuets'. Did you mean 'minutes'?" in result.stderr
    assert not (tmp_path / "results").exists()


def test_the_weights_of_a_sorted_file_are_those_of_the_whole(data):
    keys = {"situation": "case", "alternative": "alt", "chosen": "choice", "features": "cost,ivt,ovt,freq"}
    found = fit(
        data / "choice" / "ModeCanada.csv.gz", **keys, constants=True, relative_to="cost", errors="logit"
    )
    assert 60 * found.weights["ratio"]["ivt"] == pytest.approx(10.45, rel=0.01)  # xlogit's, an hour.
    assert found.hit_rate["corectron"] > 0.8  # It is 0.65 once the rows are shuffled.


def test_a_study_gives_no_ratio_for_weights_that_cannot_be_told_apart(trips):
    world = KEYS | {"kind": "log", "table": trips.assign(hours=trips["minutes"] / 60), "relative_to": "fare"}
    world["features"] = ["fare", "minutes", "hours"]
    results = sim.run({"world": world, "learners": ["ogd"], "monitor": {"cone": "none"}})
    assert results.estimates["ratio"].notna().tolist() == [True, False, False]


def test_a_lone_weight_has_no_interval_and_a_client_sees_no_diagnostics(oilo, tmp_path):
    shown = oilo(
        "fit", "trips.csv", *OPTIONS, "--features", "fare", "--learners", "ogd", "--out", "here"
    ).output
    assert "only its sign" in shown
    assert "95% interval" not in shown
    assert "Defaults at" not in shown
    assert oilo("report", "here").exit_code == 0
    assert "online learner" not in (tmp_path / "here" / "report.html").read_text("utf-8")
