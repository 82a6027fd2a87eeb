"""The shortfall of `bayes` beside its baselines, on seeds that were not used for tuning.

    python benchmarks/scoreboard.py [--jobs N] [--seeds N] [--only TEXT] [TABLE ...]

The tables are weights, options, pooled, sizes and parts; `--only` keeps the rows whose name holds that text.
The whole board takes one to three hours of processor time. Tuning used the scenario seed 1000.
"""

import argparse
from unittest.mock import Mock, patch

import numpy as np
from choices import TUNED, UNTUNED, LogitFilter
from problems import DATA, PROBLEMS, print_header, print_row
from scipy import stats

import sim

SEED = 7
PUBLISHED = [
    *({"kind": kind, "name": kind} for kind in ("ogd", "ons", "metagrad", "rvm")),
    *(
        {"kind": "corectron", "relative_regularizer": share, "name": f"corectron {share}"}
        for share in (0.01, 0.1, 1, 10)
    ),
]
AVERAGED = {"kind": "corectron", "average": True, "name": "averaged"}
ON_THE_SIMPLEX = {"kind": "ons", "domain": "simplex", "name": "ons on the simplex"}
WITH_A_PRIOR = ("knapsack", "tomography", "Anaheim", "correlated knapsack", "adlittle", "tied assignment")
ROUTES = {"kind": "network", "generator": {"size": 8}, "features": ["length", "time", "toll"]}
LOGIT_LEVELS = {"contextual": 0.03, "menu": 0.1, "knapsack": 0.3, "tomography": 0.3}


def behaving(kind, **keys):
    return {"behaviour": {"kind": kind} | keys}


def agents(problem, rounds):
    return {
        "perturbed 0.1": behaving("perturbed", level=0.1),
        "random 0.02": behaving("random", probability=0.02),
        "runner_up 0.3": behaving("runner_up", probability=0.3),
        "satisficing 0.1": behaving("satisficing", tolerance=0.1),
        "corrupted 200": behaving("corrupted", rounds=200),
        "perturbed 0.5": behaving("perturbed", level=0.5),
        "random 0.2": behaving("random", probability=0.2),
        f"logit {LOGIT_LEVELS[problem]}": behaving("logit", level=LOGIT_LEVELS[problem]),
        "redrawn halfway": {"drift": {"at": rounds / 2}},
        "random walk": {"drift": {"step": 0.003}},
    }


def correlated_knapsack():
    """Pisinger's strongly correlated instances: a product costs its value plus 100."""
    values = np.random.default_rng(SEED).integers(1, 1001, 100)
    products = [
        {"name": f"p{index}", "price": int(value) + 100, "value": float(value / np.linalg.norm(values))}
        for index, value in enumerate(values)
    ]
    budget = {"uniform": [1, int(values.sum()) + 10_000]}
    return {"kind": "shop", "products": products, "price_noise": 10, "coin": 1, "budget": budget}


def tied_assignment(size=5):
    """Workers to jobs. Values of 1, 2 or 3 tie many assignments, and a fifth of the pairs are unavailable."""
    values, ones = np.random.default_rng(SEED).integers(1, 4, size**2), np.ones(size)
    matrix = np.vstack([np.kron(np.eye(size), ones), np.kron(ones, np.eye(size))])
    model = {
        "sense": "maximize",
        "objective": values.tolist(),
        "matrix": matrix.tolist(),
        "rhs": [1] * 2 * size,
    }
    return {"kind": "program", **model, "vary": {"unavailable": 0.2}}


def rows_with_weights():
    for problem, (world, rounds) in PROBLEMS.items():
        yield problem, "optimal", world, rounds, {}
        for label, agent in agents(problem, rounds).items() if problem in LOGIT_LEVELS else ():
            yield problem, label, world, rounds, agent
    yield "routes with features", "logit 0.3", ROUTES, 3000, behaving("logit", level=0.3)
    yield "correlated knapsack", "optimal", correlated_knapsack(), 500, {}
    adlittle = {
        "kind": "program",
        "file": DATA / "models" / "adlittle.mps",
        "vary": {"rhs": 0.05},
        "cap": 1e4,
    }
    yield "adlittle", "optimal", adlittle, 200, {}
    yield "tied assignment", "optimal", tied_assignment(), 500, {}


