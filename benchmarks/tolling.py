"""What learning the value of time is worth, in the bundled scenario `commute` on several networks.

    python benchmarks/tolling.py [--seed N] [--seeds N] [--figure] [NETWORK ...]

The system optimum is bounded here from below, by Frank and Wolfe's method on SciPy's shortest paths, so the
share of the gap that is closed is not overstated. `--figure` remakes docs/images/tolling.png.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from problems import DATA, print_header, print_row, roads
from scipy import optimize, sparse
from scipy.sparse.csgraph import dijkstra

import sim
from sim.analysis.figures.style import GREY, Plate, styled
from sim.data.readers.networks import read_trips

VALUE_OF_TIME = 0.25  # That of the scenario's drivers.
DRIVERS = {"optimal": "optimal", "`logit` 0.1": {"kind": "logit", "level": 0.1}}
STEPS = {"SiouxFalls": 3000, "Anaheim": 300, "ChicagoSketch": 150}  # Of the search for the optimum.


def least_total_time(name):
    graph = sim.read_network(roads(name)["file"])
    links, count = pd.DataFrame([link for *_, link in graph.edges(data=True)]), max(graph) + 1
    free, b, capacity, power = links[["free_flow_time", "b", "capacity", "power"]].to_numpy().T
    # A node that may not be crossed is left by way of a twin, where its trips start.
    leaves = np.arange(count) + count * np.isin(
        range(count), [n for n, ok in graph.nodes("through") if ok is False]
    )
    tails, heads = np.array(list(graph.edges())).T
    link_at = np.zeros((2 * count, count), int)
    link_at[leaves[tails], heads] = range(len(links))
    origins, goals, demand = np.array(
        [trip for trip in read_trips(roads(name)["trips"]) if trip[0] != trip[1]], float
    ).T
    sources, rows = np.unique(leaves[origins.astype(int)], return_inverse=True)

    def all_or_nothing(costs):
        matrix = sparse.csr_array((costs + 1e-12, (leaves[tails], heads)), (2 * count, 2 * count))
        before, flows = dijkstra(matrix, indices=sources, return_predecessors=True)[1], np.zeros(len(links))
        row, node, load = rows, goals.astype(int), demand
        while (going := before[row, node] >= 0).any():
            row, node, load = row[going], node[going], load[going]
            flows += np.bincount(link_at[before[row, node], node], load, len(links))
            node = before[row, node]
        return flows

    def total(flows):
        return flows @ (free * (1 + b * (flows / capacity) ** power))

    flows, bound = all_or_nothing(free), 0.0
    for _ in range(STEPS[name]):
        slopes = free * (1 + b * (1 + power) * (flows / capacity) ** power)
        move = all_or_nothing(slopes) - flows
        bound = max(bound, total(flows) + slopes @ move)
        step = optimize.minimize_scalar(
            lambda s, x, d: total(x + s * d), bounds=(0, 1), args=(flows, move), options={"xatol": 1e-8}
        )
        flows = flows + step.x * move
    return bound


def run(name, uses, options, behaviour="optimal", seeds=1):
    keys = {f"world.{key}": roads(name)[key] for key in ("file", "trips")}
    keys |= {"operator": uses and {"kind": "tolling", "uses": uses}, "agents.0.behaviour": behaviour}
    began = time.process_time()
    results = sim.run("commute", overrides=keys | {"seed": options.seed, "replications": seeds}, jobs=1)
    return results, (time.process_time() - began) / seeds


def report(name, options):
    """Without a learner in the loop, the traffic is the same for every seed."""
    least = least_total_time(name)
    (free, _), (told, _) = (run(name, uses, options) for uses in (None, "truth"))
    untolled = free.outcomes["travel_time"].item()

    def closed(results):
        return (untolled - results.outcomes["travel_time"]) / (untolled - least)

    runs = {"no tolls": free, "told the value of time": told}
    for label, behaviour in DRIVERS.items():
        learned, seconds = run(name, "bayes", options, behaviour, options.seeds)
        if failures := learned.summary["error"].notna().sum():
            label += f" (bayes failed in {failures})"
        runs.setdefault("tolls from bayes", learned)
        errors = (learned.estimates.query("coordinate == 'time'")["ratio"] / VALUE_OF_TIME - 1).abs()
        shares = f"{closed(learned).mean():.1%} ({closed(learned).min():.1%})", f"{closed(told).item():.1%}"
        print_row(
            name,
            label,
            f"{untolled:,.0f}",
            f"{least:,.0f}",
            f"{errors.mean():.2%} ({errors.max():.2%})",
            *shares,
            f"{seconds:.1f}",
        )
    return runs, least


def published_error(results):
    published = pd.read_csv(DATA / "tntp/SiouxFalls_flow.tntp", sep=r"\s+")
    volumes = published.set_index(published["From"].astype(str) + "->" + published["To"].astype(str))[
        "Volume"
    ]
    flows = results.world.query("quantity == 'flow'").groupby("item")["value"].last()
    return (flows - volumes).abs().sum() / volumes.sum()


def draw(runs, least):
    with styled():
        figure = Plate(figsize=(6.4, 3), layout="constrained")
        axes = figure.subplots()
        for (label, results), colour in zip(runs.items(), (GREY, "#E69F00", "#0072B2"), strict=True):
            days = results.world.query("quantity == 'travel_time'").groupby("time")["value"].mean()
            axes.plot(days / 1e6, color=colour, label=label)
        axes.axhline(least / 1e6, color="black", linestyle=":", linewidth=1, label="system optimum")
        axes.set(xlabel="day", ylabel="total travel time (millions)", xlim=(0, 200), ylim=(7.15, 7.7))
        axes.legend()
    (Path(__file__).parents[1] / "docs/images/tolling.png").write_bytes(figure.rendered("png", dpi=130))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["SiouxFalls", "Anaheim"])
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--figure", action="store_true")
    options = parser.parse_args()
    print_header(
        "Network",
        "Drivers seen",
        "No tolls",
        "Optimum",
        "Error in the value of time",
        "Gap closed",
        "If told",
        "CPU seconds",
    )
    found = {name: report(name, options) for name in options.networks}
    if "SiouxFalls" in found:
        runs, least = found["SiouxFalls"]
        print(f"\nUntolled, Sioux Falls is {published_error(runs['no tolls']):.2%} off the published flows.")
        if options.figure:
            draw(runs, least)
