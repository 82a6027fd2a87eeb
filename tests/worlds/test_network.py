from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import sim
from sim.core.streams import Streams
from sim.worlds.base import Visit
from sim.worlds.network.world import Network


def network(**keys):
    return Network(Network.Params.model_validate(keys), Streams(0))


def route(world):
    action = world.action_sets(Visit(0, 1, Streams()))[0].argmax(world.objective)
    return [world.names()[link] for link in action.nonzero()[0]], -world.objective @ action


def run(world, **scenario):
    return sim.run(
        {"world": {"kind": "network", **world}, "learners": ["ogd"], "monitor": {"cone": "none"}} | scenario
    )


@pytest.mark.parametrize(
    ("links", "names", "cost"),
    [
        ("0,1,1e-9 1,2,1 0,2,3", ["0->1", "1->2"], 1 + 1e-9),
        ("0,1,0 1,2,1 0,2,3", ["0->1", "1->2"], 1),
        ("0,1,1e-21 1,2,1e-12 0,2,3e-12", ["0->1", "1->2"], 1e-12 + 1e-21),
        ("0,1,0 1,0,0 1,2,100", ["0->1", "1->2"], 100),
        ("0,1,2 0,1,3 1,2,1 0,2,4", ["0->1 #0", "1->2"], 3),
        ("0,1,3 0,1,2 1,2,1 0,2,4", ["0->1 #1", "1->2"], 3),
        ("0,1,inf 1,2,1 0,2,4", ["0->2"], 4),
    ],
)
def test_small_awkward_networks(tmp_path, links, names, cost):
    (file := tmp_path / "links.csv").write_text("\n".join(["from,to,cost", *links.split()]))
    assert route(network(file=file, trips=[[0, 2]])) == (names, pytest.approx(cost, rel=1e-12, abs=0))


@pytest.mark.parametrize(
    ("cost", "message"),
    [("-2", "b.* not a number of zero or more"), ("", "no 'cost'"), ("far", "'far' is not a number")],
)
def test_a_wrong_cost_is_named(tmp_path, cost, message):
    (file := tmp_path / "links.csv").write_text(f"from,to,cost\ns,a,1\na,b,{cost}\nb,a,1\nb,t,1")
    with pytest.raises(sim.InputError, match=f"line 3.*{message}"):
        network(file=file)


def test_routes_do_not_cross_zones(tmp_path):
    file = tmp_path / "net.tntp"
    file.write_text("<FIRST THRU NODE> 4\n~ init_node term_node cost ;\n1 2 1 ;\n2 3 1 ;\n1 4 5 ;\n4 3 5 ;")
    assert route(network(file=file, trips=[[1, 3]])) == (["1->4", "4->3"], 10)


def test_a_closure_leaves_trips_unserved_until_it_ends():
    graph = nx.DiGraph([(1, 2, {"cost": 1}), (2, 3, {"cost": 1}), (1, 3, {"cost": 3})])
    events = [{"at": 4, "set": {"close": [[2, 3]]}}, {"at": 7, "set": {"reopen": [[1, 3]]}}]
    row = run({"graph": graph, "trips": [[1, 3]], "closed": [[1, 3]]}, rounds=10, events=events).summary.iloc[
        0
    ]
    assert (row["status"], row["rounds"], row["unserved"], row["shortfall"]) == ("done", 10, 3, 0)
    with pytest.raises(sim.InputError, match="no link from 3 to 1"):
        run({"graph": graph}, events=[{"at": 10**6, "set": {"close": [[3, 1]]}}])


def test_trips_follow_their_demand():
    world = network(trips=[[1, 2, 3], [2, 2, 50], [3, 4, 0], [5, 1]])
    trips, counts = np.unique(
        world.action_sets(Visit(0, 4000, Streams())).trips + 1, axis=0, return_counts=True
    )
    assert trips.tolist() == [[1, 2], [5, 1]]
    assert counts[0] / 4000 == pytest.approx(0.75, abs=0.02)


def differences(world, graph, trips):
    """Between the routes of each trip, by listing them all."""
    rows = [np.zeros(world.dim)]
    for trip in trips:
        usable = graph.subgraph(
            node for node in graph if node in trip or graph.nodes[node].get("through", True)
        )
        actions = [world.roads.encode(path) for path in nx.all_simple_edge_paths(usable, *trip)]
        rows += [action - actions[0] for action in actions]
    return np.array(rows)


