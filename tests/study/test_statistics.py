import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sim
from sim.analysis.results import Results
from sim.analysis.statistics import curve_bands, means, paired_differences
from sim.analysis.stress import stress_tests
from sim.core.errors import InputError
from sim.study.run import conduct, executor_for
from sim.study.stress import stress_study
from sim.study.study import document_of
from sim.ui.dashboard.scene import RunningMean

VALUES = np.random.default_rng(0).normal(size=(2, 6, 3)) + np.reshape([9, 5], (2, 1, 1))


@pytest.fixture
def summary():
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(6), range(3)], names=["learner", "replication", "agent"]
    )
    return pd.DataFrame({"shortfall": VALUES.ravel(), "status": "done"}, index).reset_index()


def half_width(test):
    return np.diff(test.confidence_interval())[0] / 2


def test_intervals_are_over_replications_and_agree_with_scipy(summary):
    row, by_replication = means(summary, [], ["shortfall"]).iloc[0], VALUES[0].mean(axis=1)
    expected = half_width(stats.ttest_1samp(by_replication, 0))
    assert (row["shortfall"], row["shortfall_ci"]) == pytest.approx((by_replication.mean(), expected))
    running = RunningMean()
    for value in by_replication:
        running.add(value)
    assert (running.mean, running.margin) == pytest.approx((by_replication.mean(), expected))


def test_differences_are_paired_and_leave_out_unfinished_runs(summary):
    summary.loc[0, "status"] = "failed"
    (row,) = paired_differences(summary, [], "shortfall").to_dict("records")
    first, second = VALUES[:, 1:].mean(axis=2)
    assert (row["learner"], row["baseline"], row["replications"]) == ("a", "b", 5)
    assert row["difference"] == pytest.approx((first - second).mean())
    assert row["difference_ci"] == pytest.approx(half_width(stats.ttest_rel(first, second)))


def test_one_replication_has_no_interval(summary):
    assert means(summary[summary["replication"] == 0], [], ["shortfall"])["shortfall_ci"].isna().all()


def test_a_band_ends_at_the_tables_mean(small):
    results = sim.run(small).at(1)
    ends = curve_bands(results.curves, results.summary, "shortfall").groupby("learner", sort=False).last()
    columns = ["shortfall", "shortfall_ci"]
    assert ends[columns].to_numpy() == pytest.approx(results.table()[columns].to_numpy())


def test_unknown_names_get_a_suggestion(small):
    results = sim.run(small)
    with pytest.raises(InputError, match="'shortfall'"):
        results.table("shortfal")
    with pytest.raises(InputError, match="'ogd'"):
        results.differences(baseline="odg")


def stressed(scenario, levels=None) -> Results:
    return conduct(stress_study(document_of(scenario), levels), executor_for(1))


def test_the_stress_test_finds_that_averaging_beats_a_noisy_agent(small):
    learners = ["metagrad", "corectron", {"kind": "corectron", "average": True, "name": "steady"}]
    scenario = small | {"rounds": 2000, "learners": learners, "sweep": None}
    (test,) = stress_tests(stressed(scenario, {"random": [0.0005, 0.3]}))
    table = test.table.set_index(["level", "learner"])
    assert table.loc[0.3, "beats_agent"]["steady"] == "yes"
    assert (table.loc[0.3, "bound"] >= table.loc[0.3, "regret"])["metagrad"]
    assert test.breaking_points().rows == [["metagrad", "0.3"], ["corectron", "0.3"], ["steady", "holds"]]
    assert test.verdict()[0].startswith("Use steady.")
    assert "provisional" not in " ".join(test.verdict())
    test.results.summary.loc[:2, "status"] = "interrupted"
    assert "only 8 of 9 runs" in test.verdict()[-1]


def test_the_stress_test_covers_every_agent_and_keeps_the_scenarios_own_sweep(small):
    scenario = small | {"agents": [{}, {"behaviour": "random"}], "replications": 1}
    scenario["sweep"] |= {"agents.1.behaviour.probability": [0, 1]}
    study = stress_study(document_of(scenario))
    assert len(study.runs) == 2 * 25 * 3
    assert all(len({agent.behaviour.kind for agent in point.scenario.agents}) == 1 for point in study.points)
    cases = [test.case for test in stress_tests(stressed(scenario, {"corrupted": [5]}))]
    assert cases == ["world.options=3", "world.options=5"]


def test_the_mean_curve_ends_at_the_mean_when_agents_have_unequal_rounds():
    agents = [{"name": "often"}, {"name": "seldom", "arrivals": {"every": 60}}]
    scenario = {"world": "menu", "until": 200, "agents": agents, "learners": ["ogd", "ons"]}
    results = sim.run(scenario | {"monitor": {"cone": "none"}})
    last = curve_bands(results.curves, results.summary, "shortfall").query("round == 200")
    assert last.shortfall.tolist() == pytest.approx(results.table("shortfall").shortfall.tolist())
