"""Each behaviour against its definition, on menus whose values are known."""

import numpy as np
import pytest
from scipy.stats import norm

from sim.behaviours.base import BEHAVIOURS, Decisions, perturb
from sim.core.streams import Streams
from sim.sets.menus import Menus

ROUNDS = 4000
TRUTH = np.array([[3.0, 0.0]])
# Round the circle, each worth less than the one before, and each the best for some objective.
OPTIONS = np.array([[np.cos(angle), np.sin(angle)] for angle in (0.0, 0.2, -1.5, 3.0)])


def ranks(kind, options=OPTIONS, truth=TRUTH, positive=False, first=0, **keys):
    """The position in `options` of each choice."""
    sets = Menus(np.tile(options, (ROUNDS, 1)), np.arange(ROUNDS + 1) * len(options))
    behaviour = BEHAVIOURS[kind](BEHAVIOURS[kind].Params(**keys), Streams(0), positive)
    chosen = behaviour.choose(Decisions(sets, sets.rounds, first, truth, sets.solve(truth, sets.rounds)))
    return (chosen[:, None] == options).all(axis=2).argmax(axis=1)


def share(expected):
    return pytest.approx(expected, abs=4 * np.sqrt(expected * (1 - expected) / ROUNDS))


def chance_of_finding(positions):
    """That one of the eight perturbed objectives prefers one of these options."""
    noise = np.random.default_rng(1).standard_normal((8, 50_000, 2))
    objectives = TRUTH + np.geomspace(0.1, 3, 8)[:, None, None] * 3 / np.sqrt(2) * noise
    return np.isin((objectives @ OPTIONS.T).argmax(axis=2), positions).any(axis=0).mean()


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("optimal", {}),
        ("perturbed", {"level": 0}),
        ("random", {"probability": 0}),
        ("runner_up", {"probability": 0}),
        ("satisficing", {"tolerance": 0}),
        ("corrupted", {"rounds": 0}),
    ],
)
def test_at_level_zero_every_behaviour_is_optimal(kind, keys):
    assert not ranks(kind, **keys).any()


def test_perturbed_errs_as_often_as_its_normal_noise_implies():
    wrong = ranks("perturbed", np.array([[1.0, 0], [-1, 0]]), level=1.5)
    assert wrong.mean() == share(norm.cdf(-np.sqrt(2) / 1.5))


def test_perturbed_costs_are_log_normal():
    wrong = ranks("perturbed", -np.eye(2), np.array([[1.0, 2.0]]), positive=True, level=0.5)
    assert wrong.mean() == share(norm.cdf(-np.log(2) / (0.5 * np.sqrt(2))))
    assert perturb(np.ones((1, 2)), 3, np.full((1, 2), -5.0), positive=True).min() > 0


@pytest.mark.parametrize("positive", [False, True])
def test_random_picks_either_of_two_alike_when_it_lapses(positive):
    assert ranks("random", -np.eye(2), np.array([[1.0, 2.0]]), positive, probability=0.4).mean() == share(0.2)


def test_runner_up_takes_the_second_best_that_it_finds():
    found = ranks("runner_up", probability=1)
    assert (found == 1).mean() == share(chance_of_finding([1]))
    assert (ranks("runner_up", probability=0.3) > 0).mean() == share(0.3 * (found > 0).mean())


def test_satisficing_keeps_within_its_share_of_the_worst_gap():
    assert set(ranks("satisficing", tolerance=0.1)) == {0, 1}
    assert set(ranks("satisficing", tolerance=0.6)) == {0, 1, 2}
    assert set(ranks("satisficing", tolerance=1)) == {0, 1, 2, 3}


def test_corrupted_takes_its_worst_candidate_in_just_its_stretch():
    found = ranks("corrupted", first=50, start=150, rounds=1000)
    assert not found[:100].any()
    assert not found[1100:].any()
    assert found[[100, 1099]].all()
    assert (found[100:1100] >= 2).mean() == pytest.approx(chance_of_finding([2, 3]), abs=0.05)
