"""A figure comes with whatever it left out, and each column means one thing everywhere."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from sim.analysis.comparison import comparison
from sim.analysis.statistics import curve_bands
from sim.analysis.stress import stress_tests
from sim.metrics.columns import COLUMNS
from sim.study.study import document_of
from sim.study.validation import validate

PROGRAM = {"kind": "program", "sense": "maximize", "matrix": [[1, 1], [1, 1]], "relations": ["<=", ">="]}
PROGRAM |= {"rhs": [5, 1], "objective": [1, 2]}
QUICK = {"rounds": 20, "learners": ["ogd", "ons"], "monitor": {"cone": "none"}}


def test_the_unserved_share_stands_beside_the_figure():
    scenario = QUICK | {"world": PROGRAM, "events": [{"at": 5.5, "set": {"rhs": {"r2": 6}}}]}
    results = sim.run(scenario | {"sweep": {"events.0.at": [5.5, 15.5]}})
    assert results.table("angle")["unserved_share"].tolist() == [0.75, 0.75, 0.25, 0.25]
    assert results.differences()["unserved_share"].tolist() == [0.75, 0.25]
    for brief in (True, False):
        table = comparison(results, brief)
        assert (table.headings[2:4], table.rows[0][3]) == (["shortfall", "unserved"], "75%")
    stressed = sim.stress(scenario, levels={"random": [0.5]}, overrides={"replications": 1})
    assert stress_tests(stressed)[0].details().rows[0][-1] == "75%"
    assert "75%" in stressed.verdict


@pytest.mark.parametrize(("sense", "objective"), [("maximize", [1, 2]), ("minimize", [-1, -2])])
def test_so_does_a_cap_that_binds_the_agent(sense, objective):
    world = PROGRAM | {"sense": sense, "objective": objective}
    results = sim.run(QUICK | {"world": world, "sweep": {"world.cap": [3, 50]}})
    assert results.table()["capped_share"].tolist() == [1, 1, 0, 0]
    assert "capped_share" not in results.at(1).table()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"events": [{"at": 20, "set": {"budget": 5}}], "agents": [{"drift": {"at": 20}}]}, None),
        ({"events": [{"at": 21, "set": {"budget": 5}}]}, "events.0 never happens: it is due at time 21"),
        ({"events": [{"every": 5, "until": 4, "set": {"budget": 5}}]}, "after its `until`"),
        ({"agents": [{"drift": {"at": 3}, "arrivals": {"rate": 10}}, {}]}, "agents.0.drift never happens"),
        ({"agents": [{"drift": {"at": 19}, "arrivals": "poisson"}]}, "may never happen"),
        ({"agents": [{"drift": {"at": 9.2}}], "until": 9.5}, "the last decision is at 9."),
    ],
)
def test_what_comes_too_late_is_told(keys, said, recwarn):
    scenario = QUICK | {"world": "shop"} | keys
    notes, _ = validate(document_of(scenario))[1], sim.run(scenario)
    assert [said in note for note in notes] == [True] * bool(said)
    assert [str(each.message) for each in recwarn if "happen" in str(each.message)] == notes


def test_replications_can_be_swept(tmp_path):
    sweep = [{"world.dim": 3, "replications": 3}, {"world.dim": 4, "replications": 2}]
    sim.run(QUICK | {"world": "menu", "sweep": sweep}, out=tmp_path)
    results = sim.load(tmp_path)
    table = results.table()
    assert table["replications"].tolist() == table["sweep.replications"].tolist() == [3, 3, 2, 2]
    assert len(comparison(results).rows) == 4
    assert results.plot("sweep").axes


def test_the_curve_ends_at_the_summarys_hit_rate():
    rng, rows = np.random.default_rng(0), []
    for situation in range(200):
        size = 1 + 2 * (situation % 2)  # Every other round is forced.
        rows += [(situation, *rng.random(2), int(option == 0)) for option in range(size)]
    table = pd.DataFrame(rows, columns=["situation", "x", "y", "chosen"])
    world = {"kind": "log", "table": table, "situation": "situation", "chosen": "chosen"}
    results = sim.run({"world": world | {"features": ["x", "y"]}, "learners": ["ogd"]})
    rate = 1 - results.summary["mistakes"][0] / 100
    assert results.summary["hit_rate"][0] == results.curves["hit_rate"].iloc[-1] == rate
    as_first_released = results.curves.drop(columns="hit_rate")
    drawn = curve_bands(as_first_released, results.summary, "hit_rate")
    assert drawn["hit_rate"].iloc[-1] == pytest.approx(rate)


def test_the_first_releases_results_have_every_table_and_figure(tmp_path):
    results = sim.load(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old"))
    assert results.world.empty
    assert len(results.plot("curves", column="hit_rate").axes[0].lines[0].get_xdata())


def test_bands_stay_within_what_a_column_can_be():
    results = sim.run(QUICK | {"world": {"kind": "menu", "dim": 3}, "replications": 2, "seed": 1})
    table = results.table()
    assert (table["shortfall_ci"] > table["shortfall"]).any()
    for column, highest in (("shortfall", np.inf), ("hit_rate", 1)):
        bands = results.plot("curves", column=column).axes[0].collections
        heights = np.concatenate([path.vertices[:, 1] for band in bands for path in band.get_paths()])
        assert 0 <= heights.min() < heights.max() <= highest


def test_the_docs_give_each_column_as_it_is_defined():
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8").replace("\\*", "*")
    for name, column in COLUMNS.items():
        assert (
            f"| `{name}` | {column.meaning} | {column.better or ''} | {'yes' * bool(column.formula)} |"
            in page
        )


class Broken(sim.Learner):
    def update(self, gradient):
        raise ValueError("<diverged>")


class Flaky(sim.Learner):
    """Fails in the replications whose first mistake points one way."""

    def update(self, gradient):
        if not hasattr(self, "lucky") and gradient[0] > 0:
            raise ValueError("unlucky")
        self.lucky, self.estimate = True, self.estimate - gradient


@pytest.mark.parametrize("sweep", [None, {"world.dim": [3, 4]}])
def test_no_learner_that_fails_is_dropped_in_silence(sweep, tmp_path):
    scenario = QUICK | {
        "world": "menu",
        "replications": 6,
        "learners": [Broken, Flaky, "ogd"],
        "sweep": sweep,
    }
    results = sim.run(scenario, out=tmp_path)
    runs = results.summary.query("learner == 'Flaky'")["status"]
    failed = (runs == "failed").sum()
    assert 0 < failed < len(runs)
    table = results.table()
    assert table["learner"][:3].tolist() == ["Broken", "Flaky", "ogd"]
    assert (table["replications"] + table["failed"] == 6).all()
    assert "Broken" in results.differences()["learner"].tolist()
    lapse = f"failed in {failed} of {len(runs)} runs"
    page = sim.report(tmp_path).read_text("utf-8")
    for text in (repr(results), results._repr_html_(), results.latex(), comparison(results).caption, page):
        assert f"Flaky {lapse}" in text
        assert f"Broken failed in {len(runs)} of" in text
    assert "&lt;diverged&gt;" in results._repr_html_()
    assert "Broken & failed" in results.latex()
    assert r"{}^\dagger$" in results.latex()
    assert f"Mine {lapse}" in results.latex(labels={"Flaky": "Mine"})
    assert f"Flaky ({lapse})" in [text.get_text() for text in results.plot().legends[0].get_texts()]
    assert "failed: Broken" in results.plot("estimates").axes[0].get_title()


def test_results_in_which_every_learner_failed_say_so():
    results = sim.run(QUICK | {"world": "menu", "learners": [Broken]})
    assert all("Broken failed" in text for text in (repr(results), results.latex()))
    with pytest.raises(sim.InputError, match="diverged"):
        results.plot()
