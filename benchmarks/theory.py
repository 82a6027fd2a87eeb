"""Runs the theory scenarios, prints the tables of docs/theory.md, and draws its figures in docs/images.

python benchmarks/theory.py [NAME ...]
"""

import sys
from io import BytesIO
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from PIL import Image

import sim
from sim.analysis.figures import style
from sim.analysis.results import Results

IMAGES = Path(__file__).parents[1] / "docs" / "images"
DASHED = {"linestyle": "--", "linewidth": 1}


def show(table: pd.DataFrame) -> None:
    table = table.reset_index()
    print("| " + " | ".join(map(str, table.columns)) + " |\n|" + "--:|" * table.shape[1])
    for row in table.itertuples(index=False):
        print(
            "| "
            + " | ".join(
                f"{x:,.{2 if abs(x) < 100 else 0}f}" if isinstance(x, float) else str(x) for x in row
            )
            + " |"
        )
    print()


def draw(
    axes: Axes, results: Results, rows: pd.DataFrame, x: str, y: str, bounds: bool = False
) -> pd.DataFrame:
    """Each learner's mean of y against x, with a band of two standard errors. Returns the means."""
    for name, look in style.looks_of(results).items():
        own = rows[rows.learner == name].groupby(x)
        mean, look = own[y].mean(), look if len(own) < 20 else {"color": look["color"]}
        style.band(axes, mean.index, {y: mean, f"{y}_ci": 2 * own[y].sem()}, y, **look)
        if bounds:
            axes.plot(own.bound.mean(), color=look["color"], **DASHED)
    axes.set(xlabel={"world.dim": "dimension n"}.get(x, x), ylabel=y.replace("_", " "))
    return rows.pivot_table(y, x, "learner", sort=False, observed=True)


def decades(table: pd.DataFrame) -> pd.DataFrame:
    """The recorded rounds that are nearest to the powers of ten."""
    table = table.sort_index()
    powers = 10 ** np.arange(2, int(np.log10(table.index.max())) + 1)
    return table.iloc[table.index.get_indexer(powers, method="nearest")]


def log_t(results: Results, left: Axes, right: Axes) -> None:
    show(draw(left, results, results.summary, "rounds", "regret"))
    show(draw(right, results, results.summary, "rounds", "surrogate_regret", bounds=True))
    show(results.summary.pivot_table("bound", "rounds", "learner"))
    left.set(xscale="log")
    right.set(xscale="log", yscale="log", title="dashed: the proven bound")


def adversary(results: Results, left: Axes, right: Axes) -> None:
    show(decades(draw(left, results, results.curves, "round", "regret")))
    draw(right, results, results.curves, "round", "regret", bounds=True)
    show(results.summary.groupby("learner")[["bound", "mistakes"]].mean().astype(float))
    left.set(xscale="log")
    right.set(xscale="log", yscale="log", title="dashed: the proven bound")


def dimension(results: Results, left: Axes, right: Axes) -> None:
    rows = results.summary.assign(
        microseconds_per_round=1e6 * results.summary.seconds / results.summary.rounds
    )
    rows = rows.astype({"microseconds_per_round": float})
    regret = draw(left, results, rows, "world.dim", "regret")
    show(regret)
    show(np.log2(regret / regret.shift()).tail(2).rename_axis("growth exponent up to n"))
    warm = rows[rows.replication > 0]  # The first run loads the kernels.
    show(draw(right, results, warm, "world.dim", "microseconds_per_round"))
    for axes in (left, right):
        axes.set(xscale="log", yscale="log")
        axes.set_xticks(regret.index, map(str, regret.index))
        axes.set_xticks([], minor=True)


def suboptimal(results: Results, left: Axes, right: Axes) -> None:
    rows, level = results.summary, results.swept[0]
    rows = rows.assign(suboptimality=rows.groupby(level).suboptimality.transform("mean"))
    table = draw(left, results, rows, "suboptimality", "surrogate_regret")
    size = results.study["scenario"]["world"]["dim"] * np.log(rows.rounds.max())
    table["n ln T + √(nΔ ln T)"] = size + np.sqrt(size * table.index)
    table["bound"] = rows[rows.learner == "metagrad"].groupby("suboptimality").bound.mean()
    show(table)
    show(draw(right, results, rows, "suboptimality", "shortfall"))
    left.plot(table.iloc[:, -2], color=style.GREY, linestyle=":")
    left.plot(table.bound, color=style.looks_of(results)["metagrad"]["color"], **DASHED)
    left.set(yscale="log", title="dashed: the proven bound; dotted: n ln T + √(nΔ ln T)")
    for axes in (left, right):
        axes.set_xscale("symlog", linthresh=10)
        axes.set_xlim(left=-1)
    right.set(yscale="log")


def lower_bound(results: Results, left: Axes, right: Axes) -> None:
    rows = results.summary
    table = draw(left, results, rows, "world.dim", "regret")
    show(table.T)
    left.plot(table.index, table.index / 2, color="black", **DASHED)
    left.set(title="dashed: n/2")
    draw(
        right,
        results,
        rows.assign(regret_over_n=rows.regret / rows["world.dim"]),
        "world.dim",
        "regret_over_n",
    )
    right.set(ylim=(0, 1))


def circle(results: Results, left: Axes, right: Axes) -> None:
    show(decades(draw(left, results, results.curves, "round", "regret")))
    own = results.summary[results.summary.learner == "circle"]
    show(own.regret.agg(["mean", "sem", "max"]).to_frame())
    left.axhline(own.bound.mean(), color=style.looks_of(results)["circle"]["color"], **DASHED)
    left.set(xscale="log", title="dashed: 2πK")
    right.plot(results.curves.groupby("round").log10_cone_volume.mean(), color=style.GREY)
    right.set(xscale="log", xlabel="round", ylabel="log₁₀ of the arc's share")


if __name__ == "__main__":
    for study in (log_t, adversary, dimension, suboptimal, lower_bound, circle):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            began, results = perf_counter(), sim.run(f"theory/{study.__name__}")
            print(f"## {study.__name__} ({perf_counter() - began:.0f} s)\n")
            assert (results.summary.status == "done").all()
            with style.styled():
                figure, axes = style.panels(2, size=(4.5, 2.9))
                study(results, *axes)
                style.add_legend(figure, style.looks_of(results))
            picture = Image.open(BytesIO(figure.rendered("png", dpi=100))).convert("RGB")
            picture.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"theory_{study.__name__}.png")
