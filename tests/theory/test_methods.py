import numpy as np
import pytest

import sim
from sim.core.arrays import unit
from sim.engine.engine import Engine
from sim.learners.base import LEARNERS
from sim.scenario.load import check, open_document


def run(world, learners, rounds, **keys):
    study = {"world": world, "learners": learners, "rounds": rounds, "monitor": {"cone": "none"}}
    results = sim.run(study | keys)
    assert (results.summary.status == "done").all(), results.summary.error
    return results


def menus(seed, dim, count, noise=0.0):
    """The objective, and rounds of three options."""
    rng = np.random.default_rng(seed)
    objective = unit(rng.standard_normal(dim))
    sets = [sim.Menu(unit(options)) for options in rng.standard_normal((count, 3, dim))]
    return objective, [(each, each.argmax(objective + noise * rng.standard_normal(dim))) for each in sets]


@pytest.mark.parametrize("horizon", [None, 200])
def test_mwu(horizon):
    learner, total = sim.learner("mwu", 5, diameter=2, horizon=horizon), np.zeros(5)
    for t, (offer, action) in enumerate(menus(0, 5, 200)[1], 1):
        gradient = offer.argmax(learner.predict()) - action
        learner.observe(offer, action)
        if gradient.any():
            total += gradient
            weights = np.exp(-np.sqrt(np.log(5) * (2 / horizon if horizon else 1 / (t + 1))) / 2 * total)
            np.testing.assert_allclose(learner.predict(), weights / weights.sum())


def test_rvm_follows_its_differential_equation():
    """Small time steps, with M inverted afresh from the stretches that are alive."""
    dim, ticks = 3, 1000
    alpha, point, stretches, revoked = 1 / (3 * np.sqrt(dim)), np.zeros(dim), [], 0
    learner = sim.learner("rvm", dim)

    def metric():
        return np.linalg.inv(np.eye(dim) + sum(np.outer(v, v) / (8 * q) for v, q, _ in stretches))

    for direction in unit(np.random.default_rng(0).normal([1.5, 0, 0], size=(25, dim))):
        velocity = metric() @ direction
        for _ in range(ticks):
            point = point + alpha / ticks * velocity
            alive = [each for each in stretches if abs(each[0] @ (point - each[2])) < 4 * alpha * each[1]]
            if len(alive) < len(stretches):
                revoked, stretches = revoked + len(stretches) - len(alive), alive
                velocity = metric() @ direction
        stretches.append((direction, direction @ velocity, point))
        learner.rounds += 100  # Late enough for no stretch to be left out.
        learner.update(-5 * direction)
        np.testing.assert_allclose(learner.predict(), point, atol=3e-4)
    assert revoked and learner.count == len(stretches)


@pytest.mark.parametrize("dim", [2, 3, 5, 12])
@pytest.mark.parametrize("seed", range(3))
def test_ellipsoid_keeps_the_objective_in_its_cone(dim, seed):
    objective, rounds = menus(seed, dim, 1500)
    learner, checked = sim.learner("ellipsoid", dim, horizon=100_000), 0
    for offer, action in rounds:
        delta, spanned = unit(action - offer.argmax(learner.predict())), len(learner.frame)
        learner.observe(offer, action)
        if len(learner.frame) == spanned and delta.any():  # The promise is for cuts that lie in the span.
            assert np.linalg.norm(learner.frame @ delta) == pytest.approx(1)
        if len(learner.frame):
            along, *across = learner.frame @ objective
            assert along >= 0 and (np.square(across) / learner.widths).sum() <= along**2 * (1 + 1e-7)
            checked += 1
    assert checked > 1400 and learner.restarts == 0
    assert learner.predict() @ objective > 0.99


def test_ellipsoid_stays_in_the_subspace_of_its_cuts():
    objective, rounds = menus(0, 3, 500)
    into = np.linalg.qr(np.random.default_rng(0).standard_normal((9, 3)))[0].T
    learner = sim.learner("ellipsoid", 9, horizon=10_000)
    for offer, action in rounds:
        learner.observe(sim.Menu(offer.options @ into), action @ into)
    assert len(learner.frame) == 3 and learner.predict() @ (objective @ into) > 0.999


def test_ellipsoid_regret_less_than_doubles_from_ten_to_a_hundred_thousand_rounds():
    world = {"kind": "segments", "dim": 5}
    short, long = (run(world, ["ellipsoid"], rounds, replications=10) for rounds in (10**4, 10**5))
    assert long.summary.regret.mean() < 2 * short.summary.regret.mean()


def test_centroid_on_segments():
    assert run("segments", ["centroid"], 10_000, replications=4).summary.regret.mean() < 6


