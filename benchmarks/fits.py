"""`sim.fit` on public logs and at scale, beside xlogit (pip install xlogit).

python benchmarks/fits.py [agreement] [panels] [taxis] [scale] [speed]

`speed` alone takes every timing. Each is the least of a few, warm, from a DataFrame to the weights.
"""

import sys
import tracemalloc
from pathlib import Path
from time import perf_counter

import networkx as nx
import numpy as np
import pandas as pd
import xlogit
from scipy.special import softmax

import sim

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LONG = {"situation": "situation", "alternative": "alt", "chosen": "chosen"}


def lengthened(wide, names, columns, taken, person):
    """`columns` has a pattern for each feature, with {} for the alternative."""
    parts = [
        pd.DataFrame({feature: wide[pattern.format(name)] for feature, pattern in columns.items()}).assign(
            situation=np.arange(len(wide)), alt=name, chosen=taken == name, person=wide[person]
        )
        for name in names
    ]
    return pd.concat(parts).sort_values(["situation", "alt"], ignore_index=True)


def swissmetro():
    wide = pd.read_csv(DATA / "choice" / "swissmetro.dat", sep="\t").query("CHOICE > 0")
    names, columns = ["TRAIN", "SM", "CAR"], {"time": "{}_TT", "cost": "{}_CO", "available": "{}_AV"}
    return lengthened(wide, names, columns, np.array(names)[wide["CHOICE"] - 1], "ID"), ["time", "cost"], True


def canada():
    table = pd.read_csv(DATA / "choice" / "ModeCanada.csv.gz").rename(
        columns={"case": "situation", "choice": "chosen"}
    )
    table = table.assign(available=1).set_index(["situation", "alt"])
    full = table.reindex(
        pd.MultiIndex.from_product(table.index.levels), fill_value=0
    )  # xlogit needs every row.
    return full.reset_index(), ["cost", "ivt", "ovt", "freq"], True


def cracker():
    wide, features = pd.read_csv(DATA / "choice" / "Cracker.csv"), ["price", "disp", "feat"]
    columns = {feature: f"{feature}.{{}}" for feature in features}
    return lengthened(wide, sorted(wide["choice"].unique()), columns, wide["choice"], "id"), features, True


def electricity():
    names = {"chid": "situation", "choice": "chosen", "id": "person"}
    return (
        pd.read_csv(DATA / "choice" / "electricity_long.csv").rename(columns=names),
        ["pf", "cl", "loc", "wk", "tod", "seas"],
        False,
    )


def columns_for_xlogit(table, features, constants):
    """With constants against the first alternative."""
    dummies = pd.get_dummies(table["alt"], drop_first=True, dtype=float) if constants else None
    return pd.concat([table[features], dummies], axis=1)


def their_fit(table, features, constants, mixed=False):
    columns = columns_for_xlogit(table, features, constants)
    given = {"X": columns, "y": table["chosen"], "varnames": list(columns), "alts": table["alt"]}
    given |= {"ids": table["situation"], "avail": table.get("available"), "verbose": 0}
    model = xlogit.MixedLogit() if mixed else xlogit.MultinomialLogit()
    model.fit(
        **given,
        **{"panels": table["person"], "randvars": dict.fromkeys(columns, "n"), "n_draws": 600}
        if mixed
        else {},
    )
    return model


def our_fit(table, features, constants, **keys):
    keys |= {"constants": True, "reference": min(table["alt"])} if constants else {}
    fit = sim.fit(table, **LONG, features=features, **keys)
    return fit, fit.weights


def agreement():
    print("\n| Log | Greatest relative difference from xlogit's coefficients |\n|---|---|")
    for name, log in (("Swissmetro", swissmetro()), ("ModeCanada", canada()), ("Cracker", cracker())):
        ours = our_fit(*log, errors="logit")[1]["coefficient"].rename(lambda name: name.partition(" (")[0])
        theirs = their_fit(*log)
        print(f"| {name} | {np.abs(ours[theirs.coeff_names] / theirs.coeff_ - 1).max():.1e} |")


def split(table):
    """All but the last quarter of each person's choices, and those."""
    turn = table.groupby("person")["situation"].rank(method="dense")
    count = turn.groupby(table["person"]).transform("max")
    return table[turn <= count - count // 4], table[turn > count - count // 4]


def their_scores(model, train, test, features, constants):
    """Each person's weights are drawn from xlogit's population, and weighed by their earlier choices."""
    size, dim = train["alt"].nunique(), len(model.coeff_) // 2
    draws = model.coeff_[:dim] + np.abs(model.coeff_[dim:]) * np.random.default_rng(0).normal(
        size=(20_000, dim)
    )

    def chances(table):
        return softmax(
            (columns_for_xlogit(table, features, constants).to_numpy() @ draws.T).reshape(
                -1, size, len(draws)
            ),
            axis=1,
        )

    predicted, earlier = [], train.groupby("person")
    for person, later in test.groupby("person", sort=False):
        past = earlier.get_group(person)
        shares = softmax(np.log(chances(past)[past["chosen"].to_numpy(bool).reshape(-1, size)]).sum(axis=0))
        predicted.append(chances(later) @ shares)
    predicted, taken = np.vstack(predicted), test["chosen"].to_numpy(bool).reshape(-1, size)
    return -np.log(predicted[taken]).mean(), (predicted.argmax(axis=1) == taken.argmax(axis=1)).mean()


def panels():
    print(
        "\n| Held-out log loss / hit rate | `sim.fit` | Its logit | xlogit's mixed logit |\n|---|---|---|---|"
    )
    for name, (table, *model) in (("electricity", electricity()), ("Cracker", cracker())):
        train, test = split(table)
        ours = [
            our_fit(train, *model, person="person", errors=errors)[0].score(test)
            for errors in ("auto", "logit")
        ]
        scores = [(each["log_loss"], each["hit_rate"]) for each in ours]
        scores.append(their_scores(their_fit(train, *model, mixed=True), train, test, *model))
        print(f"| {name} | {' | '.join(f'{loss:.3f} / {hits:.3f}' for loss, hits in scores)} |", flush=True)


def edit_distance(first, second):
    row = np.arange(len(second) + 1)
    for link in first:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (second != link)))
        row = np.minimum.accumulate(row - np.arange(len(row))) + np.arange(len(row))
    return row[-1]