def run(options, world, rounds, groups, learners):
    """Each learner's shortfall in each replication, and the results."""
    scenario = {"world": world, "rounds": rounds, "agents": groups, "learners": learners, "seed": SEED}
    results = sim.run(
        scenario | {"replications": options.seeds, "monitor": {"cone": "none"}}, jobs=options.jobs
    )
    assert (results.summary.status == "done").all(), results.summary.error.dropna().iloc[0]
    return results.summary.pivot_table(index="replication", columns="learner", values="shortfall"), results


def with_interval(values):
    if values is None:
        return ""
    reach = stats.t.ppf(0.975, len(values) - 1) * values.sem()
    digits = 2 if values.mean() < 10 else 1 if values.mean() < 100 else 0
    return f"{values.mean():,.{digits}f} ± {reach:,.{digits}f}"


def coverage(results, learner="bayes"):
    estimates = results.estimates[results.estimates.learner == learner]
    return f"{estimates.truth.between(estimates.lower, estimates.upper).mean():.0%}"


def weights(options):
    print_header(
        *("Problem", "Agent", "Δ_T", "Best published", "`centroid`", "Averaged `corectron`"),
        *("`bayes`, no prior", "`bayes`", "Gain", "Coverage"),
    )
    for problem, label, world, rounds, agent in rows_with_weights():
        if options.only not in f"{problem} {label}":
            continue
        published = [*PUBLISHED, *[ON_THE_SIMPLEX] * (problem == "correlated knapsack")]
        learners = [*published, AVERAGED, "bayes"]
        if label == "optimal" and problem in WITH_A_PRIOR:
            learners.append({"kind": "bayes", "prior": False, "name": "no prior"})
        # It assumes an optimal agent: under any other it restarts in most rounds, at milliseconds each.
        if label == "optimal" and problem in PROBLEMS.keys() - {"Anaheim"}:
            learners.append("centroid")
        shortfall, results = run(options, world, rounds, [agent], learners)
        best = shortfall[[each["name"] for each in published]].mean().idxmin()
        best = "rvm" if problem == "adversary" else best
        print_row(
            *(problem, label, f"{results.summary.suboptimality.mean():.0f}"),
            f"{with_interval(shortfall[best])} ({best})",
            *(with_interval(shortfall.get(name)) for name in ("centroid", "averaged", "no prior")),
            f"**{with_interval(shortfall['bayes'])}**",
            f"{shortfall[best].mean() / shortfall['bayes'].mean():.1f}×",
            coverage(results),
        )


def on_options(options):
    for title, problems in (("Problem used in tuning", TUNED), ("Problem kept out of it", UNTUNED)):
        print_header(
            title, "Δ_T", "Averaged `corectron`", "Logit filter", "`bayes`", "Over the filter", "Coverage"
        )
        for problem, (world, agent) in problems.items():
            if options.only in problem:
                shortfall, results = run(options, world, 10_000, [agent], [AVERAGED, LogitFilter, "bayes"])
                print_row(
                    *(problem, f"{results.summary.suboptimality.mean():,.0f}"),
                    *(with_interval(shortfall[name]) for name in ("averaged", "LogitFilter")),
                    f"**{with_interval(shortfall['bayes'])}**",
                    f"{shortfall['bayes'].mean() / shortfall['LogitFilter'].mean():.2f}×",
                    coverage(results),
                )


