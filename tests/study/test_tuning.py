"""Learners are tuned on other seeds, and a finished folder gains learners without running the others."""

import numpy as np
import pytest

import sim
from sim.core.errors import InputError
from sim.study.executors import Audience, Serial
from sim.study.run import Interrupted, conduct
from sim.study.study import Study, document_of

STEPS = [1e-4, 0.3, 30]
TUNED = {"kind": "ogd", "step": {"tune": STEPS}}


class Perceptron:
    def __init__(self, dim, rate=0.5):
        self.estimate, self.rate = np.ones(dim), rate

    def predict(self):
        return self.estimate

    def observe(self, offer, action):
        if self.rate > 5:
            raise ValueError("diverged")
        self.estimate = self.estimate + self.rate * (action - offer.argmax(self.estimate))


class Keyless(sim.Learner):
    def update(self, gradient):
        self.estimate = self.estimate - gradient


def seconds(results, learner):
    return results.summary.query("learner == @learner")["seconds"].tolist()


def test_each_point_reports_the_best_of_its_trials_on_other_seeds(small, tmp_path):
    results = sim.run(small | {"learners": [TUNED, "corectron"]}, out=tmp_path)
    trials, table = sim.load(tmp_path / "tuning"), results.table()
    assert table["learner"].tolist() == ["ogd", "corectron"] * 2
    assert not set(trials.estimates["truth"]) & set(results.estimates["truth"])
    for point in range(2):
        step = STEPS[trials.at(point).table()["shortfall"].argmin()]
        assert table["tuned"][2 * point] == f"step={step}"
        plain = sim.run(small | {"learners": [{"kind": "ogd", "step": step}, "corectron"]})
        assert plain.at(point).summary["shortfall"].equals(results.at(point).summary["shortfall"])


def test_a_class_is_tuned_around_its_default_in_workers_and_resumes(small, tmp_path, assert_same):
    scenario = small | {"learners": [{"kind": Perceptron, "tune": True}], "sweep": None}
    first = sim.run(scenario, out=tmp_path, jobs=2)
    trials = sim.load(tmp_path / "tuning").summary
    assert set(trials.query("status == 'failed'")["learner"]) == {"Perceptron (rate=10.0)"}
    more = sim.run(scenario | {"replications": 4}, out=tmp_path)
    assert seconds(more, "Perceptron")[:3] == seconds(first, "Perceptron")
    assert_same(more, sim.run(scenario | {"replications": 4}))
    assert set(more.summary["status"]) == {"done"}


def test_a_tuned_folder_gains_points_and_tuned_learners(small, tmp_path, assert_same):
    sim.run(small | {"learners": [TUNED]}, out=tmp_path)
    later = small | {
        "learners": [TUNED, {"kind": "corectron", "tune": True}],
        "sweep": {"world.options": [5, 4]},
    }
    assert_same(sim.run(later, out=tmp_path), sim.run(later))
    assert sim.load(tmp_path).table()["world.options"].tolist() == [5, 5, 4, 4, 3]


def test_a_log_is_not_tuned_on(tmp_path):
    (tmp_path / "log.csv").write_text("case,mode,taken,cost\n1,a,1,2\n1,b,0,3\n")
    columns = {"situation": "case", "alternative": "mode", "chosen": "taken", "features": ["cost"]}
    with pytest.raises(InputError, match="a log has no other seeds"):
        sim.run({"world": {"kind": "log", "file": tmp_path / "log.csv", **columns}, "learners": TUNED})


def test_every_learner_with_keys_has_usual_values(small):
    from sim.learners.base import LEARNERS

    kinds = [kind for kind in LEARNERS.built_in if kind != "circle"]
    study = Study(document_of(small | {"learners": [{"kind": kind, "tune": True} for kind in kinds]}))
    assert set(study.grids[0]) == {kind for kind in kinds if LEARNERS[kind].Params.model_fields}


def test_a_simulation_is_tuned_as_a_run_is(small, assert_same):
    scenario = small | {"learners": ["ogd", {"kind": "ogd", "tune": True}], "sweep": None, "replications": 1}
    simulation = sim.Simulation(scenario)
    simulation.run()
    assert_same(simulation.results(), sim.run(scenario))
    assert simulation.results().summary["learner"].tolist() == ["ogd", "ogd tuned"]


def test_an_export_replays_the_values_chosen(small, tmp_path):
    scenario = small | {"learners": [{"kind": "ogd", "step": {"tune": [30, 0.01]}}], "sweep": None}
    sim.export(scenario, tmp_path)
    assert sim.run(scenario).summary["tuned"][0] == "step=0.01"
    assert sim.run(tmp_path / "replay.yaml").study["scenario"]["learners"][0]["step"] == 0.01


