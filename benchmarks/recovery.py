"""Whether `sim.fit`, with its defaults, recovers known ratios, and how often its intervals hold them.

python benchmarks/recovery.py [listed] [baskets] [routes] [programs] [--sets N] [--first SEED]

The estimators were tuned on seeds from 100 up. Figures are reported for those from 0.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import choosers
import networkx as nx
import numpy as np
from choosers import Cheapest
from textbook import augmented_suboptimality, textbook_logit

import sim

ANAHEIM = Path(__file__).resolve().parents[2] / "shared" / "data" / "tntp" / "Anaheim_net.tntp"
LISTED = [
    *((menu, "logit") for menu in choosers.MENUS),
    *(
        ("travel", errors)
        for errors in ("typo", "chosen typo", "lapses", "normal", "people", "weights and logit")
    ),
    *(
        (menu, errors)
        for errors in ("none", "weights", "isotropic", "Student", "Cauchy")
        for menu in ("travel", "flags")
    ),
    ("long tails", "Student"),
]


def figures(found, truths):
    """The worst bias of a mean ratio, the share of intervals that held, and their median widths."""
    ratios, lower, upper = np.swapaxes(found, 0, 1)
    bias = (ratios / truths).mean(axis=0) - 1
    return (
        np.abs(bias).max(),
        ((lower <= truths) & (truths <= upper)).mean(),
        np.median(upper - lower, axis=0),
    )


def row(name, make, seeds, baseline=None, **extra):
    found, others, truths, taken = [], [], [], Counter()
    for seed in seeds:
        table, keys, truth = make(seed)
        fit = sim.fit(table, **keys, **extra)
        found.append(fit.weights.loc[truth.index, ["ratio", "ratio_lower", "ratio_upper"]].to_numpy().T)
        others += [baseline(table, keys, truth)] if baseline else []
        truths.append(truth)
        taken[fit.errors] += 1
    bias, held, widths = figures(found, np.array(truths))
    cells = [
        name,
        ", ".join(f"{errors} {count}" for errors, count in taken.most_common()),
        f"{bias:.1%}",
        f"{held:.0%}",
    ]
    if baseline:
        bias, held, their_widths = figures(others, np.array(truths))
        cells += [f"{bias:.1%}", f"{held:.0%}", f"{(widths / their_widths).max():.2f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*more):
    cells = ["Log", "Errors taken", "Worst bias", "Holds", *more]
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def listed(seeds):
    heading("Logit's bias", "Logit holds", "Width over the logit's")
    for menu, errors in LISTED:
        extra = {"person": "person"} if errors == "people" else {}
        row(f"{menu}, {errors}", partial(choosers.listed, menu, errors), seeds, textbook_logit, **extra)
    row(
        "travel, logit, with `--person`",
        partial(choosers.listed, "travel", "logit"),
        seeds,
        textbook_logit,
        person="person",
    )


def baskets(seeds):
    heading()
    for errors in ("elements", "Student", "none"):
        row(f"baskets, {errors}", partial(choosers.baskets, errors), seeds)
    row("baskets, elements, budgets unknown", partial(choosers.baskets, "elements", budgets=False), seeds)


def routes(seeds):
    if not ANAHEIM.exists():
        return print(f"No routes: there is no {ANAHEIM}")
    graph, links = nx.DiGraph(), sim.read_network(ANAHEIM).edges(data="free_flow_time")
    graph.add_weighted_edges_from(links, "minutes")
    heading()
    for errors in ("elements", "Student", "weights", "none"):
        row(f"Anaheim, {errors}", partial(choosers.routes, graph, errors), seeds)
    return None


def programs(seeds):
    kappas = (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1)
    print(
        "\n| Noise | `sim.fit` | Augmented suboptimality loss | Its best κ | Ratio |\n|---|---|---|---|---|"
    )
    for noise in (0, 0.05, 0.3):
        excesses = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            truth, sets, new = (
                rng.uniform(-1, 1, 8),
                *(choosers.binary_programs(rng, count) for count in (100, 1000)),
            )
            pairs = [
                (oracle, oracle.argmax(truth + noise * rng.normal(size=8))) for oracle in map(Cheapest, sets)
            ]
            estimates = [sim.fit(pairs, dim=8).weights["weight"].to_numpy()]
            estimates += [
                augmented_suboptimality(sets, [-action for _, action in pairs], kappa) for kappa in kappas
            ]
            least, *paid = (
                np.array([-Cheapest(each).argmax(costs) @ truth for each in new])
                for costs in (truth, *estimates)
            )
            excesses.append([(each - least).sum() / np.abs(least).sum() for each in paid])
        ours, *theirs = np.mean(excesses, axis=0)
        best = int(np.argmin(theirs))
        print(
            f"| {noise} | {ours:.2%} | {theirs[best]:.2%} | {kappas[best]} | {theirs[best] / ours:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (listed, baskets, routes, programs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sets", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    asked = parser.parse_args()
    for name in asked.parts:
        parts[name](range(asked.first, asked.first + asked.sets))
