"""`oilo fit`, `oilo predict`, the report, and a fit as a scenario's agents."""

import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sim
from benchmarks import choosers
from sim.ui.cli import app

FIT = (
    "--situation situation --alternative option --chosen taken --features fare,minutes,changes --learners ogd"
)
MENU = {"fare": {"uniform": [1, 12]}, "minutes": {"uniform": [10, 60]}, "changes": {"integers": [0, 2]}}


@pytest.fixture
def oilo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = choosers.listed("travel", "people", 0, 600)[0]
    table["option"] = np.array(["bus", "=1+1", "<b>", "$x_{"])[table["option"]]
    table[:1200].to_csv("first.csv", index=False)
    table[1200:].to_csv("second.csv", index=False)
    return lambda line: CliRunner().invoke(app, shlex.split(line))


def test_from_a_log_to_a_report_and_a_change(oilo):
    result = oilo(f"fit first.csv {FIT} --person person --errors people --holdout 0.2 --out made")
    assert all(
        text in result.stdout for text in ("Errors: people", "held out: other people", "online learners")
    )
    assert oilo("report made").exit_code == 0
    page = Path("made/report.html").read_text("utf-8")
    assert all(
        text in page for text in ("300 choices by 30 people", "spread of tastes", "&lt;b&gt;", "baseline")
    )
    assert not any(
        word in page.split("</style>")[1].lower() for word in ("shortfall", "regret", "--relative-to")
    )
    assert {path.name for path in Path("made/figures").glob("*.pdf")} == {
        "weights.pdf",
        "shares.pdf",
        "tastes.pdf",
    }
    chances = pd.read_csv(io.StringIO(oilo("predict made second.csv").stdout))
    assert chances["probability"].to_numpy() == pytest.approx(
        sim.load_fit("made").predict("second.csv").to_numpy()
    )
    assert chances.loc[1, ["situation", "option"]].tolist() == [300, "'=1+1"]
    assert len(pd.read_csv(io.StringIO(oilo("predict made second.csv --best").stdout))) == 300
    assert "95% interval" in oilo("predict made second.csv --change 'fare[bus] * 2'").stdout
    assert json.loads(oilo("predict made second.csv --change 'fare[bus] * 2' --json").stdout)[0]["upper"] < 0


def test_a_fit_is_added_to_and_never_overwritten(oilo):
    assert oilo(f"fit first.csv {FIT} --out made").exit_code == 0
    assert oilo(f"fit first.csv {FIT} --out made").exit_code == 0
    assert "holds another fit" in oilo(f"fit second.csv {FIT} --out made").stderr
    assert "the fit's own" in oilo("fit second.csv --from made --features fare").stderr
    assert "600 choices" in oilo("fit second.csv --from made --out made").stdout
    assert len(sim.load_fit("made").model.sample) == 600


def test_a_long_log_is_replayed_only_in_part(oilo, monkeypatch):
    monkeypatch.setattr("sim.study.replay.WORK", 750)
    assert "the first 250 choices" in oilo(f"fit first.csv {FIT}").stdout
    assert "each of 300 choices" in oilo(f"fit first.csv {FIT} --set rounds=300").stdout


@pytest.mark.parametrize("made", ["logit", "lapses", "weights", "people"])
def test_a_fitted_population_chooses_as_its_log_did(made, tmp_path):
    table, keys, _ = choosers.listed("travel", made, 1, 1500)
    found = sim.fit(table, **keys, person="person")
    world, agents = (
        {"kind": "menu", "options": 4, "features": MENU},
        {"fit": found.save(tmp_path / "fit").parent, "count": 30},
    )
    results = sim.run(
        {"world": world, "agents": [agents], "rounds": 100, "learners": ["ogd"], "monitor": {"cone": "none"}}
    )
    truths = results.estimates.pivot(index="agent", columns="coordinate", values="truth")
    assert ((truths["minutes"] / truths["fare"]).std() > 0.01) == (made == "people")
    if made != "people":
        values = table[keys["features"]] @ found.estimate.weights
        lost = values.groupby(table["situation"]).max().mean() - values[table["taken"]].mean()
        assert results.summary["suboptimality"].mean() / 100 == pytest.approx(lost, rel=0.2)


def test_a_population_needs_its_weights_in_the_world():
    table, keys, _ = choosers.listed("travel", "logit", 1, 100)
    scenario = {
        "world": {"kind": "menu", "features": MENU},
        "agents": [{"fit": sim.fit(table, **keys)}],
        "rounds": 5,
        "learners": ["ogd"],
    }
    assert sim.run(scenario).summary["status"].tolist() == ["done"]
    with pytest.raises(sim.InputError, match=r"agents\.0\.fit: the fit has a weight for 'fare'"):
        sim.run(scenario | {"world": "menu"})


def test_another_file_is_not_called_a_changed_one(oilo):
    Path("copy.csv").write_bytes(Path("first.csv").read_bytes())
    oilo(f"fit first.csv {FIT} --out made")
    message = oilo(f"fit copy.csv {FIT} --out made").stderr
    assert "\n  file was first.csv, and is now copy.csv\nNothing" in message


def test_a_fit_predicts_its_own_log_and_explains_a_faulty_change(oilo):
    shown = oilo(f"fit first.csv {FIT} --out made").stdout
    assert "baseline rate" in shown
    for options in ("", "--best", "--change 'fare[bus] * 2'"):
        own = oilo(f"predict made {options}")
        assert (own.exit_code, own.stdout) == (0, oilo(f"predict made first.csv {options}").stdout)
    assert "fare[bus] * 1.2" in oilo("predict made --change 'fare[bus] + 20%'").stderr
    assert "fare * 0.95" in oilo("predict made --change 'fare -5 %'").stderr
    assert "may not hold `fare` * 2 ^ 3" in oilo("predict made --change 'fare * 2 ^ 3'").stderr


def test_a_table_with_no_options_or_in_another_encoding_gets_advice(oilo):
    message = oilo("fit first.csv").stderr
    assert "--situation" in message
    assert "wide" not in message
    Path("excel.csv").write_bytes(Path("first.csv").read_bytes().replace(b"bus", b"b\xfcs"))
    assert '"CSV UTF-8"' in oilo(f"fit excel.csv {FIT}").stderr
