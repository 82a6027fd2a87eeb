"""Short versions of the scoreboard's claims."""

import numpy as np
import pytest

import sim

AVERAGED = {"kind": "corectron", "average": True, "name": "averaged"}


def run(world, agent, learners=("bayes", "corectron"), rounds=2000, **keys):
    scenario = {"world": world, "agents": [agent], "learners": list(learners), "rounds": rounds, "seed": 3}
    results = sim.run(scenario | {"monitor": {"cone": "none"}} | keys)
    assert (results.summary.status == "done").all()
    return results, results.summary.groupby("learner").shortfall.mean()


@pytest.mark.parametrize("world", ["menu", "top_k", "shop"])
def test_it_is_well_ahead_with_an_optimal_agent(world):
    _, shortfall = run(world, {})
    assert shortfall["bayes"] < shortfall["corectron"] / 2


@pytest.mark.parametrize(
    ("behaviour", "noise", "outliers"),
    [({"kind": "perturbed", "level": 0.5}, 0.5, 0), ({"kind": "random", "probability": 0.2}, 0, 0.2)],
)
def test_it_beats_a_noisy_agent_and_measures_the_noise(behaviour, noise, outliers):
    results, shortfall = run("menu", {"behaviour": behaviour}, ["bayes", AVERAGED])
    assert shortfall["bayes"] < min(shortfall["averaged"], results.summary.suboptimality[0] / 8)
    told = results.estimates.query("learner == 'bayes'").iloc[0]
    assert (told.noise, told.outliers) == pytest.approx((noise, outliers), abs=0.1)


@pytest.mark.parametrize("drift", [{"at": 2000}, {"step": 0.003}])
def test_it_follows_a_moving_objective(drift):
    _, shortfall = run("menu", {"drift": drift}, rounds=4000)
    assert shortfall["bayes"] < shortfall["corectron"]


def test_its_intervals_cover_the_truth():
    estimates = run("menu", {}, ["bayes"], rounds=300, replications=20)[0].estimates
    assert 0.85 <= estimates.truth.between(estimates.lower, estimates.upper).mean() <= 0.99


class OnlyArgmax:
    def __init__(self, options):
        self.options = options

    def argmax(self, c):
        return self.options[np.argmax(self.options @ c)]


@pytest.mark.parametrize("action_set", [sim.Menu, OnlyArgmax])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_of_actions_change_no_recommendation(action_set, scale):
    rng = np.random.default_rng(4)
    truth, plain, scaled = rng.normal(size=8), sim.learner("bayes", dim=8), sim.learner("bayes", dim=8)
    for options in rng.normal(size=(1200, 6, 8)):
        assert np.argmax(options @ plain.predict()) == np.argmax(options @ scaled.predict())
        action = options[np.argmax(options @ (truth + 0.2 * rng.normal(size=8)))]
        plain.observe(action_set(options), action)
        scaled.observe(action_set(scale * options), scale * action)
    assert scaled.predict() == pytest.approx(plain.predict(), rel=1e-4)


def test_a_good_prior_helps():
    learners = ["bayes", {"kind": "bayes", "prior": False, "name": "flat"}]
    _, shortfall = run("tomography", {}, learners, rounds=60, replications=3)
    assert shortfall["bayes"] < shortfall["flat"]


def test_its_state_stops_growing(tmp_path):
    rng = np.random.default_rng(5)
    truth, learner, sizes = rng.normal(size=5), sim.learner("bayes", dim=5), []
    for _ in range(2):
        for options in rng.normal(size=(20_000, 4, 5)):  # By then its batches have their full size.
            learner.observe(sim.Menu(options), options[np.argmax(options @ truth)])
        learner.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_a_false_alarm_of_drift_does_not_keep_its_batches_short():
    rng = np.random.default_rng(5)
    truth, learner = rng.normal(size=5), sim.learner("bayes", dim=5)
    for number, options in enumerate(rng.normal(size=(30_000, 4, 5))):
        if number == 2000:
            learner.tracker.belief.trend.rate = 1e-8
        learner.observe(sim.Menu(options), options[np.argmax(options @ truth)])
    assert learner.tracker.due - learner.tracker.learned == 300


def test_it_learns_a_network_that_outgrows_its_dense_block():
    world = {"kind": "network", "generator": {"size": 17}}
    results, shortfall = run(world, {}, ["bayes", "ogd"], rounds=600)
    assert results.estimates.coordinate.nunique() > 1000
    assert shortfall["bayes"] < shortfall["ogd"] / 1.3


TRAVEL = {"minutes": {"uniform": [10, 60]}, "fare": {"uniform": [1, 12]}, "flag": {"flag": 0.3}}
LOGIT = {"kind": "logit", "level": 1}


