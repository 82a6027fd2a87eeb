import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from sim.scenario.json_schema import PICKS
from sim.worlds.base import WORLDS

ROOT = Path(__file__).parents[2]
BROKEN = """
import sim
print("hello from the file")
class Broken(sim.Learner):
    def update(self, gradient):
        raise ZeroDivisionError("oops")
"""


def written(scenario):
    Path("s.yaml").write_text(json.dumps(scenario))
    return "s.yaml"


def test_run_is_the_default_command_and_a_pipe_gets_plain_text(tmp_path, awkward):
    (tmp_path / "s.yaml").write_text(json.dumps(awkward | {"name": "café"}))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [sys.executable, ROOT / "run_sim.py", "s.yaml"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert b"\x1b" not in done.stdout + done.stderr
    assert b"[/bold]" in done.stdout
    assert b"2/2 runs" in done.stderr
    (folder,) = (tmp_path / "results").iterdir()
    assert len(sim.load(folder).summary) == 10


def test_json_is_all_that_is_printed_and_a_failure_spares_the_rest(oilo):
    Path("mine.py").write_text(BROKEN)
    result = oilo("run", "five_products", "--set", "learners=[ogd, mine.py:Broken]", "--json", status=1)
    rows = json.loads(result.stdout)
    assert [(row["status"], row["regret"] is None) for row in rows] == [("done", False), ("failed", True)]
    assert "ZeroDivisionError: oops (mine.py, line 6)" in result.stderr


def test_a_resumed_study_says_what_is_left(oilo):
    oilo("run", "five_products", "--out", "out")
    assert (
        "1 done before, 2 to go"
        in oilo("run", "five_products", "--out", "out", "--set", "replications=3").stderr
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run shopp", "Did you mean 'shop'"),
        ("run shop --set world.budget=-1", "--set world.budget=-1"),
        ("run shop --out taken", "is a file"),
        ("run menu --export x --set sweep.seed=[1,2]", "one sweep point"),
        ("stress menu --levels randm=0.1", "'random'"),
        ("stress menu --levels random=7", "--levels"),
        ("stress menu --levels random=x", "expected a behaviour and numbers"),
        ("report .", "not a results folder"),
        ("new shopp", "'shop'"),
        ("new shop --out taken", "exists"),
        ("list onss", "'ons'"),
        ("validate five_products --set agents.0.objective=[1,2]", "objective"),
    ],
)
def test_bad_input_is_a_message_and_status_2(oilo, command, message):
    Path("taken").write_text("mine")
    assert message in oilo(*command.split(), status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["taken"]


def test_validate_reads_data_and_runs_no_code(oilo):
    Path("mine.py").write_text("open('ran', 'w')")
    Path("goods.csv").write_text("name,price\ntea,1\njam,dear\n")
    own = {"world": "shop", "learners": ["mine.py:A"], "agents": [{"behaviour": "mine.py:B"}]}
    assert "was not run" in oilo("validate", written(own)).stderr
    assert "is valid" in oilo("validate", written(own), "--set", "world=mine.py:C").stdout
    assert "line 3" in oilo("validate", written(own), "--set", "world.products=goods.csv", status=2).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "a log has no other seeds"),
        ({"world": "menu", "operator": "probing"}, "the operator uses this learner"),
        ({"world": "menu", "operator": "mine.py:Picker"}, "the operator uses this learner"),
        ({"learners": {"kind": "mine.py:Broken", "delay": {"tune": [1, 2]}}}, "a log has no other seeds"),
        (
            {"world": "menu", "learners": [{"kind": "ons", "tune": True, "name": n} for n in "abcdefghi"]},
            "candidates to try",
        ),
        (
            {"world": "shop", "learners": {"kind": "mwu", "domain": {"tune": ["simplex", "ball"]}}},
            "domain=ball",
        ),
    ],
)
def test_validate_refuses_the_tuning_that_run_refuses(oilo, log, changes, cause):
    Path("mine.py").write_text(f"{BROKEN}class Picker(sim.Operator):\n    def pick(self, *_): return 0")
    scenario = written(log | {"learners": {"kind": "ogd", "tune": True}} | changes)
    refusal = oilo("validate", scenario, status=2).stderr
    assert cause in refusal
    assert oilo("run", scenario, status=2).stderr.endswith(refusal)


def test_validate_accepts_tuning_without_running_code(oilo):
    Path("mine.py").write_text("open('ran', 'w')")
    learners = ["bayes", {"kind": "mine.py:A", "tune": True}, {"kind": "mine.py:B", "rate": {"tune": [1, 2]}}]
    scenario = {"world": "menu", "operator": "mine.py:C", "learners": learners}
    assert "is valid" in oilo("validate", written(scenario)).stdout
    assert not Path("ran").exists()


@pytest.mark.parametrize("kind", [kind for kind in WORLDS.built_in if kind not in ("log", "rays")])
def test_a_new_scenario_of_each_world_runs(oilo, kind):
    oilo("new", kind, "--out", "s.yaml")
    rows = json.loads(oilo("run", "s.yaml", "--set", "rounds=5", "--set", "learners=ogd", "--json").stdout)
    assert rows[0]["rounds"] == 5


def test_every_kind_is_listed_and_in_the_schema(oilo):
    listed, definitions = oilo("list").stdout, json.loads(oilo("schema").stdout)["$defs"]
    for pick in PICKS:
        for name, kind in pick.registry.built_in.items():
            assert f"\n{name} " in listed
            keys = {field.alias or key for key, field in kind.Params.model_fields.items()}
            assert keys <= set(definitions[f"{pick.registry.noun}_{name}"]["properties"])


def test_the_reference_page_is_current(oilo):
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    assert page == oilo("schema", "--markdown").stdout, "run: oilo schema --markdown > docs/reference.md"


def test_the_api_page_is_current(oilo):
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert page == oilo("schema", "--api").stdout, "run: oilo schema --api > docs/api.md"


def test_stress_as_json_carries_the_verdict(oilo):
    settings = ["--set", "rounds=40", "--set", "learners=[ogd, ons]", "--levels", "random=0.5"]
    rows = json.loads(oilo("stress", "five_products", *settings, "--json", "--out", "out").stdout)
    (verdict,) = {row["verdict"] for row in rows}
    printed = oilo("stress", "five_products", *settings, "--out", "out").stdout
    assert verdict.split() == printed.partition("Verdict\n")[2].split()
    assert {row["broken"] for row in rows} == {False, True}


def test_the_version_is_printed(oilo):
    assert oilo("--version").stdout == f"oilo {sim.__version__}\n"


def test_stress_ends_with_a_verdict(oilo):
    printed = oilo("stress", "five_products", "--set", "rounds=40", "--levels", "random").stdout
    assert "random 0.3" in printed
    assert printed.partition("Verdict\n")[2].startswith("Use ")


def test_a_log_runs_but_cannot_be_stressed(oilo, log):
    assert "hit rate" in oilo("run", written(log), "--set", "replications=2").stdout
    assert "simulated agent" in oilo("stress", written(log), status=2).stderr
