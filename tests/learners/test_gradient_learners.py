"""ogd, ons, metagrad and corectron against their formulas written out plainly, and published figures."""

from math import ceil, log2, sqrt

import numpy as np
import pytest

import sim
from sim.learners.base import Mistakes
from sim.sets.segments import Segments
from sim.sets.top_k import Selections

N, T, K = 4, 300, 2.0
DOMAINS = [(sim.Ball(), 2.0), (sim.Box(low=-1, high=2), 3 * sqrt(N)), (sim.Simplex(), sqrt(2))]
each_domain = pytest.mark.parametrize(("domain", "width"), DOMAINS, ids=["ball", "box", "simplex"])


def assert_follows(learner, formulas):
    """`formulas` yields its estimate and is sent each gradient. The agent errs now and then."""
    rng = np.random.default_rng(0)
    truth, estimate = rng.random(N), next(formulas)
    for _ in range(T):
        options = rng.standard_normal((3, N))
        options /= np.linalg.norm(options, axis=1, keepdims=True)
        action = options[(options @ truth).argmax() if rng.random() < 0.9 else 2]
        learner.observe(sim.Menu(options), action)
        estimate = formulas.send(options[(options @ estimate).argmax()] - action)
        assert learner.predict() == pytest.approx(estimate, abs=1e-8)


def newton_step(domain, point, curvature, gradient, gamma):
    curvature += np.outer(gradient, gradient)
    return domain.project(point - np.linalg.solve(curvature, gradient) / gamma, np.linalg.inv(curvature))


@each_domain
@pytest.mark.parametrize("horizon", [T, None])
def test_ogd(domain, width, horizon):
    def formulas():
        c = domain.centre(N)
        for t in range(1, T + 2):
            g = yield c
            c = domain.project(c - width / (K * sqrt(horizon or t)) * g)

    assert_follows(sim.learner("ogd", N, diameter=K, domain=domain, horizon=horizon), formulas())


@each_domain
@pytest.mark.parametrize(("preset", "eta_b", "gamma"), [("default", 1 / 2, 2), ("paper", 1 / 5, 25 / 49)])
def test_ons(domain, width, preset, eta_b, gamma):
    def formulas():
        c, curvature = domain.centre(N), np.eye(N) * N / (width * gamma) ** 2
        while True:
            g = yield c
            c = newton_step(domain, c, curvature, eta_b / (width * K) * g, gamma)

    assert_follows(sim.learner("ons", N, diameter=K, domain=domain, preset=preset), formulas())


@each_domain
def test_metagrad(domain, width):
    def formulas():
        levels, b = np.arange(ceil(log2(T) / 2) + 1), width * K
        etas, weights = 2.0**-levels / (5 * b), 1 / ((levels + 1) * (levels + 2))
        gammas = 1 / (1 + 2 * etas * b) ** 2
        curvatures = [np.eye(N) * N / (width * gamma) ** 2 for gamma in gammas]
        points = np.tile(domain.centre(N), (len(levels), 1))
        while True:
            c = (weights * etas) @ points / (weights @ etas)
            g = yield c
            for i, eta in enumerate(etas):
                a = (c - points[i]) @ g
                weights[i] *= np.exp(eta * a - eta**2 * a**2)
                points[i] = newton_step(
                    domain, points[i], curvatures[i], eta * (1 - 2 * eta * a) * g, gammas[i]
                )

    assert_follows(sim.learner("metagrad", N, diameter=K, domain=domain, horizon=T), formulas())


@pytest.mark.parametrize(("keys", "regularizer"), [({"diameter": K}, 0.1 * K**2), ({"regularizer": 3}, 3)])
def test_corectron(keys, regularizer):
    def formulas():
        curvature, total = regularizer * np.eye(N), np.zeros(N)
        while True:
            g = yield -np.linalg.solve(curvature, total)
            curvature, total = curvature + np.outer(g, g), total + g

    assert_follows(sim.learner("corectron", N, **keys), formulas())


def regret(learner, sets, truth):
    chosen = sets.solve(truth[None], sets.rounds)
    mistakes = Mistakes(np.empty_like(chosen))
    learner.follow(sets, chosen, 0, len(sets), mistakes)
    return ((chosen - mistakes.recommended)[mistakes.rounds] @ truth).sum()


def contextual(seed):
    """The rounds of Sakaue (2026)."""
    rng = np.random.default_rng(seed)
    truth, contexts = rng.normal(size=100), rng.normal(size=(10_000, 10))
    contexts /= np.maximum(np.linalg.norm(contexts, axis=1, keepdims=True), 1)
    return Selections(10, 5, contexts / sqrt(10)), truth / np.linalg.norm(truth)


@pytest.mark.parametrize(
    ("seed", "published"), list(enumerate([6.435308140, 6.876650901, 6.109517089, 6.482064726, 6.649245832]))
)
def test_corectron_gives_the_published_regret_of_each_seed(seed, published):
    assert regret(sim.learner("corectron", 100, regularizer=0.1), *contextual(seed)) == pytest.approx(
        published, abs=1e-6
    )


@pytest.mark.parametrize(
    ("kind", "keys", "published"),
    [
        ("corectron", {"regularizer": 0.1}, 6.351),
        ("ogd", {"step": 0.02}, 15.404),
        ("ons", {"eta": 0.1, "gamma": 0.5, "epsilon": 10}, 15.336),
    ],
)
def test_published_means_on_the_contextual_problem(kind, keys, published):
    regrets = [regret(sim.learner(kind, 100, **keys), *contextual(seed)) for seed in range(10)]
    assert np.mean(regrets) == pytest.approx(published, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "dim", "published", "spread", "trials"),
    [
        ("ogd", 2, 8.5, 4.1, 10),
        ("ons", 2, 7.8, 2.5, 10),
        ("ogd", 20, 33.8, 0.5, 4),
        ("ons", 20, 31.9, 0.2, 4),
        ("ogd", 200, 67.1, 0.4, 2),
        ("ons", 200, 46.2, 0.3, 2),
    ],
)
def test_published_means_on_segments(kind, dim, published, spread, trials):
    """Sakaue, Tsuchiya, Bao and Oki (2025). Both means are of a few trials, so both have an error."""
    keys, regrets = {"step": 0.04} if kind == "ogd" else {"preset": "paper"}, []
    for seed in range(2 * trials):
        points = np.random.default_rng(seed).standard_normal((10_001, dim))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        regrets.append(regret(sim.learner(kind, dim, diameter=2, **keys), Segments(points[1:]), points[0]))
    error = sqrt(spread**2 / trials + np.var(regrets, ddof=1) / len(regrets))
    assert np.mean(regrets) == pytest.approx(published, abs=3 * error)
