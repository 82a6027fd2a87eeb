import networkx as nx
import numpy as np
import pytest

import sim
from sim.data.readers.networks import read_nodes, read_trips

SIZES = {
    "Braess": (4, 5),
    "SiouxFalls": (24, 76),
    "friedrichshain-center": (224, 523),
    "Anaheim": (416, 914),
    "munich": (742, 1872),
    "ChicagoSketch": (933, 2950),
}


def times(graph):
    return np.array([time for *_, time in graph.edges(data="free_flow_time", default=np.nan)])


@pytest.mark.parametrize("name", SIZES)
def test_public_networks_and_their_trips(data, name):
    graph = sim.read_network(data / "tntp" / f"{name}_net.tntp")
    assert (type(graph), len(graph), graph.number_of_edges()) == (nx.MultiDiGraph, *SIZES[name])
    trips = read_trips(file := data / "tntp" / f"{name}_trips.tntp")
    stated = float(file.read_text().split("<TOTAL OD FLOW>")[1].split()[0])
    assert sum(trip[2] for trip in trips) == pytest.approx(stated, rel=1e-6)
    assert {end for trip in trips for end in trip[:2]} <= set(graph)
    if (nodes := data / "tntp" / f"{name}_node.tntp").exists():
        assert read_nodes(nodes).keys() == set(graph)


@pytest.mark.parametrize(("name", "time"), [("Anaheim", 13.573317), ("friedrichshain-center", 46.666666)])
def test_known_travel_times(data, name, time):
    graph = sim.read_network(data / "tntp" / f"{name}_net.tntp")
    assert -times(graph) @ sim.Paths(graph, 1, 3).argmax(times(graph)) == pytest.approx(time, abs=1e-6)


def test_known_traps(data):
    braess, munich, berlin, chicago = (
        sim.read_network(data / "tntp" / f"{name}_net.tntp")
        for name in ("Braess", "munich", "friedrichshain-center", "ChicagoSketch")
    )
    assert (braess[4][2][0]["link_type"], times(braess).min()) == (1, 1e-8)
    assert ((times(berlin) == 0).sum(), (times(chicago) == 0).sum()) == (184, 774)
    assert (max(munich), np.isinf(times(munich)).sum()) == (2_146_237_932, 97)
    gapped = munich[1000036][113707][0]
    assert ("free_flow_time" in gapped, gapped["b"], gapped["source_line"]) == (False, 0.15, 1418)


def test_graphml_from_osmnx(data):
    graph = sim.read_network(data / "graphml" / "manhattan_walk.graphml")
    assert (len(graph), graph.number_of_edges()) == (2646, 8346)
    assert graph.number_of_edges() - nx.DiGraph(graph).number_of_edges() == 46
    assert graph.nodes[42422830]["x"] == -73.9752084
    lengths = np.array([length for *_, length in graph.edges(data="length")])
    shortest = nx.shortest_path_length(graph, 42422830, 42426816, weight="length")
    assert -lengths @ sim.Paths(graph, 42422830, 42426816).argmax(lengths) == pytest.approx(shortest)
    assert len(sim.read_network(data / "graphml" / "short.graphml")) == 1


def test_tables_of_links_trips_and_nodes(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("Roads\nSource;Target;Travel time;Street\n1;2;1,5;High\n1;2;inf;\n")
    assert list(sim.read_network(file).edges(data=True)) == [
        (1, 2, {"source_line": 3, "travel_time": 1.5, "street": "High"}),
        (1, 2, {"source_line": 4, "travel_time": np.inf}),
    ]
    file.write_text("from,to\n010,10\n")
    assert list(sim.read_network(file)) == ["010", "10"]
    assert read_trips(file) == [("010", "10", 1)]
    file.write_text("Destination,Origin,Trips\n1.0,2.0,3.5\n")
    assert read_trips(file) == [("2", "1", 3.5)]
    file.write_text("id,lat,lon\n7,1,2\n")
    assert read_nodes(file) == {7: (2, 1)}


def test_older_tntp_headers(tmp_path):
    file = tmp_path / "old_net.txt"
    file.write_text(
        "<END OF METADATA>\n~ \tInit node \tTerm node \tFree Flow Time (min)\t;\n\t1\t2\t3.5\t;\n"
    )
    assert sim.read_network(file)[1][2][0] == {"free_flow_time": 3.5, "source_line": 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tntp", "<END OF METADATA>\nOrigin 1\n2 : 6.0;", "looks like a trips file"),
        ("a.csv", "origin,destination,demand\n1,2,3", "looks like a trips file"),
        ("a.tntp", "Node X Y ;\n1 2 3 ;", "looks like a file of nodes"),
        ("a.tntp", "<NUMBER OF LINKS> 2\n1 2 3 ;", "is 2, but the file holds 1"),
        ("a.tntp", "1 2 3 4 ;\n1 2 x 4 ;", "line 2: expected a number, not 'x'"),
        ("a.tntp", "1 2 3 4 ;\n1 2 4 ;", "line 2: found 3 fields"),
        ("a.csv", "1,2,3\n2,3,4", "expected a header with a column called from"),
        ("a.csv", "from,to\n1,2\n3,", "line 3, column 'to': the cell is empty"),
        ("a.graphml", "<graphml>\n<key>", "cannot be read as GraphML.*line 2"),
    ],
)
def test_faults(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(sim.InputError, match=message):
        sim.read_network(tmp_path / name)
