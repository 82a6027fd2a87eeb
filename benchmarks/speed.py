"""Whole warm simulations, and direct `observe` calls, beside plain NumPy. Each time is the best of three.

python benchmarks/speed.py
"""

from functools import partial
from time import perf_counter

import numpy as np
import plain
from problems import PROBLEMS, print_header, print_row
from threadpoolctl import threadpool_limits

import sim
from sim.engine.plan import Plan
from sim.scenario.load import check, open_document
from sim.worlds.base import Visit

SEED = 11


def best_of_three(*jobs):
    """The jobs take turns, so that a busy moment hits all alike. The first turn warms up."""
    times = []
    for _ in range(4):
        times.append([])
        for job in jobs:
            began = perf_counter()
            job()
            times[-1].append(perf_counter() - began)
    return np.min(times[1:], axis=0)


def plain_study(name, scenario):
    if name not in ("tomography", "Anaheim"):
        return lambda: getattr(plain, name)(scenario["rounds"], np.random.default_rng(SEED))
    plan = Plan(check(open_document(scenario)), 0)
    sets = plan.world.action_sets(Visit(0, scenario["rounds"], plan.streams))
    return partial(plain.routes, scenario["rounds"], sets.roads, plan.agents[0].objective, sets.trips)


def simulations():
    print_header("Problem", "Rounds", "Learners", "Plain, µs a round", "`sim.run`, µs a round", "Ratio")
    for name, rounds, learners in (
        ("segments", 100_000, ["ogd", "ons", "corectron"]),
        ("contextual", 10_000, ["corectron"]),
        ("knapsack", 10_000, ["corectron"]),
        ("tomography", 3_000, ["ogd"]),
        ("Anaheim", 10_000, ["ogd"]),
        ("contextual", 10_000, ["bayes"]),
    ):
        scenario = {"world": PROBLEMS[name][0], "rounds": rounds, "learners": learners, "seed": SEED}
        scenario["monitor"] = {"cone": "none"}
        theirs, ours = (
            best_of_three(plain_study(name, scenario), lambda s=scenario: sim.run(s).summary) * 1e6 / rounds
        )
        label = "bayes, beside plain corectron" if learners == ["bayes"] else " + ".join(learners)
        print_row(name, f"{rounds:,}", label, f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.1f}×")


def observe_calls(rounds=10_000):
    """Both sides find their recommendation on a menu of 10 and update. The menus are made beforehand."""
    print_header("Learner", "n", "Plain, µs a call", "`observe`, µs a call", "Ratio")
    rng = np.random.default_rng(SEED)
    for dim in (20, 200):
        options = rng.normal(size=(rounds, 10, dim)) / np.sqrt(dim)
        actions = list(options[np.arange(rounds), (options @ rng.normal(size=dim)).argmax(axis=1)])
        options, menus = list(options), [sim.Menu(each) for each in options]
        for kind, make in (
            ("ogd", partial(plain.Descent, dim, 0.01)),
            ("ons", partial(plain.Newton, dim, 2)),
            ("corectron", partial(plain.Corectron, dim, 2)),
        ):
            theirs, ours = best_of_three(
                partial(_plain_calls, make, options, actions), partial(_our_calls, kind, dim, menus, actions)
            ) * (1e6 / rounds)
            print_row(kind, dim, f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}×")


def _plain_calls(make, options, actions):
    learner = make()
    for offer, action in zip(options, actions, strict=True):
        learner.update(offer[(offer @ learner.estimate).argmax()] - action)


def _our_calls(kind, dim, menus, actions):
    learner = sim.learner(kind, dim=dim, diameter=2, horizon=len(menus))
    for offer, action in zip(menus, actions, strict=True):
        learner.observe(offer, action)


if __name__ == "__main__":
    with threadpool_limits(1):
        simulations()
        observe_calls()