@pytest.mark.parametrize(("options", "scale"), [(10, 1), (10, 1e4), (10, 1e-4), (100, 1)])
def test_it_learns_from_errors_on_each_option_in_any_units(options, scale):
    world = {
        "kind": "menu",
        "options": options,
        "features": TRAVEL | {"fare": TRAVEL["fare"] | {"scale": scale}},
    }
    agent = {"objective": [-0.05, -0.2 / scale, 0.5], "behaviour": LOGIT}
    with np.errstate(all="raise", under="ignore"):
        results, shortfall = run(world, agent, ["bayes"])
    assert shortfall["bayes"] < results.summary.suboptimality[0] / 30
    minutes, fare, flag = results.estimates.estimate
    assert (fare * scale / minutes, flag / minutes) == pytest.approx((4, -10), rel=0.25)


def test_it_learns_the_value_of_time_under_errors_on_each_link():
    world = {"kind": "network", "generator": {"size": 6}, "features": ["time", "toll"]}
    agent = {"behaviour": {"kind": "logit", "level": 0.3}}
    _, shortfall = run(world, agent, ["bayes", AVERAGED], rounds=1000, replications=3)
    assert shortfall["bayes"] < shortfall["averaged"]


def test_errors_on_each_link_of_a_ray_are_not_taken_for_errors_on_the_cells():
    world, agent = {"kind": "tomography", "cells": [5, 5]}, {"behaviour": {"kind": "logit", "level": 0.3}}
    _, shortfall = run(world, agent, ["bayes", AVERAGED], rounds=1200)
    assert shortfall["bayes"] < shortfall["averaged"]


def test_it_stays_sound_where_every_choice_is_a_tie():
    """As on roads at their equilibrium. Then no length fits better than a shorter one."""
    rng, learner = np.random.default_rng(8), sim.learner("bayes", dim=2, domain="box")
    with np.errstate(all="raise", under="ignore"):
        for size, side in zip(rng.lognormal(size=8000), rng.integers(2, size=8000), strict=True):
            options = -np.array([[5 + 4 * size, 1], [5, 1 + size]])
            learner.observe(sim.Menu(options), options[side])
    time, toll = learner.predict()
    assert time / toll == pytest.approx(0.25, rel=0.1)


@pytest.mark.parametrize("world", ["menu", "shop", {"kind": "network", "features": ["time", "toll"]}])
@pytest.mark.parametrize("behaviour", ["logit", "random"])
def test_blocks_of_any_size_teach_it_the_same(world, behaviour):
    scenario = {"world": world, "agents": [{"behaviour": behaviour}], "learners": ["bayes"], "rounds": 300}
    simulation = sim.Simulation(scenario | {"monitor": {"cone": "none"}})
    while simulation.step():
        pass
    whole = sim.run(scenario | {"monitor": {"cone": "none"}}).estimates.estimate
    assert simulation.results().estimates.estimate.tolist() == whole.tolist()


def test_draws_come_from_the_callers_generator_and_change_nothing():
    rng, learner = np.random.default_rng(7), sim.learner("bayes", dim=3)
    for options in rng.normal(size=(30, 4, 3)):
        learner.observe(sim.Menu(options), options[np.argmax(options @ [2, -1, 0.5])])
    first, second = (learner.draw(np.random.default_rng(1), 4000) for _ in range(2))
    assert np.array_equal(first, second)
    assert first.mean(axis=0) == pytest.approx(learner.predict(), abs=0.05)
    assert first.std(axis=0).min() > 0


@pytest.mark.parametrize(
    "agents", [{"count": 4}, {"count": 2, "drift": {"at": 200}}], ids=["unrelated", "jump"]
)
def test_pooling_costs_little_where_it_cannot_help(agents):
    learners = ["bayes", {"kind": "bayes", "pooled": True, "name": "pooled"}]
    _, shortfall = run("menu", agents, learners, rounds=400, replications=2)
    assert shortfall["pooled"] < 1.5 * shortfall["bayes"]


def test_people_past_the_room_for_them_share_everyones_belief(monkeypatch):
    monkeypatch.setattr("sim.learners.bayes.population.MOST_FOR_PEOPLE", 1)
    learner, estimates = sim.learner("bayes", dim=2), {}
    for person, action in (("first", [1, 0]), ("second", [0, 1]), (None, None)):
        learner.meet(person)
        if action:
            learner.observe(sim.Menu([[0, 0], action]), action)
        estimates[person] = learner.predict().tolist()
    assert list(learner.population.trackers) == ["first"]
    assert estimates["second"] == estimates[None] != estimates["first"]


