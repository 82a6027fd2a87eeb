"""Each job beyond a plain run, small and large, from Python and from the command line.

python benchmarks/features.py [--profile] [JOB ...]

Nothing was tuned on these sizes. Times are of the processor, once the kernels are loaded.
"""

import argparse
import cProfile
import json
import os
import pstats
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from problems import print_header, print_row, roads
from threadpoolctl import threadpool_limits

import sim

SEED = 29
KEYS = {"situation": "trip", "alternative": "mode", "chosen": "taken", "features": "minutes,fare,changes"}


def write_log(trips):
    rng, rows = np.random.default_rng(SEED), np.arange(5 * trips)
    log = pd.DataFrame(
        {"trip": rows // 5, "mode": np.array(["bus", "car", "rail", "tram", "walk"])[rows % 5]}
    )
    log[["minutes", "fare", "changes"]] = rng.uniform(1, [70, 11, 4], (len(rows), 3)).round(1)
    utility = rng.gumbel(size=len(rows)) - 0.07 * log.minutes - 0.3 * log.fare - 0.5 * log.changes
    log.assign(taken=utility == utility.groupby(log.trip).transform("max")).to_csv("log.csv", index=False)


def fit(trips):
    write_log(trips)
    options = [f"--{key}={value}" for key, value in KEYS.items()]
    return lambda: sim.fit("log.csv", **KEYS), ["fit", "log.csv", *options]


def predict(trips):
    write_log(trips)
    sim.fit("log.csv", **KEYS).save("model")
    change = "fare[rail] * 1.3"
    return lambda: sim.load_fit("model").shares(change=change), ["predict", "model", "--change", change]


def study(**keys):
    Path("study.yaml").write_text(json.dumps(keys | {"seed": SEED}, default=str))
    return lambda: sim.run("study.yaml").summary, ["run", "study.yaml"]


def operated(world, operator, **keys):
    return study(world=world, learners=["bayes"], operator=operator, **keys)


def pricing(products):
    rng = np.random.default_rng(SEED)
    prices = rng.uniform(1, 6, products).round(2)
    shelf = [{"name": f"p{at}", "price": price, "cost": price / 2} for at, price in enumerate(prices)]
    world = {"kind": "shop", "money": True, "products": shelf, "budget": 1.5 * products}
    return operated(world, {"kind": "pricing", "every": 20}, rounds=300)


def tolling(name):
    drivers = {"objective": {"time": 0.4, "toll": 1}, "arrivals": {"rate": 15}}
    return operated(roads(name) | {"congestion": "bpr"}, "tolling", agents=[drivers], until=40)


def probing(dim):
    return operated({"kind": "menu", "dim": dim, "options": 5}, "probing", rounds=300)


def contexts(size):
    return study(world={"kind": "lattice", "size": size, "context": 3}, rounds=300)


def tuning(dim):
    learners = [{"kind": kind, "tune": True} for kind in ("ogd", "corectron")]
    return study(world={"kind": "menu", "dim": dim}, learners=learners, rounds=1500, replications=3)


def report(points):
    sweep = {"agents.0.behaviour.level": np.linspace(0, 0.4, points).round(3).tolist()}
    study(world="menu", agents=[{"behaviour": "perturbed"}], sweep=sweep, rounds=200, replications=3)
    sim.run("study.yaml", out="done")
    return lambda: sim.report("done"), ["report", "done"]


JOBS = {
    fit: ("trips", 700, 60_000),
    predict: ("trips", 700, 60_000),
    pricing: ("products", 6, 45),
    tolling: ("network", "SiouxFalls", "Anaheim"),
    probing: ("features", 7, 90),
    contexts: ("nodes a side", 3, 9),
    tuning: ("features", 6, 70),
    report: ("sweep points", 2, 24),
}


def in_python(call, profile):
    call()
    if profile:
        with cProfile.Profile() as profiler:
            call()
        pstats.Stats(profiler).sort_stats("cumtime").print_stats("sim/", 25)
    began = process_time()
    call()
    return process_time() - began


def on_the_command_line(arguments):
    command, before = [sys.executable, "-c", "from sim.ui.cli import main; main()", *arguments], os.times()
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[job.__name__ for job in JOBS])
    parser.add_argument("--profile", action="store_true", help="also profile the large size")
    options = parser.parse_args()
    print_header("Job", "Small, large", "Python, seconds", "Command line, seconds")
    for job, (unit, *sizes) in JOBS.items():
        if job.__name__ in options.jobs:
            times = []
            for size in sizes:
                with tempfile.TemporaryDirectory() as folder, chdir(folder):
                    call, arguments = job(size)
                    profile = options.profile and size == sizes[-1]
                    times.append((in_python(call, profile), on_the_command_line(arguments)))
            cells = (f"{small:.2f}, {large:.2f}" for small, large in zip(*times, strict=True))
            print_row(job.__name__, f"{sizes[0]}, {sizes[1]} ({unit})", *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