@pytest.mark.parametrize("features", [[], ["a", "b", "twice_a", "climb"]])
@pytest.mark.parametrize("kind", ["acyclic", "directed", "undirected"])
@pytest.mark.parametrize("searched", [True, False])
def test_blind_spots_against_every_route(kind, features, searched, monkeypatch):
    if not searched:
        monkeypatch.setattr("sim.data.roads.blind_spots.MOST_LINKS_SEARCHED", 0)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        graph = nx.empty_graph(6, nx.MultiGraph if kind == "undirected" else nx.MultiDiGraph)
        for ends in rng.integers(0, 6, (11, 2)).tolist():
            tail, head = sorted(ends) if kind == "acyclic" else ends
            a, b = rng.random(2)
            graph.add_edge(tail, head, a=a, b=b, twice_a=2 * a, climb=abs(head - tail))
        graph.nodes[seed % 6]["through"] = False
        trips = list(permutations(range(6), 2)) if seed % 2 else [(0, 5)]
        world = network(graph=graph, features=features, trips=trips)
        seen, blind = differences(world, graph, trips), world.blind_spots()
        np.testing.assert_allclose(blind.remove(seen), seen, atol=1e-7)
        hidden = world.dim - np.linalg.matrix_rank(seen, 1e-9)
        assert blind.count == hidden if searched or kind == "acyclic" else blind.count <= hidden


def two_way(*streets):
    return nx.MultiDiGraph(nx.Graph(streets))


@pytest.mark.parametrize(
    ("graph", "trips", "most_searched"),
    [
        (two_way(*nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 5)).edges), [(0, 19)], 1000),
        (two_way(*nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4)).edges), [(5, 6), (0, 3)], 1000),
        # The shape alone shows a dead end, a bridge, and a node in the middle of a street.
        (two_way(*nx.barbell_graph(4, 1).edges, (0, 9), (1, 10), (10, 2)), [*permutations(range(10), 2)], 0),
    ],
)
def test_two_way_streets_hide_more_than_potentials(graph, trips, most_searched, monkeypatch):
    monkeypatch.setattr("sim.data.roads.blind_spots.MOST_LINKS_SEARCHED", most_searched)
    world = network(graph=graph, trips=trips)
    seen = differences(world, graph, trips)
    assert world.blind_spots().count == world.dim - np.linalg.matrix_rank(seen, 1e-9) >= len(graph)
    np.testing.assert_allclose(world.blind_spots().remove(seen), seen, atol=1e-7)


def test_a_link_that_never_opens_is_hidden():
    world = {"graph": nx.MultiGraph(nx.complete_graph(5)), "closed": [[0, 1]]}
    assert run(world, rounds=9).estimates["identifiable"].tolist() == [False] + [True] * 9
    reopened = run(world, rounds=9, events=[{"at": 5, "set": {"reopen": [[0, 1]]}}])
    assert reopened.summary["hidden_directions"][0] == 0


@pytest.mark.parametrize("kind", ["grid", "planar"])
def test_generated_networks_are_connected_and_learned(kind):
    world = {"generator": {"kind": kind, "size": 4}, "features": ["time", "toll"]}
    results = run(
        world, agents=[{"objective": {"time": 1, "toll": 0.5}}], learners=["corectron"], rounds=2000
    )
    assert results.summary["unserved"][0] == 0
    assert results.summary["hit_rate"][0] > 0.98
    assert results.estimates["truth"].tolist() == pytest.approx(np.array([2, 1]) / 5**0.5)


def test_public_networks(data):
    tntp = data / "tntp"
    alike = network(file=tntp / "SiouxFalls_net.tntp", features=["length", "free_flow_time"]).blind_spots()
    assert (alike.count, alike.identifiable.any()) == (1, False)
    assert run({"file": tntp / "Braess_net.tntp", "trips": [[2, 1]]}, rounds=3).summary["unserved"][0] == 3
    with pytest.raises(sim.InputError, match=r"line 1418.*missing: close"):
        network(file=tntp / "munich_net.tntp")
    munich = network(file=tntp / "munich_net.tntp", trips=tntp / "munich_trips.tntp", missing="close")
    assert munich.streets.impassable.sum() == 98
    with pytest.raises(sim.InputError, match="has no links"):
        network(file=data / "graphml" / "short.graphml")
    with pytest.raises(sim.InputError, match="looks like a trips file"):
        network(file=tntp / "Anaheim_trips.tntp")
    chicago = network(file=tntp / "ChicagoSketch_net.tntp", nodes=tntp / "ChicagoSketch_node.tntp")
    assert (chicago.places()["x0"][0], chicago.places()["y0"][0]) == (690309, 1976022)
