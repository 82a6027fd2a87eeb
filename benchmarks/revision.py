"""This checkout's speed beside that of another revision, with the default learner.

    python benchmarks/revision.py REVISION [bayes] [published] [cold]

Each side is a process of its own, and they take turns. Each time is the best of three.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from problems import DATA, PROBLEMS, print_header, print_row

HERE = Path(__file__).resolve().parents[1]
ADLITTLE = {"kind": "program", "file": DATA / "models" / "adlittle.mps", "vary": {"rhs": 0.05}, "cap": 1e4}
WORLDS = PROBLEMS | {"grid": ({"kind": "network"}, 10_000), "adlittle": (ADLITTLE, 100)}
# Reads a scenario, or a number of direct calls on menus, and answers with the seconds.
SERVER = """
import json, sys, time
import numpy as np, sim

def direct(calls):
    rng = np.random.default_rng(11)
    options = rng.normal(size=(calls, 10, 20))
    chosen = options[np.arange(calls), (options @ rng.normal(size=20)).argmax(axis=1)]
    pairs = list(zip(map(sim.Menu, options), chosen))
    learner, began = sim.learner("bayes", 20), time.perf_counter()
    for pair in pairs:
        learner.observe(*pair)
    return time.perf_counter() - began

for job in map(json.loads, sys.stdin):
    began = time.perf_counter()
    if isinstance(job, dict):
        assert (sim.run(job).summary.status == "done").all()
    print(time.perf_counter() - began if isinstance(job, dict) else direct(job), flush=True)
"""


def environment(folder, **more):
    return os.environ | {"PYTHONPATH": str(folder), "OPENBLAS_NUM_THREADS": "1"} | more


def scenario(name, learners, rounds=None, **agent):
    world, usual = WORLDS[name]
    keys = {"world": world, "rounds": rounds or usual, "learners": learners, "agents": [agent]}
    return keys | {"seed": 11, "monitor": {"cone": "none"}}


def jobs(parts):
    if "bayes" in parts:
        for name in ("segments", "menu", "contextual", "knapsack", "grid", "tomography", "adlittle"):
            yield f"`bayes`, {name}", scenario(name, ["bayes"])
        yield "`bayes`, Anaheim", scenario("Anaheim", ["bayes"], 2000)
        yield "`bayes`, menu, perturbed 0.1", scenario("menu", ["bayes"], behaviour="perturbed")
        yield "`bayes`, knapsack, perturbed 0.1", scenario("knapsack", ["bayes"], 3000, behaviour="perturbed")
        yield "`bayes`, `observe` on menus", 10_000
    if "published" in parts:
        yield "ogd + ons + corectron, segments", scenario("segments", ["ogd", "ons", "corectron"], 100_000)
        for name, kind in (
            ("contextual", "corectron"),
            ("knapsack", "corectron"),
            ("tomography", "ogd"),
            ("Anaheim", "ogd"),
        ):
            yield f"{kind}, {name}", scenario(name, [kind])


def seconds(server, job):
    server.stdin.write(json.dumps(job, default=str) + "\n")
    server.stdin.flush()
    return float(server.stdout.readline())


def warm(folders, parts):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [
        subprocess.Popen([sys.executable, "-c", SERVER], cwd=at, env=environment(at), **pipes)
        for at in folders
    ]
    print_header("Job", "Then, µs a round", "Now", "Ratio")
    for label, job in jobs(parts):
        times = [[seconds(server, job) for server in servers] for _ in range(3)]
        rounds = job["rounds"] if isinstance(job, dict) else job
        then, now = (1e6 * min(side) / rounds for side in zip(*times, strict=True))
        print_row(label, f"{then:,.2f}", f"{now:,.2f}", f"{then / now:.2f}×")
    for server in servers:
        server.communicate()


def first_run(folder):
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, str(folder / "run_sim.py"), "shop"]
        began = perf_counter()
        subprocess.run(
            command,
            cwd=scratch,
            env=environment(folder, NUMBA_CACHE_DIR=scratch),
            capture_output=True,
            check=True,
        )
        return perf_counter() - began


def main(revision, *parts):
    with tempfile.TemporaryDirectory() as other:
        archive = subprocess.run(
            ["git", "archive", revision], cwd=HERE, capture_output=True, check=True
        ).stdout
        subprocess.run(["tar", "-x", "-C", other], input=archive, check=True)
        folders, parts = (Path(other), HERE), parts or ("bayes", "published", "cold")
        warm(folders, parts)
        if "cold" in parts:
            then, now = map(min, *([first_run(folder) for folder in folders] for _ in range(3)), strict=True)
            print_row(
                "the first `oilo run shop`, in seconds", f"{then:.1f}", f"{now:.1f}", f"{then / now:.2f}×"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