@pytest.mark.parametrize(
    ("domain", "centroid"), [("box", [3 / 4, 1 / 2, 1 / 4]), ("simplex", [11 / 18, 5 / 18, 2 / 18])]
)
def test_centroid_is_that_of_the_domain_within_the_cuts(domain, centroid):
    learner, axes = sim.learner("centroid", 3, domain=domain, chains=4000, steps=100), np.eye(3)
    for index in (0, 1):
        learner.observe(sim.Menu(axes[index : index + 2]), axes[index])
    np.testing.assert_allclose(learner.predict(), centroid, atol=0.015)


@pytest.mark.parametrize("domain", ["ball", "box", "simplex"])
def test_centroid_reseeds_when_no_point_survives(domain):
    learner, sliver = sim.learner("centroid", 3, domain=domain), np.array([[1, -1, 0], [-1, 1.00001, 0]])
    learner.observe(sim.Menu([[0, 0, 0], *-sliver]), [0, 0, 0])
    assert learner.restarts == 0 and (sliver @ learner.predict() > 0).all()


def test_circle_is_flat_and_under_its_bound():
    results = run({"kind": "segments", "dim": 2}, ["circle"], 1000, replications=40)
    curve = results.curves.groupby("round").regret.mean()
    assert results.summary.bound.to_numpy() == pytest.approx(4 * np.pi)
    assert curve.iloc[-1] < 4 * np.pi and curve.iloc[-1] - curve.loc[100] < 0.2


@pytest.mark.parametrize("kind", ["circle", "centroid", "ellipsoid"])
def test_cone_learners_restart_on_a_contradiction_and_recover(kind):
    agents = [{"behaviour": {"kind": "corrupted", "rounds": 20, "start": 50}}]
    summary = run({"kind": "menu", "dim": 2}, [kind], 600, agents=agents).summary
    assert summary.restarts[0] > 0 and summary.angle[0] < 0.1


@pytest.mark.parametrize("dim", [2, 10])
def test_every_learner_averages_half_the_dimension_on_the_lower_bound(dim):
    kinds = [kind for kind, method in LEARNERS.built_in.items() if method.only_dim in (None, dim)]
    summary = run({"kind": "lower_bound", "dim": dim}, kinds, dim + 2, replications=100).summary
    means = summary.groupby("learner").regret.mean()
    assert len(means) == len(kinds)
    assert (abs(means - dim / 2) < 3.5 * np.sqrt(dim / 4 / 100)).all()


@pytest.mark.parametrize("blend", [0.5, 1])
def test_the_adversary_forces_a_narrow_mistake_in_every_round(blend):
    summary = run({"kind": "adversary", "dim": 6, "blend": blend}, ["ogd", "rvm"], 60).summary
    assert (summary.mistakes == 60).all() and (summary.regret > 0).all()
    assert (summary.suboptimality_loss < 1e-4 * summary.regret).all()


def test_the_costliest_trap_takes_the_whole_sine_of_the_angle():
    world, monitor = {"kind": "adversary", "dim": 6, "blend": 0}, {"cone": "none", "points": 200}
    learner = {"kind": "ogd", "domain": "box", "step": 0.02}
    curves = run(world, [learner], 10, monitor=monitor, agents=[{"objective": np.eye(6)[0].tolist()}]).curves
    np.testing.assert_allclose(np.diff(curves.regret), 2 * np.sin(curves.angle[:-1]), rtol=1e-4)


@pytest.mark.parametrize("kind", ["corectron", "centroid"])
@pytest.mark.parametrize("block_size", [1, 64])
def test_average_is_the_weighted_mean_of_the_unit_estimates(kind, block_size):
    study = {
        "world": {"kind": "menu", "dim": 4},
        "rounds": 150,
        "agents": [{"behaviour": "perturbed"}],
        "learners": [{"kind": kind, "average": True}],
    }
    simulation, seen = Engine(check(open_document(study)), 0, block_size), []
    record = simulation.run(
        lambda _, agent, rounds: seen.extend(zip(rounds.sets, rounds.chosen, strict=True))
    )
    monitor = simulation.monitors[0]
    averaged = monitor.scores[0].process.learner
    inner = sim.learner(kind, 4, diameter=2, seed=averaged.setting.seed)
    mean, total, regret = inner.predict(), np.zeros(4), 0.0
    for t, (offer, action) in enumerate(seen, 1):
        regret += monitor.truth @ (action - offer.argmax(mean))
        inner.observe(offer, action)
        total += t * unit(inner.predict())
        mean = total / (t * (t + 1) / 2)
    np.testing.assert_allclose(averaged.predict(), mean)
    assert record.summary[0]["regret"] == pytest.approx(regret)
