"""The moment matching against sampling and against plain linear algebra."""

import numpy as np
import pytest
from scipy import special, stats

import sim
from sim.geometry.normal import truncated
from sim.learners.bayes.constants import OWN_NOISE
from sim.learners.bayes.filter import propagate
from sim.learners.bayes.gaussian import Gaussian, times
from sim.learners.bayes.history import LOG_CHANCE, History, round_at
from sim.learners.bayes.likelihood import LOGISTIC, Errors
from sim.learners.bayes.noise import KIND_LEVELS, KINDS, MODEL_PRIOR, ON_OPTIONS, OUTLIER, NoiseModel
from sim.learners.bayes.rehearsal import rehearse
from sim.learners.bayes.screening import Found, Sieve, screen


def history_of(*rounds, mean=None, sieve=Sieve(np.inf, 0.0, 0.0, 32)):  # noqa: B008
    dim, counts = rounds[0].shape[1], np.array([len(cuts) for cuts in rounds])
    history = History.empty().with_room(len(rounds), dim * len(rounds), 2000 * len(rounds))
    found = Found(np.vstack(rounds), np.arange(len(rounds)).repeat(counts), True, counts + 1)
    screen(found, (0, 0, 0), np.zeros(dim) if mean is None else mean, np.ones(dim), sieve, history, 0)
    return history


def errors_of(shares, dim):
    every = np.zeros(KINDS)
    every[list(shares)] = list(shares.values())
    return Errors(every, np.ones(dim), 1.0, np.zeros(dim), np.zeros(KINDS), np.zeros((2, dim)))


def some_prior(rng, spread=1.0):
    return sim.Prior(
        rng.normal(size=6) / 2, spread * rng.uniform(0.3, 1, 6), spread * rng.normal(size=(2, 6)) / 3
    )


def covariance_of(gaussian):
    rows = np.empty((len(gaussian.mean),) * 2)
    for axis, row in zip(np.eye(len(rows)), rows, strict=True):
        times(gaussian, axis, row)
    return rows


