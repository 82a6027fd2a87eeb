"""Operators in `oilo check`, the terminal and the report."""

import numpy as np
import pytest
from typer.testing import CliRunner

import sim
from sim.analysis.figures.style import Plate
from sim.checks.contract import Contract
from sim.operators.base import OPERATORS
from sim.ui.cli import app


def failures(kind, keys=None):
    return " ".join(each.detail for each in Contract(kind, keys).findings() if each.verdict != "ok")


@pytest.mark.parametrize("kind", OPERATORS.built_in)
def test_built_in_operators_keep_the_contract(kind):
    assert failures(OPERATORS[kind]) == ""


@pytest.mark.parametrize(
    ("price", "complaint"),
    [
        (lambda self: round(self.world.objective[0], 2), "depends on world.objective"),
        (lambda self: round(np.random.default_rng().uniform(1, 9), 4), "two runs differ"),
        (lambda self: round(1 + 0 * int(1 / self.belief.estimate[0]), 2), "with `ogd`"),
        (lambda self: -1, "must be at least 0"),
    ],
)
def test_the_check_finds_faults(price, complaint):
    kind = type("Mine", (sim.Operator,), {"act": lambda self, time: {"prices": {"bread": price(self)}}})
    assert complaint in failures(kind, {"scenario": "pricing"})


def test_the_terminal_and_the_report_label_the_yardstick(tmp_path, monkeypatch):
    monkeypatch.setattr(Plate, "rendered", lambda *_: b"")  # Rendering every figure takes seconds.
    sweep = "sweep.operator=[null, {kind: pricing, uses: truth}]"
    settings = [part for each in (sweep, "rounds=20", "learners=[ogd]") for part in ("--set", each)]
    shown = CliRunner().invoke(app, ["run", "pricing", *settings, "--out", str(tmp_path)]).output
    page = sim.report(tmp_path).read_text(encoding="utf-8")
    for text in (shown, page, (tmp_path / "outcomes.tex").read_text(encoding="utf-8")):
        assert "pricing told the truth" in text
        assert "minus no operator" in text
    assert "bread costs" in page
    assert "What the world did: no operator" in page
    assert not any(name in page for name in ("operator=null", ">null<", ">none<"))
    for figure in ("outcomes", "operators", "world-1"):
        assert (tmp_path / "figures" / f"{figure}.png").exists()
    assert "told the truth" in sim.load(tmp_path).plot("estimates", point=1).get_suptitle()
