import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sim
from sim.study.export import export

NOISY = [{"name": "noisy", "arrivals": "poisson", "behaviour": {"kind": "perturbed", "level": 0.3}}]
CUT_OFF = [
    {"at": 10, "every": 20, "set": {"close": [[1, 2], [1, 4]]}},
    {"at": 20, "every": 20, "set": {"reopen": [[1, 2], [1, 4]]}},
]
GRID = {"kind": "network", "generator": {"size": 3}, "closed": [[5, 6]]}


def awkward_graph():
    graph = nx.MultiGraph(nx.grid_2d_graph(3, 3))
    graph.add_edge((0, 0), (0, 1))
    graph.nodes[2, 2]["through"] = False
    nx.set_edge_attributes(graph, {link: 2 - 0.1 * at for at, link in enumerate(graph.edges)}, "cost")
    graph.edges[(1, 1), (1, 2), 0]["cost"] = np.inf
    return graph


SIMULATIONS = {
    "menu": {"world": {"kind": "menu", "dim": 4, "options": 3}},
    "segments": {"world": {"kind": "segments", "dim": 3}, "rounds": None, "until": 50},
    "shop": {
        "world": {
            "kind": "shop",
            "products": ["tea", "=1+1", "no", "010", 'a "b", c'],
            "budget": {"uniform": [5, 30]},
            "sold_out": 0.2,
            "price_noise": 1,
            "limit": 2,
        },
        "events": [{"at": 20, "set": {"prices": {"tea": 1.234}}}],
    },
    "shared shelves": {
        "world": {"kind": "shop", "products": 6, "stock": {"initial": 5, "reorder_at": 1, "lead_time": 2}},
        "agents": [{"count": 3, "arrivals": "poisson"}],
    },
    "link costs": {"world": GRID, "events": CUT_OFF},
    "link features": {"world": GRID | {"features": ["time", "toll", "length"]}, "events": CUT_OFF},
    "rays": {"world": {"kind": "tomography", "cells": [3, 4], "cell_size": [2, 1.5]}},
    "parallel links": {"world": {"kind": "network", "graph": awkward_graph()}},
}
LEARNED_BY = ["ogd", "corectron", {"kind": "ons", "delay": 1.5}, "bayes"]


def assert_same(simulated, replayed):
    assert (replayed.summary["status"] == "done").all(), replayed.summary["error"].tolist()
    for column in ("agent", "learner", "rounds", "mistakes", "hit_rate", "unserved"):
        assert replayed.summary[column].tolist() == simulated.summary[column].tolist()
    assert replayed.estimates["coordinate"].tolist() == simulated.estimates["coordinate"].tolist()
    np.testing.assert_allclose(replayed.estimates["estimate"], simulated.estimates["estimate"], atol=1e-9)


@pytest.mark.parametrize("name", SIMULATIONS)
def test_replay_gives_the_same_estimates(name, tmp_path):
    usual = {"seed": 5, "rounds": 70, "agents": NOISY, "learners": LEARNED_BY, "monitor": {"cone": "none"}}
    scenario = usual | SIMULATIONS[name]
    export(scenario, tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    simulated = sim.run(scenario)
    assert simulated.summary["mistakes"].min() > 0
    assert name.startswith("link") == (simulated.summary["unserved"] > 0).all()
    assert_same(simulated, sim.run(moved / "replay.yaml"))


def test_a_pooled_learner_is_replayed_with_the_agents_as_people(tmp_path):
    scenario = {
        "world": {"kind": "menu", "dim": 3},
        "rounds": 30,
        "agents": [{"count": 3, "spread": 0.3, "arrivals": "poisson"}],
        "learners": [{"kind": "bayes", "pooled": True}],
    }
    export(scenario, tmp_path)
    assert (
        sim.run(tmp_path / "replay.yaml").summary["mistakes"][0]
        == sim.run(scenario).summary["mistakes"].sum()
    )


def test_names_are_inert_in_a_spreadsheet(tmp_path):
    export(SIMULATIONS["shop"] | {"rounds": 1, "learners": ["ogd"]}, tmp_path)
    assert pd.read_csv(tmp_path / "rounds.csv")["product"][1] == "'=1+1"


def test_refusals_leave_the_folder_as_it_was(tmp_path):
    (tmp_path / "rounds.csv").write_text("mine")
    with pytest.raises(sim.InputError, match=r"already has rounds\.csv"):
        export({"world": "menu"}, tmp_path)
    with pytest.raises(sim.InputError, match="can be exported"):
        export({"world": "top_k"}, tmp_path / "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