def test_stopping_in_the_trials_runs_nothing_untuned(small, tmp_path):
    executor = Serial()

    class Impatient(Audience):
        def note(self, text):
            executor.stop()

    with pytest.raises(Interrupted) as stop:
        conduct(Study(document_of(small | {"learners": [TUNED]})), executor, tmp_path, Impatient())
    assert stop.value.results.summary.empty


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learners": {"kind": "ogd", "step": {"tune": [1, -1]}}}, "step: must be above 0"),
        ({"learners": {"kind": "ogd", "step": {"tune": 3}}}, "values to try"),
        ({"learners": {"kind": "ogd", "tune": [1]}}, "expected true"),
        ({"learners": {"kind": Keyless, "tune": True}}, "Keyless has no key"),
        ({"learners": {"kind": Perceptron, "rat": {"tune": [1]}}}, "unknown key 'rat'"),
        ({"learners": TUNED, "operator": "probing"}, "the operator uses this learner"),
    ],
)
def test_what_cannot_be_tuned_is_refused(small, changes, message):
    with pytest.raises(InputError, match=message):
        sim.run(small | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"agents": {"count": 2}},
        {"world": {"kind": "adversary", "dim": 3}, "sweep": None},
        {"operator": {"kind": "probing", "uses": "ogd"}, "sweep": None, "rounds": 15},
    ],
)
def test_an_added_learner_runs_alone_and_changes_nothing(small, tmp_path, assert_same, changes):
    before = sim.run(small | changes | {"replications": 1}, out=tmp_path)
    larger = small | changes | {"replications": 2, "learners": [TUNED | {"name": "new"}, *small["learners"]]}
    after = sim.run(larger, out=tmp_path)
    assert set(seconds(before, "ogd")) <= set(seconds(after, "ogd"))
    assert_same(after, sim.run(larger))
    assert_same(sim.load(tmp_path), after)


def test_the_earlier_learners_do_not_run_again(small, tmp_path, monkeypatch):
    from sim.learners.ogd import GradientDescent

    sim.run(small, out=tmp_path)
    started = []
    monkeypatch.setattr(GradientDescent, "start", lambda self: started.append(self))
    results = sim.run(small | {"learners": [*small["learners"], Keyless]}, out=tmp_path)
    assert not started
    assert results.summary["status"].tolist() == ["done"] * 18


def test_a_learner_that_the_operator_would_turn_to_is_refused(small, tmp_path):
    scenario = small | {"operator": "probing", "learners": ["ogd"], "rounds": 5, "sweep": None}
    sim.run(scenario, out=tmp_path)
    with pytest.raises(InputError, match="the operator used ogd, and would now use bayes"):
        sim.run(scenario | {"learners": ["ogd", "bayes"]}, out=tmp_path)


def test_an_edited_summary_is_kept(small, tmp_path):
    for edit in (None, None, "mine", "mine again"):
        if edit:
            (tmp_path / "summary.csv").write_text(edit)
        sim.run(small, out=tmp_path)
    assert sorted(path.read_text() for path in tmp_path.glob("summary-*")) == ["mine", "mine again"]
    assert len((tmp_path / "summary.csv").read_text().splitlines()) == 13


class Stepper(Perceptron):
    def __init__(self, dim, step=1, verbose=True):
        super().__init__(dim, step)


class Indifferent(Perceptron):
    def __init__(self, dim, rate=1.0, window=10):
        super().__init__(dim)


def test_a_whole_default_is_tuned_where_there_is_no_real_one(small):
    learners = [{"kind": kind, "tune": True} for kind in (Stepper, Indifferent)]
    grids = Study(document_of(small | {"learners": learners})).grids[0]
    assert str(grids["Stepper"]) == "{'step': [1, 0.03, 0.1, 0.3, 3, 10, 30]}"
    assert list(grids["Indifferent"]) == ["rate"]


@pytest.mark.parametrize("saved", [False, True])
def test_a_choice_at_the_end_of_its_values_is_told_unless_it_is_a_tie(small, tmp_path, saved):
    rates = {"tune": [1e-5, 1e-3, 0.3]}
    learners = [{"kind": kind, "rate": rates} for kind in (Perceptron, Indifferent)]
    results = sim.run(small | {"learners": learners}, out=tmp_path if saved else None)
    results = sim.load(tmp_path) if saved else results
    for text in (repr(results), results._repr_html_(), results.at(1).latex()):
        assert text.count("did best") == text.count("Perceptron did best at rate=0.3, an end") == 1


def test_a_default_that_wins_is_named_by_its_key(small):
    results = sim.run(small | {"learners": [{"kind": "ogd", "step": {"tune": [None, 1e6]}}]})
    assert set(results.summary["tuned"]) == {"step=default"}
