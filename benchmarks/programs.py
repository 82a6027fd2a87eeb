"""The `program` world against SciPy's `linprog` and `milp`, called afresh for each solve.

    python benchmarks/programs.py [FOLDER]     # FOLDER holds afiro.mps and p0033.mps

"Oracle" times one solve in each round. "Run" times all of `sim.run` with `ogd`, beside a plain loop
over the same rounds that solves for the agent and for the learner, and takes the same step.
"""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.optimize import linprog, milp

import sim
from sim.engine.plan import Plan
from sim.scenario.load import check, open_document
from sim.worlds.base import Visit

FOLDER = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[2] / "shared/data/models"
CASES = [
    ("afiro.mps", "linprog", 1500, {"rhs": 0.2, "unavailable": 0.03}),
    ("p0033.mps", "milp", 150, {"rhs": 0.01, "unavailable": 0.01}),
]
STEP = 0.02


def scipy_oracle(model, units):
    """A function from a round's bounds and an objective to the action, or None if there is none."""
    matrix, rows = model.matrix.toarray(), len(model.rows)
    lower, upper = model.bounds[:, :rows]
    equal = lower == upper
    below, above = np.isfinite(upper) & ~equal, np.isfinite(lower) & ~equal
    inequalities, equations = np.vstack([matrix[below], -matrix[above]]), matrix[equal]

    def solve(bounds, objective):
        (low, high), columns = bounds[:, :rows], bounds[:, rows:]
        if model.integer.any():
            found = milp(
                objective / units,
                constraints=(matrix, low, high),
                integrality=model.integer,
                bounds=tuple(columns),
            )
        else:
            limits = np.append(high[below], -low[above])
            found = linprog(objective / units, inequalities, limits, equations, high[equal], columns.T)
        return None if found.x is None else -found.x / units

    return solve


def plain_run(solve, rounds, truth):
    estimate = np.zeros(len(truth))
    for bounds in rounds:
        if (action := solve(bounds, truth)) is not None:
            estimate = estimate - STEP * (solve(bounds, estimate) - action)
            estimate /= max(1, np.linalg.norm(estimate))


def fastest(*jobs):
    """The least of three times for each, taken in turn so that both meet the same machine."""
    times = np.empty((3, len(jobs)))
    for repeat, index in np.ndindex(times.shape):
        began = perf_counter()
        jobs[index]()
        times[repeat, index] = perf_counter() - began
    return times.min(axis=0)


def measure(name, rounds, vary):
    scenario = {
        "world": {"kind": "program", "file": FOLDER / name, "vary": vary},
        "rounds": rounds,
        "learners": [{"kind": "ogd", "step": STEP}],
        "monitor": {"cone": "none"},
    }
    plan = Plan(check(open_document(scenario)), 0)
    world, truth = plan.world, plan.agents[0].objective
    solve = scipy_oracle(world.solver.model, world.units)

    def sets():
        return world.action_sets(Visit(0, rounds, plan.streams.within("agent", "agent", "world")))

    bounds = sets().bounds

    def ours():
        return sets().solve(truth[None], np.arange(rounds))

    def theirs():
        return [solve(each, truth) for each in bounds]

    values = [0 if action is None else action @ truth for action in theirs()]
    np.testing.assert_allclose(ours() @ truth, values, rtol=1e-4, atol=1e-6)  # `milp` stops within 1e-4.
    assert sim.run(scenario).summary.status.tolist() == ["done"]
    yield "oracle", fastest(ours, theirs)
    yield "run", fastest(partial(sim.run, scenario), partial(plain_run, solve, bounds, truth))


def main():
    print("| Model | Timed | Against | Ours, µs a round | SciPy's | Ratio |\n|---|---|---|---:|---:|---:|")
    for name, rival, rounds, vary in CASES:
        for timed, times in measure(name, rounds, vary):
            ours, theirs = 1e6 * times / rounds
            print(
                f"| {name} | {timed} | `{rival}` | {ours:,.0f} | {theirs:,.0f} | {theirs / ours:.1f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