@pytest.mark.parametrize("z", [-300, -26, -19, -3, 0, 2, 6])
def test_truncated_moments_match_scipy(z):
    log_chance, mean, variance = truncated(float(z))
    assert log_chance == pytest.approx(stats.norm.logcdf(z), rel=1e-6, abs=1e-12)
    assert mean - z == pytest.approx(np.exp(stats.norm.logpdf(z) - stats.norm.logcdf(z)), rel=1e-6)
    if z > -30:  # SciPy's own variance loses its digits further out.
        assert variance == pytest.approx(stats.truncnorm(-z, np.inf).var(), rel=2e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("shares", [{0: 1.0}, {4: 1.0}, {0: 0.5, 4: 0.3, OUTLIER: 0.2}])
def test_errors_on_the_weights_match_rejection_sampling(seed, count, shares):
    rng, size, errors = np.random.default_rng(seed), 300_000, errors_of(shares, 6)
    gaussian, cuts = Gaussian.of(some_prior(rng)), rng.normal(size=(count, 6))
    objectives = rng.multivariate_normal(gaussian.mean, gaussian.block, size)
    kinds = rng.choice(KINDS, size, p=errors.shares)[:, None]
    noise = rng.normal(size=(size, 6)) @ cuts.T
    noise += np.sqrt(OWN_NOISE) * np.linalg.norm(cuts, axis=1) * rng.normal(size=(size, count))
    used = np.where(kinds == OUTLIER, noise, objectives @ cuts.T + np.append(KIND_LEVELS, 0)[kinds] * noise)
    kept = objectives[(used >= 0).all(axis=1)]

    propagate(gaussian, history := history_of(cuts), 0, 0, errors, False)
    tolerance = 0.015 if count == 1 else 0.07  # One cut is matched exactly; more are approximated.
    assert history.notes[0, LOG_CHANCE] == pytest.approx(np.log(len(kept) / size), abs=2 * tolerance)
    assert gaussian.mean == pytest.approx(kept.mean(axis=0), abs=tolerance)
    assert gaussian.block == pytest.approx(np.cov(kept.T), abs=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_errors_on_the_options_match_importance_sampling(seed):
    rng, kind = np.random.default_rng(seed), OUTLIER - 1
    gaussian, cuts = Gaussian.of(some_prior(rng, spread=0.15)), rng.normal(size=(4, 6)) / 2
    objectives = rng.multivariate_normal(gaussian.mean, gaussian.block, 300_000)
    utilities = np.pad(-objectives @ cuts.T, ((0, 0), (1, 0))) / (LOGISTIC * KIND_LEVELS[kind])
    chances, before = special.softmax(utilities, axis=1)[:, 0], gaussian.mean.copy()

    propagate(gaussian, history := history_of(cuts), 0, 0, errors_of({kind: 1.0}, 6), False)
    step = np.average(objectives, axis=0, weights=chances) - before
    assert history.notes[0, LOG_CHANCE] == pytest.approx(np.log(chances.mean()), abs=0.06)
    assert np.linalg.norm(gaussian.mean - before - step) < 0.1 * np.linalg.norm(step)
    assert gaussian.block == pytest.approx(np.cov(objectives.T, aweights=chances), abs=3e-4)


def test_a_sample_of_a_long_list_stands_for_all_of_it():
    rng = np.random.default_rng(0)
    mean, cuts = np.array([1.0, -0.5, 0.3]), rng.normal(size=(300, 3)) / 2 + [0.5, 0, 0]
    history = history_of(*[cuts] * 16, mean=mean, sieve=Sieve(0.0, 0.0, 1.0, 3))
    rounds = [round_at(history, row) for row in range(history.rows)]
    assert {len(each.cuts) for each in rounds} == {32}
    # Up to a common factor, the offsets make the sample's sums those of the whole list, at any temperature.
    sums = np.sum(
        [np.exp(each.offsets - [each.cuts @ mean * cold for cold in (1, 2)]).sum(axis=1) for each in rounds],
        axis=0,
    )
    whole = [np.exp(-cold * cuts @ mean).sum() for cold in (1, 2)]
    assert sums[0] / sums[1] == pytest.approx(whole[0] / whole[1], rel=0.05)


def test_after_a_review_the_belief_is_the_prior_times_the_sites():
    rng = np.random.default_rng(5)
    prior, errors = some_prior(rng), errors_of({0: 0.5, 3: 0.3, ON_OPTIONS + 3: 0.2}, 6)
    gaussian, history = Gaussian.of(prior), history_of(*rng.normal(size=(5, 3, 6)))
    precision, shift = np.linalg.inv(gaussian.block), np.linalg.solve(gaussian.block, gaussian.mean)
    propagate(gaussian, history, 0, 0, errors, True)
    filtered = gaussian.mean.copy()
    propagate(gaussian, history, 0, 5, errors, True)
    for seen in (round_at(history, row) for row in range(5)):
        precision, shift = (
            precision + seen.cuts.T @ seen.precision @ seen.cuts,
            shift + seen.shift @ seen.cuts,
        )
    assert gaussian.mean != pytest.approx(filtered, abs=1e-3)
    assert gaussian.block == pytest.approx(np.linalg.inv(precision))
    assert gaussian.mean == pytest.approx(np.linalg.solve(precision, shift))


@pytest.fixture
def small_block(monkeypatch):
    def make(prior):
        with monkeypatch.context() as patch:
            patch.setattr("sim.learners.bayes.gaussian.head_of", lambda dim: 3)
            return Gaussian.of(prior)

    return make


def test_a_covariance_with_a_tail_is_the_dense_one_as_far_as_it_goes(small_block):
    rng = np.random.default_rng(1)
    spreads, pairs = rng.uniform(0.5, 1, 7), [(0, 2), (5, 3)]
    prior = sim.Prior(rng.normal(size=7), spreads, rng.normal(size=(2, 7)) / 2, pairs)
    covariance = Gaussian.of(prior).block
    assert covariance_of(small_block(prior)) == pytest.approx(covariance)
    assert small_block(prior).variances() == pytest.approx(covariance.diagonal())
    assert np.cov(small_block(prior).deviations(rng, 200_000).T) == pytest.approx(covariance, abs=0.03)

    prior, cuts = sim.Prior(prior.mean, spreads, pairs=pairs), rng.normal(size=(2, 7))
    dense, tailed = Gaussian.of(prior), small_block(prior)
    for gaussian in (dense, tailed):
        propagate(gaussian, history_of(cuts), 0, 0, errors_of({4: 1.0}, 7), False)
    kept = covariance_of(tailed) != 0
    assert kept.sum() == 9 + 4 + 2
    assert tailed.mean == pytest.approx(dense.mean)
    assert covariance_of(tailed)[kept] == pytest.approx(dense.block[kept])


def test_rehearsal_puts_the_tail_back_inside_its_cuts(small_block):
    rng = np.random.default_rng(2)
    truth, cuts = rng.normal(size=30), rng.normal(size=(40, 30)) * (np.arange(30) >= 3)
    cuts *= np.sign(cuts @ truth)[:, None]
    gaussian = small_block(sim.Prior(np.zeros(30)))
    rehearse(gaussian, history_of(*np.split(cuts, 10)), 0, 500, np.zeros(30), 1e-4, -np.inf)
    assert (cuts @ gaussian.mean > 0).all()


def test_the_noise_filter_finds_the_share_of_outliers():
    evidence = np.full((400, KINDS), -30.0)
    evidence[np.arange(400), np.where(np.arange(400) % 2, 0, OUTLIER)] = 0
    noise = NoiseModel.of(MODEL_PRIOR)
    noise.learn(evidence, np.where(np.arange(400) % 2, 4, 1))
    assert noise.shares[OUTLIER] == pytest.approx(0.2, abs=0.02)
    assert noise.level() == 0


def test_a_row_of_many_rounds_weighs_as_much_as_the_rounds_one_by_one():
    evidence, weights = -np.random.default_rng(0).random((3, KINDS)) / 2, np.array([13, 1, 22])
    together, apart = NoiseModel.of(MODEL_PRIOR), NoiseModel.of(MODEL_PRIOR)
    together.learn(evidence, weights)
    apart.learn(evidence.repeat(weights, axis=0), np.ones(36, np.int64))
    assert together.shares == pytest.approx(apart.shares, abs=5e-3)
