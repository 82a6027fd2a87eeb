"""`probing`, and its measure of information."""

import numpy as np
import pytest
from scipy.stats import entropy, norm

import sim
from sim.operators.probing import information


@pytest.mark.parametrize(("lead", "noise"), [(0, 0.5), (0.5, 0.5), (0, 2), (1.5, 0.8)])
def test_information_is_near_that_of_a_probit(lead, noise):
    weights = lead + norm.ppf((np.arange(500) + 0.5) / 500)
    chances = norm.cdf(np.outer([1, -1], weights) / noise)
    exact = entropy(chances.mean(axis=1)) - entropy(chances).mean()
    answers = np.array([[0.0], [1.0], [1.0], [0.0]])
    assert information(answers, weights[:, None], np.array([noise])) == pytest.approx(exact, rel=0.3)


def test_a_tie_that_only_noise_decides_tells_little():
    draws = np.random.default_rng(0).standard_normal((64, 2)) * [1e-3, 1]
    known, unknown = (information(np.array([[0, 0], step]), draws, np.full(2, 0.3)) for step in np.eye(2))
    assert known < 0.001 < 0.3 < unknown


def angles(**keys):
    scenario = {"rounds": 100, "replications": 2, "learners": ["bayes"], "monitor": {"cone": "none"}}
    return sim.run(scenario | {"sweep": {"operator": [None, "probing"]}} | keys).table("angle")["angle"]


def test_it_learns_faster():
    passive, active = angles(world={"kind": "menu", "dim": 10, "options": 4})
    assert active < passive / 3


@pytest.mark.parametrize(
    "world",
    ["network", "top_k", {"kind": "shop", "products": 5, "price_noise": 5, "stock": {"initial": 7}}],
    ids=str,
)
@pytest.mark.parametrize("learner", ["bayes", "ogd"])
def test_it_runs_in_any_world_with_any_learner(world, learner):
    passive, active = angles(world=world, learners=[learner], rounds=8, replications=1)
    assert passive != active
