"""Tries to break each learner's proven bound, over seeded mixes of world, size, scale and behaviour.

python benchmarks/bounds.py [MIXES]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import sim
from sim.learners.base import LEARNERS
from sim.sets.menus import Menus
from sim.worlds.base import Visit

BEHAVIOURS = [
    {"kind": "perturbed", "level": 0.05},
    {"kind": "perturbed", "level": 1},
    {"kind": "random", "probability": 0.05},
    {"kind": "random", "probability": 1},
    {"kind": "runner_up", "probability": 0.3},
    {"kind": "satisficing", "tolerance": 0.5},
    {"kind": "corrupted", "rounds": 50, "start": 20},
]


class ScaledMenus(sim.World):
    """Three corners of a lopsided box of any size, over any domain."""

    class Params(sim.World.Params):
        dim: int
        scale: float
        domain: str

    stateless = True

    def start(self) -> None:
        self.dim, self.sides = self.params.dim, self.params.scale * np.geomspace(1, 0.01, self.params.dim)
        self.diameter = float(np.linalg.norm(self.sides))
        self.domain = {"ball": sim.Ball(radius=3), "box": sim.Box(), "simplex": sim.Simplex()}[
            self.params.domain
        ]

    def action_sets(self, visit: Visit) -> Menus:
        corners = visit.streams["corners"].random((3 * visit.count, self.dim)).round() * self.sides
        return Menus(corners, 3 * np.arange(visit.count + 1))


def mix(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)

    def pick(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    dim = pick(1, 2, 3, 5, 10, 30)
    scaled = {"kind": f"{__file__}:ScaledMenus", "dim": dim, "scale": 10 ** rng.uniform(-6, 6)}
    world = pick(
        {"kind": "segments", "dim": dim},
        {"kind": "menu", "dim": dim, "options": pick(2, 10)},
        {"kind": "top_k", "items": 6, "choose": pick(1, 3), "context": pick(0, 1, 4)},
        {"kind": "shop", "products": dim + 2, "sold_out": 0.3},
        {"kind": "lower_bound", "dim": dim},
        {"kind": "adversary", "dim": dim, "blend": pick(0, 0.5, 1)},
        {"kind": "adversary", "dim": dim, "blend": 0.9},
        scaled | {"domain": "ball"},
        scaled | {"domain": pick("box", "simplex")},
    )
    agent = {"behaviour": pick("optimal", pick(*BEHAVIOURS))}
    if "dim" in world and pick(True, False):  # Positive, so that it fits the simplex too.
        agent["objective"] = (10 ** rng.uniform(-6, 6) * rng.random(dim) ** 3).tolist()
    bounded = [
        {"kind": kind, "anytime": pick(False, False, True)}
        for kind, method in LEARNERS.built_in.items()
        if method.bound_on and not method.bound_is_on_the_mean
    ]
    rounds = pick(3, 30, 300) * (1 if world["kind"] == "adversary" else pick(1, 10))
    learners = [*bounded, {"kind": "ons", "preset": "paper", "name": "ons (paper)"}]
    study = {"seed": seed, "rounds": rounds, "world": world, "agents": [agent], "learners": learners}
    return study | {"monitor": {"cone": "none", "points": 16}}


def outcomes(seeds: range) -> pd.DataFrame:
    """A row for each mix and learner. `used` is the largest share of the bound along its curve."""
    tables = []
    for seed in seeds:
        results = sim.run(mix(seed))
        curves, kinds = results.curves, results.summary.learner.str.split().str[0]
        limited = {
            name: LEARNERS[kind].bound_on for name, kind in zip(results.summary.learner, kinds, strict=True)
        }
        amount = curves.regret.where(curves.learner.map(limited) == "regret", curves.surrogate_regret)
        used = (amount / curves.bound).groupby(curves.learner).max().rename("used")
        tables.append(
            results.summary[["learner", "status", "error"]].join(used, on="learner").assign(seed=seed)
        )
    return pd.concat(tables)


if __name__ == "__main__":
    table = outcomes(range(int(sys.argv[1]) if sys.argv[1:] else 1000))
    print(
        "| Learner | Mixes with a bound | Failed runs | Largest share of the bound used |\n|---|--:|--:|--:|"
    )
    for name, rows in table.groupby("learner"):
        print(f"| {name} | {rows.used.count():,} | {(rows.status != 'done').sum()} | {rows.used.max():.2f} |")
    for row in table[table.status != "done"].itertuples():
        print(f"mix {row.seed}, {row.learner}: {row.error}")
    sys.exit(int((table.status != "done").any()))