def pooled(options):
    print_header("Agents on a menu", "n", "Rounds", "Apart", "Pooled", "Ratio")
    for label, dim, rounds, group in (
        ("4 unrelated", 20, 500, {"count": 4}),
        ("4 unrelated", 200, 500, {"count": 4}),
        ("30 unrelated", 20, 15, {"count": 30}),
        ("2 unrelated, redrawn halfway", 20, 2000, {"count": 2, "drift": {"at": 1000}}),
        ("4 related, spread 0.2", 20, 500, {"count": 4, "spread": 0.2}),
        ("4 related, spread 0.2", 200, 500, {"count": 4, "spread": 0.2}),
        ("30 related, spread 0.2", 20, 15, {"count": 30, "spread": 0.2}),
    ):
        if options.only in label:
            learners = ["bayes", {"kind": "bayes", "pooled": True, "name": "pooled"}]
            shortfall, _ = run(options, {"kind": "menu", "dim": dim}, rounds, [group], learners)
            apart, together = shortfall["bayes"], shortfall["pooled"]
            ratio = f"{together.mean() / apart.mean():.2f}×"
            print_row(label, dim, f"{rounds:,}", with_interval(apart), with_interval(together), ratio)


def sizes(options):
    """Just below and just above each size at which the learner does something else."""
    print_header("Threshold", "Below", "Above", "Ratio")
    noisy = behaving("perturbed", level=0.3)
    for label, worlds, rounds in (
        ("menus of 33 and 34 options", [{"kind": "menu", "options": size} for size in (33, 34)], 2000),
        (
            "grids of 960 and 1,088 links",
            [{"kind": "network", "generator": {"size": size}} for size in (16, 17)],
            500,
        ),
    ):
        if options.only in label:
            below, above = (run(options, world, rounds, [noisy], ["bayes"])[0]["bayes"] for world in worlds)
            print_row(
                label, with_interval(below), with_interval(above), f"{above.mean() / below.mean():.2f}×"
            )


def parts(options):
    """Each part turned off, on a problem that calls for it. Patches reach no worker, so it is serial."""
    print_header("Without", "Problem", "With it", "Without it")
    menu, serial = PROBLEMS["menu"][0], argparse.Namespace(seeds=options.seeds, jobs=1)
    (large, by_logit), shop = TUNED["travel, fare × 10⁴"], PROBLEMS["knapsack"][0]
    slips, links = behaving("random", probability=0.2), behaving("logit", level=0.3)
    jump, walk, hard = {"drift": {"at": 1500}}, {"drift": {"step": 0.003}}, correlated_knapsack()
    for part, name, off, problem, world, rounds, agent in (
        ("hindsight", "belief.HINDSIGHT", (0, 0), "menu, random 0.2", menu, 3000, slips),
        ("units", "premises.SAME_SIZE", 1e99, "travel, fare × 10⁴", large, 3000, by_logit),
        ("a learned S", "shape.SHAPE_DOUBT", 1e-6, "knapsack, logit 0.3", shop, 1500, links),
        ("challengers", "jumps.TAKEOVER", np.inf, "menu, redrawn halfway", menu, 3000, jump),
        ("process noise", "drift.DRIFT_ALARM", 1e99, "menu, random walk", menu, 10_000, walk),
        ("simulated agents", "rivals.Scout._simulate", Mock(), "routes, logit 0.3", ROUTES, 3000, links),
        ("distrust of large errors", "noise.FLATTERY", (0, 0), "correlated knapsack", hard, 100, {}),
    ):
        if options.only in part:
            usual = run(serial, world, rounds, [agent], ["bayes"])[0]["bayes"]
            with patch(f"sim.learners.bayes.{name}", off):
                without = run(serial, world, rounds, [agent], ["bayes"])[0]["bayes"]
            print_row(part, f"{problem}, {rounds:,} rounds", with_interval(usual), with_interval(without))


TABLES = {"weights": weights, "options": on_options, "pooled": pooled, "sizes": sizes, "parts": parts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--only", default="")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for table in options.tables:
        TABLES[table](options)


if __name__ == "__main__":
    main()
