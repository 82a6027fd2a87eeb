"""The contextual grid: excess cost on new contexts after 1,000 rounds, as a share of the least cost.

    python benchmarks/contexts.py [--seed N] [--seeds N]

The perturbed Fenchel–Young loss (Berthet et al., arXiv:2002.08676) sees the same routes as `bayes`, for many
passes, and is shown at the best of its settings on the test rounds. Least squares sees the costs themselves.
"""

import argparse

import numpy as np
from problems import print_header, print_row
from scipy import stats

from sim.core.streams import Streams
from sim.engine.engine import Engine
from sim.scenario.load import check, open_document
from sim.worlds.base import Visit

TEST_ROUNDS = 5000
RATES, PASSES, BATCH, DRAWS = (0.003, 0.01, 0.03), (10, 30, 60), 32, 5


def draw(world, truth, streams, count):
    """Sets, the costs in each as an objective, and the cheapest routes."""
    visit = Visit(0, count, streams)
    sets = world.action_sets(visit)
    costs = world.round_objectives(visit, sets, truth[None])
    return sets, costs, sets.solve(costs, sets.rounds)


def excess(estimate, sets, costs, best):
    advised = sets.solve(estimate[None], sets.rounds)
    return 100 * (costs * (best - advised)).sum() / -(costs * best).sum()


def fenchel_young(sets, chosen, rate, rng):
    """Adam, on a gradient that is the mean perturbed answer minus the choice. Yields after each of PASSES."""
    estimate, mean, square = np.zeros((3, sets.dim))
    width, step = sets.contexts.shape[1], 0
    for done in range(1, max(PASSES) + 1):
        for batch in np.array_split(rng.permutation(len(sets)), len(sets) // BATCH):
            rounds, step = batch.repeat(DRAWS), step + 1
            objectives = np.tile(estimate, (len(rounds), 1))
            objectives[:, width - 1 :: width] += rng.standard_normal((len(rounds), sets.dim // width))
            gradient = sets.solve(objectives, rounds).mean(axis=0) - chosen[batch].mean(axis=0)
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            estimate = estimate - rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        if done in PASSES:
            yield estimate


def scores(noise, seed, replication):
    keys = {"world": {"kind": "lattice", "noise": noise}, "seed": seed, "monitor": {"cone": "none"}}
    engine = Engine(check(open_document(keys | {"rounds": 1000, "learners": ["bayes"]})), replication)
    learned = engine.run().estimates["estimate"]
    plan = engine.plan
    world, truth = plan.world, plan.agents[0].objective
    sets, costs, chosen = draw(world, truth, plan.streams.within("agent", "agent", "world"), 1000)
    fitted = np.linalg.lstsq(sets.contexts, sets.weights(costs, sets.rounds), rcond=None)[0].T.ravel()
    rng = np.random.default_rng(replication)
    perturbed = [estimate for rate in RATES for estimate in fenchel_young(sets, chosen, rate, rng)]
    test = draw(world, truth, Streams("test", seed, replication), TEST_ROUNDS)
    return [excess(estimate, *test) for estimate in (learned, fitted, *perturbed)]


def with_interval(values):
    return f"{values.mean():.2f} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print_header(
        "`noise`", "`bayes`", "Perturbed Fenchel–Young", "Their difference", "Least squares on costs"
    )
    for noise in (0, 0.5):
        ours, squares, *settings = np.array([scores(noise, options.seed, n) for n in range(options.seeds)]).T
        best = min(settings, key=np.mean)
        print_row(noise, *map(with_interval, (ours, best, ours - best, squares)))