def test_a_person_may_go_by_any_id():
    learner, tastes = sim.learner("bayes", dim=2), {("x", 2): [1, 0], np.int64(7): [0, 1]}
    for person, action in [*tastes.items()] * 5:
        learner.meet(person)
        learner.observe(sim.Menu(np.eye(2)), action)
    for person, action in tastes.items():
        learner.meet(person)
        assert learner.predict().argmax() == np.argmax(action)


def test_pooling_helps_agents_who_are_alike():
    learners = ["bayes", {"kind": "bayes", "pooled": True, "name": "pooled"}]
    _, shortfall = run("menu", {"count": 30, "spread": 0.2}, learners, rounds=15)
    assert shortfall["pooled"] < shortfall["bayes"] / 2


def test_it_returns_to_its_belief_after_a_run_of_outliers():
    rng = np.random.default_rng(6)
    truth, learner = rng.normal(size=10), sim.learner("bayes", dim=10)
    for objective, rounds in ((truth, 500), (-truth, 12), (truth, 12)):
        for options in rng.normal(size=(rounds, 20, 10)):
            learner.observe(sim.Menu(options), options[np.argmax(options @ objective)])
    estimate = learner.predict()
    assert learner.restarts > 0
    assert estimate @ truth / np.linalg.norm(estimate) / np.linalg.norm(truth) > 0.999


def test_menus_observed_one_by_one_teach_it_what_they_do_as_plain_sets(tmp_path):
    rng = np.random.default_rng(4)
    hidden, menus, sets = rng.normal(size=5), sim.learner("bayes", 5), sim.learner("bayes", 5)
    for number, options in enumerate(rng.normal(size=(900, 6, 5))):
        menu, action = sim.Menu(options), options[np.argmax(options @ hidden)].copy()
        for learner, offer in ((menus, menu), (sets, menu.sets[0])):
            learner.meet(number // 40 % 3)
            learner.observe(offer, action)
        action[:] = np.nan  # The caller may use its array again.
        if number == 707:
            menus.save(tmp_path / "bayes.zip")
            menus = sim.load_learner(tmp_path / "bayes.zip")
    assert menus.rounds == 900
    assert menus.predict().tolist() == sets.predict().tolist()


def test_its_intervals_keep_up_with_a_shopper_who_drifts():
    results, _ = run(
        {"kind": "shop", "products": 30}, {"drift": {"step": 0.003}}, ["bayes"], 3000, replications=6
    )
    assert results.estimates.truth.between(results.estimates.lower, results.estimates.upper).mean() > 0.8


def test_rounds_from_before_an_agent_mended_its_ways_are_not_judged_as_exact():
    rng, learner = np.random.default_rng(2), sim.learner("bayes", 6)
    hidden, lengths = rng.normal(size=6), []
    for number, options in enumerate(rng.normal(size=(700, 5, 6))):
        misjudged = hidden + (number < 250) * rng.normal(size=6)
        learner.observe(sim.Menu(options), options[np.argmax(options @ misjudged)])
        lengths.append(np.linalg.norm(learner.predict()))
    assert min(lengths[250:]) > 0.5 * lengths[249]


def test_it_learns_a_linear_program_from_the_edges_of_each_solution(monkeypatch):
    rng = np.random.default_rng(1)
    model = {"sense": "maximize", "matrix": rng.random((8, 20)).tolist(), "rhs": [1] * 8}
    monkeypatch.setattr("sim.learners.bayes.rivals.Scout.search", None)  # It must not need to probe.
    _, shortfall = run({"kind": "program", **model, "vary": {"rhs": 0.5}}, {}, rounds=150)
    assert shortfall["bayes"] < shortfall["corectron"] / 2


def test_intervals_shrink_on_both_sides_when_one_weight_outweighs_the_rest():
    rng, learner = np.random.default_rng(6), sim.learner("bayes", 5)
    for options in rng.normal(size=(3000, 6, 5)):
        learner.observe(sim.Menu(options), options[np.argmax(options @ [1, 2, 9, 1, -1])])
    sure = learner.confidence()
    assert (sure.upper - sure.lower).max() < 0.02


@pytest.mark.parametrize(
    "agent",
    [{"behaviour": kind} for kind in ("perturbed", "random", "satisficing")]
    + [{"behaviour": "logit", "drift": {"step": 0.03, "at": 100}, "count": 2, "spread": 0.3}],
)
def test_agents_err_and_drift_alike_in_any_units_of_a_feature(agent):
    def suboptimality(scale):
        features = {"price": {"lognormal": [2.5, 0.5], "scale": scale}, "rooms": {"integers": [1, 5]}}
        agents = agent | {"objective": {"price": -1 / scale, "rooms": 0.5}}
        return run({"kind": "menu", "features": features}, agents, ["ogd"], 300)[
            0
        ].summary.suboptimality.sum()

    assert suboptimality(1e5) == pytest.approx(suboptimality(1))
    assert suboptimality(1) > 0
