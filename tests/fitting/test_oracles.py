import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sim
from benchmarks.choosers import Cheapest, binary_programs

PROGRAM = {
    "sense": "minimize",
    "matrix": [[1, 2, 1], [3, 1, 2]],
    "relations": ">=",
    "rhs": [4, 5],
    "upper": 9,
}


@pytest.mark.parametrize(("noise", "errors"), [(0, "none"), (0.3, "weights")])
def test_pairs_from_an_oracle_with_nothing_but_argmax(noise, errors, tmp_path):
    rng = np.random.default_rng(0)
    truth, sets = rng.uniform(-1, 1, 8), list(map(Cheapest, binary_programs(rng, 100)))
    pairs = [(each, each.argmax(truth + noise * rng.normal(size=8))) for each in sets]
    found = sim.fit(pairs[:50], dim=8).update(pairs[50:])
    weights = found.weights["weight"].to_numpy()
    assert found.errors == errors
    assert weights @ truth > 0.97 * np.linalg.norm(truth)
    assert found.recommend(sets)[3].tolist() == sets[3].argmax(weights).tolist()
    loaded = sim.load_fit(found.save(tmp_path))
    assert loaded.score(pairs)["hit_rate"] == found.score()["hit_rate"] > 0.5
    assert "x8" in repr(loaded)
    with pytest.raises(sim.InputError, match="does not hold the oracles"):
        loaded.update(pairs)


def test_pairs_of_routes_keep_costs_positive():
    graph, rng = nx.grid_2d_graph(3, 3), np.random.default_rng(0)
    costs, sets = rng.uniform(1, 2, 12), [sim.Paths(graph, a, b) for a in graph for b in graph if a < b]
    found = sim.fit([(each, each.argmax(costs)) for each in sets])
    assert found.weights["weight"].min() > 0
    assert found.score()["hit_rate"] == 1


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "no pairs"),
        ([([[1, 0]], [1, 0])], "pair 0: an action set needs a method argmax"),
        ([(sim.Menu([[1, 0], [0, 1]]), [1, 1])], "pair 0: the action is not in the set"),
        ([(sim.Menu([[1, 0]]), [1, 0])], "nothing to learn"),
        (7, "a file, a DataFrame or a list"),
    ],
)
def test_bad_pairs(pairs, message):
    with pytest.raises(sim.InputError, match=message):
        sim.fit(pairs)


def test_a_log_of_plans_written_down_rounded(tmp_path):
    from scipy.optimize import linprog

    sides, costs = np.random.default_rng(0).uniform(1, 9, (30, 2)), np.array([2, 1.5, 3])
    plans = [linprog(costs, -np.array(PROGRAM["matrix"]), -each, bounds=(0, 9)).x for each in sides]
    table = pd.DataFrame(np.hstack([np.round(plans, 4), sides]), columns=["x1", "x2", "x3", "r1", "r2"])
    found = sim.load_fit(sim.fit(table, program=PROGRAM).save(tmp_path / "plans.zip"))
    assert (found.errors, found.score()["hit_rate"]) == ("none", 1)
    assert found.predict(table[["r1", "r2"]]).to_numpy() == pytest.approx(np.array(plans))
    with pytest.raises(sim.InputError, match="row 0: this plan breaks the bounds of 'r1'"):
        sim.fit(table.assign(r1=50), program=PROGRAM)


def test_trips_given_by_their_totals(tmp_path):
    sim.export(
        {
            "world": {"kind": "network", "features": ["time", "toll"]},
            "rounds": 60,
            "agents": [{"objective": [1, 2]}],
        },
        tmp_path,
    )
    graph, trips = sim.read_network(tmp_path / "network.graphml"), pd.read_csv(tmp_path / "rounds.csv")
    found = sim.fit(
        trips,
        network=graph,
        origin="origin",
        destination="destination",
        features="time,toll",
        relative_to="time",
    )
    assert found.weights["ratio"]["toll"] == pytest.approx(2, rel=0.3)
    assert found.recommend(trips)[0] == pytest.approx(trips.loc[0, ["time", "toll"]].to_numpy(float))
