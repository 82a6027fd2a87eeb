"""The online learners' hit rates on public choice logs.

python benchmarks/logs.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

import sim

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "choice"
SEEDS = range(3)
WITH_PEOPLE = {
    "electricity": {
        "file": DATA / "electricity_long.csv",
        "situation": "chid",
        "alternative": "alt",
        "chosen": "choice",
        "features": "pf,cl,loc,wk,tod,seas",
        "person": "id",
    },
    "Swissmetro": {
        "file": DATA / "swissmetro.dat",
        "chosen": "CHOICE",
        "alternatives": "1=TRAIN,2=SM,3=CAR",
        "features": "TT,CO",
        "available": "AV",
        "constants": True,
        "person": "ID",
        "skip_invalid": True,
    },
    "Cracker": {
        "file": DATA / "Cracker.csv",
        "chosen": "choice",
        "features": "price,disp,feat",
        "constants": True,
        "person": "id",
    },
}
CANADA = {"situation": "case", "alternative": "alt", "chosen": "choice", "features": "cost,ivt,ovt,freq"}
BOTH = ["bayes", "corectron"]


def replay(keys: dict, seed: int) -> sim.Results:
    world = {"kind": "log", **keys}
    return sim.run({"world": world, "learners": BOTH, "seed": seed, "monitor": {"cone": "none"}})


def fit_logit(
    options: np.ndarray, offered: np.ndarray, chosen: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Newton's method on the conditional logit's likelihood, with a ridge that only matters at the start."""
    taken = options[np.arange(len(chosen)), chosen].sum(axis=0)
    for _ in range(50):
        utilities = np.where(offered, options @ weights, -np.inf)
        chances = np.exp(utilities - utilities.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        means = np.einsum("sa,saf->sf", chances, options)
        spread = ((options - means[:, None]) * np.sqrt(chances)[..., None]).reshape(-1, len(weights))
        step = np.linalg.solve(
            spread.T @ spread + 0.1 * np.eye(len(weights)), taken - means.sum(axis=0) - 0.1 * weights
        )
        weights = weights + step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return weights


def refitted_logit(table: pd.DataFrame) -> tuple[float, float]:
    """The hit rate of a logit that is refitted after every 1% more choices, and its last value of time."""
    situation, alternative = (pd.factorize(table[column])[0] for column in ("case", "alt"))
    scales = table[["cost", "ivt", "ovt", "freq"]].std()
    options = np.zeros((situation.max() + 1, 4, 7))
    options[situation, alternative] = np.hstack([table[scales.index] / scales, np.eye(4)[alternative, 1:]])
    offered = np.zeros(options.shape[:2], bool)
    offered[situation, alternative] = True
    chosen = alternative[table["choice"] == 1]
    weights, hits, seen = np.zeros(7), 0.0, 0
    while seen < len(chosen):
        coming = slice(seen, seen := seen + 1 + seen // 100)
        utilities = np.where(offered[coming], options[coming] @ weights, -np.inf)
        best = utilities == utilities.max(axis=1, keepdims=True)
        hits += (best[np.arange(len(best)), chosen[coming]] / best.sum(axis=1)).sum()
        weights = fit_logit(options[:seen], offered[:seen], chosen[:seen], weights)
    return hits / len(chosen), 60 * (weights[1] / scales["ivt"]) / (weights[0] / scales["cost"])


def hits() -> None:
    print(f"| Log, in file order, with its person column | {' | '.join(BOTH)} |\n|---{'|---' * len(BOTH)}|")
    for name, keys in WITH_PEOPLE.items():
        rates = np.mean([replay(keys, seed).summary["hit_rate"] for seed in SEEDS], axis=0)
        print(f"| {name} | {' | '.join(f'{rate:.3f}' for rate in rates)} |", flush=True)

    print("\n| ModeCanada, shuffled | hit rate | value of in-vehicle time, $ an hour |\n|---|---|---|")
    table, found = pd.read_csv(DATA / "ModeCanada.csv.gz"), {}
    for seed in SEEDS:
        cases = np.random.default_rng(seed).permutation(table["case"].unique())
        shuffled = table.set_index("case").loc[cases].reset_index()
        results = replay({"table": shuffled, "constants": True, "shuffle": True, **CANADA}, seed)
        weights = results.estimates.set_index(["learner", "coordinate"])["estimate"]
        for learner, rate in zip(BOTH, results.summary["hit_rate"], strict=True):
            found.setdefault(learner, []).append(
                (rate, 60 * weights[learner, "ivt"] / weights[learner, "cost"])
            )
        found.setdefault("pooled logit, refitted", []).append(refitted_logit(shuffled))
    for learner, figures in found.items():
        rates, values = np.transpose(figures)
        span = f"{values.min():.1f} to {values.max():.1f}"
        print(f"| {learner} | {rates.mean():.3f} | {values.mean():.1f} ({span}) |")


if __name__ == "__main__":
    hits() if DATA.is_dir() else print(f"No hit rates: the public logs are not in {DATA}")
