"""The errors of the two cone-volume methods, and what the default one costs.

python benchmarks/cone.py [closed] [runs] [bundled] [cost]
"""

import sys
from collections.abc import Iterator
from math import comb, factorial, log10
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import sim
from sim.engine.engine import Engine
from sim.scenario.load import check
from sim.study.study import document_of

SHOP = {"kind": "shop", "price_noise": 2, "sold_out": 0.2, "budget": {"uniform": [30, 119]}}
RUNS: dict[str, tuple[dict[str, Any], int]] = {
    "segments": ({"kind": "segments", "dim": 20}, 2000),
    "segments, larger": ({"kind": "segments", "dim": 50}, 400),
    "menu": ({"kind": "menu", "dim": 30}, 300),
    "top_k": ({"kind": "top_k", "items": 8, "choose": 4, "context": 5}, 200),
    "shop": (SHOP | {"products": 12}, 1500),
    "shop, larger": (SHOP | {"products": 30}, 1000),
    "network, by feature": ({"kind": "network", "features": ["time", "toll", "length"]}, 2000),
    "network, by link": ({"kind": "network", "generator": {"kind": "grid", "size": 4}}, 500),
    "tomography": ({"kind": "tomography", "cells": [4, 4]}, 1000),
}
BUNDLED = {"shop": (100, 1500), "network": (660, 4000), "tomography": (100, 660, 3000)}


def closed_forms(dim: int) -> Iterator[tuple[str, list[Any], float]]:
    axes = np.eye(dim)
    yield "signs", [(sim.Menu([axis, -axis]), axis) for axis in axes], -dim * log10(2)
    yield "order", [(sim.Menu(axes[i : i + 2]), axes[i]) for i in range(dim - 1)], -log10(factorial(dim))
    for count in (dim // 4, dim // 2):
        yield (
            f"{count} of {dim}",
            [(sim.TopK(dim, count), axes[:count].sum(axis=0))],
            -log10(comb(dim, count)),
        )


def closed(seeds: int = 4) -> None:
    print("| Cone | n | Exact | Error of `estimate` | Worst error of `sample` | Its standard error |")
    print("|---|--:|--:|--:|--:|--:|")
    for dim in (8, 20, 50):
        for name, rounds, exact in closed_forms(dim):
            samples = [sim.cone_volume(rounds, dim, "sample", seed=seed) for seed in range(seeds)]
            worst, stated = max(samples, key=lambda x: abs(x - exact)), np.mean([x.error for x in samples])
            error = sim.cone_volume(rounds, dim) - exact
            print(f"| {name} | {dim} | {exact:.2f} | {error:+.2f} | {worst - exact:+.2f} | {stated:.2f} |")


def runs() -> None:
    print("| World | n | Rounds | `sample` | `estimate` | Difference |\n|---|--:|--:|--:|--:|--:|")
    for name, (world, rounds) in RUNS.items():
        study = {"world": world, "rounds": rounds, "seed": 7, "learners": ["ogd"]}
        results = [sim.run(study | {"monitor": {"cone": cone}}) for cone in ("sample", "estimate")]
        sampled, estimated = (each.summary.log10_cone_volume[0] for each in results)
        print(
            f"| {name} | {len(results[0].estimates)} | {rounds:,} "
            f"| {sampled:.2f} ± {results[0].summary.cone_error[0]:.2f} "
            f"| {estimated:.2f} | {estimated - sampled:+.2f} |",
            flush=True,
        )


def history(name: str, rounds: int) -> tuple[float, list[Any], str]:
    """The monitor's last figure for a scenario's first agent, that agent's rounds, and the domain."""
    engine = Engine(check(document_of(name, {"rounds": rounds, "learners": ["ogd"]})))
    pairs: list[Any] = []

    def note(_: Engine, agent: str, block: Any) -> None:
        if agent == engine.monitors[0].agent:
            pairs.extend((block.sets[index], action) for index, action in enumerate(block.chosen))

    figure = engine.run(note).summary[0]["log10_cone_volume"]
    return figure, pairs, "box" if engine.plan.world.domain.positive else "ball"


def bundled() -> None:
    print("| Scenario | n | Round | The monitor | `sim.cone_volume` with `sample` | Difference |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, horizons in BUNDLED.items():
        for rounds in horizons:
            figure, pairs, domain = history(name, rounds)
            dim = len(pairs[0][1])
            sampled = sim.cone_volume(pairs, dim, "sample", domain)
            print(
                f"| {name} | {dim} | {rounds:,} | {figure:.1f} | {sampled:.1f} ± {sampled.error:.1f} "
                f"| {figure / sampled - 1:+.1%} |",
                flush=True,
            )


def cost() -> None:
    print("| Scenario | Time with `estimate` over time with `none` |\n|---|--:|")
    for path in sorted((Path(__file__).parents[1] / "scenarios").glob("*.yaml")):
        times = {"estimate": np.inf, "none": np.inf}
        for cone in [*times] * 3:  # The best of three, which leaves out compiling.
            began = perf_counter()
            sim.run(path, overrides={"monitor.cone": cone, "replications": 1})
            times[cone] = min(times[cone], perf_counter() - began)
        print(f"| {path.stem} | {times['estimate'] / times['none']:.2f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in (closed, runs, bundled, cost):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
                print()
