"""Every world with every learner that fits it, small and large, through each interface.

python benchmarks/grid.py [WORLD ...]

Nothing was tuned on these sizes and files. The whole grid takes about ten minutes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from problems import DATA, print_header, print_row, roads
from threadpoolctl import threadpool_limits

import sim
from sim.engine.engine import Engine
from sim.learners.base import LEARNERS
from sim.learners.create import build
from sim.scenario.load import check, open_document

ROUNDS = 300
MARMOUSI = {"velocity": DATA / "velocity" / "marmhard.dat", "shape": [122, 384]}
TRAVEL = {
    "situation": "individual",
    "alternative": "mode",
    "chosen": "choice",
    "features": "wait,vcost,travel",
}
CRACKER = {"chosen": "choice", "features": "price,disp,feat", "constants": True, "person": "id"}
WORLDS = {
    "segments": [{"dim": 2}, {"dim": 150}],
    "menu": [{"dim": 7, "options": 4}, {"dim": 120, "options": 60}],
    "top_k": [{"items": 5, "choose": 2, "context": 3}, {"items": 24, "choose": 6, "context": 6}],
    "shop": [{"products": 9}, {"products": 160, "budget": {"uniform": [80, 250]}, "price_noise": 1}],
    "tomography": [{"cells": [3, 4]}, {"cells": [7, 21], **MARMOUSI}],
    "network": [roads("SiouxFalls"), roads("friedrichshain-center")],
    "program": [
        {"file": DATA / "models" / "exmip1.lp", "vary": {"rhs": 0.1}, "cap": 100},
        {"file": DATA / "models" / "adlittle.mps", "vary": {"rhs": 0.05}, "cap": 10_000},
    ],
    "lower_bound": [{"dim": 6}, {"dim": 250}],
    "adversary": [{"dim": 3}, {"dim": 90}],
    "log": [
        {"file": DATA / "choice" / "TravelMode.csv", **TRAVEL},
        {"file": DATA / "choice" / "Cracker.csv", **CRACKER},
    ],
}


def seconds(job):
    began = perf_counter()
    job()
    return perf_counter() - began


def command_line(scenario):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cell.yaml").write_text(json.dumps(scenario, default=str))
        command = [sys.executable, Path(__file__).resolve().parents[1] / "run_sim.py", "cell.yaml"]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def cell(scenario):
    """The dimension; µs a round through `sim.run` and through `observe`; and the command's seconds."""
    simulation, seen = Engine(check(open_document(scenario))), []
    record = simulation.run(lambda _, __, block: seen.extend(zip(block.sets, block.chosen, strict=True)))
    assert record.summary[0]["status"] == "done", record.summary[0]["error"]
    plan = simulation.plan.learners[0]
    learner = build(plan.method, plan.setting, plan.params, average=False)
    assert len(sim.run(scenario | {"rounds": 1}).summary) == 1  # It also loads pandas before any timing.
    learner.observe(*seen[0])
    run = seconds(lambda: sim.run(scenario).summary)
    observe = seconds(lambda: [learner.observe(*each) for each in seen[1:]])
    return plan.setting.dim, 1e6 * run / len(seen), 1e6 * observe / (len(seen) - 1), command_line(scenario)


def main():
    kinds, rows = list(LEARNERS.built_in), {}
    for world in sys.argv[1:] or WORLDS:
        for keys in WORLDS[world]:
            scenario = {
                "world": {"kind": world, **keys},
                "rounds": ROUNDS,
                "seed": 23,
                "monitor": {"cone": "none"},
            }
            cells = {}
            for kind in kinds:
                try:
                    dim, *cells[kind] = cell(scenario | {"learners": [kind]})
                except sim.InputError as refusal:
                    print(refusal, file=sys.stderr)
            rows[f"{world}, n = {dim}"] = cells
    for index, (title, digits) in enumerate(
        (("`sim.run`, µs a round", 0), ("`observe`, µs a call", 0), ("Command line, seconds", 1))
    ):
        print_header(title, *kinds)
        for name, cells in rows.items():
            print_row(name, *(f"{cells[kind][index]:,.{digits}f}" if kind in cells else "" for kind in kinds))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