def fit_taxis(trips):
    folder = DATA / "shanghai"
    keys = {"network": folder / "edge.txt", "nodes": folder / "node.txt", "route": "path", "links": "n_id"}
    return sim.fit(folder / f"train_CV0_size{trips}.csv", **keys)


def judged(test, best):
    """The mean distance, and the share of trips predicted whole.

    A distance is to the nearest test route with the same ends, over its length, and at most 1.
    """
    distances, routes = [], [np.array(path.split("_"), int) for path in test["path"]]
    for alike in test.groupby(["ori", "des"]).indices.values():
        nearest = min(edit_distance(best[alike[0]], routes[row]) / len(routes[row]) for row in alike)
        distances += [min(nearest, 1)] * len(alike)
    return f"{np.mean(distances):.4f} | {np.mean(list(map(np.array_equal, best, routes, strict=True))):.3f}"


def taxis():
    test = pd.read_csv(DATA / "shanghai" / "test_CV0.csv")
    links = pd.read_csv(DATA / "shanghai" / "edge.txt")
    turns = links.merge(links, left_on="v", right_on="u")
    graph = nx.from_pandas_edgelist(turns, "n_id_x", "n_id_y", "length_y", nx.DiGraph)
    shortest = dict(nx.all_pairs_dijkstra_path(graph, weight="length_y"))
    print("\n| Route | Edit distance | Exact |\n|---|---|---|")
    print(f"| the shortest | {judged(test, [shortest[a][b] for a, b in test[['ori', 'des']].to_numpy()])} |")
    for trips in (100, 1000, 10_000):
        best = fit_taxis(trips).recommend(test[["ori", "des"]], origin="ori", destination="des")
        print(f"| after {trips:,} trips | {judged(test, best.tolist())} |", flush=True)


def made_up_log(rows, spread=0.0):
    """Logit choices among four alternatives with six features, twenty to a person."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 6))
    tastes = np.linspace(-1, 1, 6) + spread * rng.normal(size=(rows // 80, 6))
    utilities = ((features * tastes.repeat(80, axis=0)).sum(axis=1) + rng.gumbel(size=rows)).reshape(-1, 4)
    table = pd.DataFrame(features, columns=list("abcdef"))
    table = table.assign(situation=table.index // 4, alt=table.index % 4, person=table.index // 80)
    return (
        table.assign(chosen=(utilities == utilities.max(axis=1, keepdims=True)).ravel().astype(int)),
        list("abcdef"),
        False,
    )


def large_city(trips=2000, across=43):
    """A grid with ten times Shanghai's links, and the shortest routes by lengths that vary by day."""
    rng, graph, routes = np.random.default_rng(0), nx.grid_2d_graph(across, across).to_directed(), []
    nx.set_node_attributes(graph, {node: {"x": node[0], "y": node[1]} for node in graph})
    graph = nx.convert_node_labels_to_integers(graph)
    lengths = rng.uniform(0.5, 1.5, len(graph.edges))
    for factors in (*rng.lognormal(0, 0.3, (trips // 20, len(lengths))), 1):
        nx.set_edge_attributes(graph, dict(zip(graph.edges, lengths * factors, strict=True)), "length")
        origin, *ends = rng.choice(len(graph), 21, replace=False).tolist()
        routes += map(nx.single_source_dijkstra_path(graph, origin, weight="length").get, ends)
    return pd.DataFrame({"route": routes[:trips]}), graph


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return min(times)


def speed():
    print("\n| Fit | Seconds | xlogit's | Ratio |\n|---|---|---|---|")

    def row(name, log, theirs, **keys):
        ours = seconds(lambda: our_fit(*log, **keys))
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)

    for name, (table, *model) in (("electricity", electricity()), ("Cracker", cracker())):
        log = split(table)[0], *model
        row(
            f"{name}, beside a mixed logit",
            log,
            seconds(lambda log=log: their_fit(*log, mixed=True), 2),
            person="person",
        )
    log = made_up_log(10**6)
    theirs = seconds(lambda: their_fit(*log))
    row("10⁶ rows, `--errors logit`", log, theirs, errors="logit")
    row("10⁶ rows, by default", log, theirs)
    row("10⁶ rows, with `--person`", log, theirs, person="person")
    row(
        "10⁶ rows of people who differ, beside a plain logit",
        made_up_log(10**6, 0.5),
        theirs,
        person="person",
    )
    print(f"| Shanghai, 10,000 trips, from its files | {seconds(lambda: fit_taxis(10_000), 2):.2f} | | |")


def scale():
    table, graph = large_city()
    tracemalloc.start()
    sim.fit(table, network=graph, route="route")
    links, peak = len(graph.edges), tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"\n{links:,} links take {peak:.0f} MB at most. A dense matrix would take {8e-6 * links**2:.0f}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, panels, taxis, scale, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
