"""A network is what its file says: every link, in each direction that it runs, and no other."""

import networkx as nx
import pytest

import sim
from sim.core.streams import Streams
from sim.data.readers import networks
from sim.data.roads import streets
from sim.worlds.base import WORLDS, Visit


@pytest.fixture
def read(tmp_path):
    def saved(text, name="links.csv"):
        (tmp_path / name).write_text(text)
        return sim.read_network(tmp_path / name)

    return saved


def started(**keys):
    return WORLDS["network"](WORLDS["network"].Params.model_validate(keys), Streams())


@pytest.mark.parametrize(
    ("column", "both", "ahead", "back"),
    [
        ("directed", "false", "TRUE", "-1"),
        ("Undirected", "1", "0", "backward"),
        ("oneway", "no", "yes", "-1"),
        ("oneway", "", "yes", "reverse"),
        ("One way", "B", "F", "T"),
        ("ONEWAY", "", "FT", "TF"),
        ("two-way", "x", "", "-1"),
        ("Dir", "0", "1", "-1"),
        ("direction", "Both", "Forward", "Backward"),
    ],
)
def test_directions(read, column, both, ahead, back):
    graph = read(f"from,to,{column},length\n1,2,{both},1\n2,3,{ahead},2\n3,4,{back},3\n")
    assert set(graph.edges(data="length")) == {(1, 2, 1), (2, 1, 1), (2, 3, 2), (4, 3, 3)}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("Source,Target,Type,cost\n1,2,Undirected,1\n2,3,Directed,2", [(1, 2, 1), (2, 1, 1), (2, 3, 2)]),
        ("source,target,cost,reverse_cost\n1,2,1,4\n2,3,2,-1\n3,4,-1,5",
         [(1, 2, 1), (2, 1, 4), (2, 3, 2), (4, 3, 5)]),
        ("a_node,b_node,direction,cost_ab,cost_ba\n1,2,0,1,4\n2,3,1,2,", [(1, 2, 1), (2, 1, 4), (2, 3, 2)]),
        ("u,v,oneway,cost\n1,2,False,1\n2,1,False,4\n2,3,False,2",
         [(1, 2, 1), (2, 1, 4), (2, 3, 2), (3, 2, 2)]),
        ("u,v,directed,cost\n1,2,0,1\n2,1,0,4", [(1, 2, 1), (1, 2, 4), (2, 1, 1), (2, 1, 4)]),
        ("u,v,direction,type,cost\n1,2,0,B,1\n2,3,90,B,2", [(1, 2, 1), (2, 3, 2)]),
        ("u,v,source,cost\n1,2,survey,1", [(1, 2, 1)]),
    ],
)  # fmt: skip
def test_other_programs_tables(read, text, links):
    assert sorted(read(text).edges(data="cost")) == links


def test_keys_and_ids_are_kept(read):
    graph = read("u,v,key,length,id,ref\n1,2,1,5.0,9007199254740993,010\n1,2,0,9.0,2,10\n")
    assert [graph[1][2][1][name] for name in ("length", "id", "ref")] == [5, 9007199254740993, "010"]


def test_an_empty_column_of_costs_is_not_drawn_by_chance(read, tmp_path):
    read("from,to,cost\n1,2,\n2,3,\n")
    with pytest.raises(sim.InputError, match=r"line 2.*has no 'cost'"):
        started(file=tmp_path / "links.csv")


def test_costs_under_another_name_are_not_drawn_by_chance(read, tmp_path):
    read("from,to,minutes\n1,2,4\n2,3,5\n")
    with pytest.raises(sim.InputError, match="`cost: minutes`"):
        started(file=tmp_path / "links.csv")
    assert started(file=tmp_path / "links.csv", cost="minutes").objective.tolist() == [4, 5]


def test_attributes_that_differ_in_letter_case(read, tmp_path):
    read("from,to,b,B\n1,2,1,7\n")
    assert [started(file=tmp_path / "links.csv", cost=name).objective[0] for name in "bB"] == [1, 7]


def graphml(body, keys='<key id="c" for="edge" attr.name="cost" attr.type="double"/>'):
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}\n'
        f'<graph edgedefault="directed"><node id="a"/><node id="b"/>\n{body}</graph></graphml>'
    )


EDGE = '<edge source="a" target="b" id="0"><data key="c">1</data></edge>'
NESTED = '<node id="c"><graph edgedefault="directed"><node id="d"/></graph></node>'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "u,v,directed\n1,2,true\n2,3,maybe", "line 3, column 'directed': 'maybe' is no direction"),
        ("a.csv", "u,v,directed\n1,2,true\n2,3,", "line 3, column 'directed'"),
        ("a.csv", "u,v,key\n1,2,0\n1,2,0", "line 3, column 'key': two links from 1 to 2"),
        ("a.graphml", graphml(EDGE * 2), "line 3: two edges from a to b have the id '0'"),
        ("a.graphml", graphml(EDGE.replace(' id="0"', "") + EDGE), "2 edges, but 2 and 1"),
        ("a.graphml", graphml('<node id="a"/>'), "line 3: two nodes have the id 'a'"),
        ("a.graphml", graphml(EDGE.replace('"b"', '"B"')), "line 3: this edge names 'B'"),
        ("a.graphml", graphml(EDGE.replace('"c"', '"d"')), "no key d"),
        ("a.graphml", graphml(EDGE.replace("</e", '<data key="c">2</data></e')), "two values of 'cost'"),
        ("a.graphml", graphml(EDGE + '</graph><graph edgedefault="directed">'), "a second graph"),
        ("a.graphml", graphml(NESTED), "lists 4 nodes"),
        ("a.graphml", graphml(EDGE).replace(' edgedefault="directed"', ""), "edgedefault"),
        ("a.tntp", "<NUMBER OF NODES> 2\n1 2 3 ;\n2 33 3 ;", "is 2, but the links join 3"),
        ("a.tntp", "~ init term toll toll ;\n1 2 3 4 ;", "two columns are called 'toll'"),
        ("a.tntp", "~ init term toll ;\n1 2 3 4 ;", "found 4 fields"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(read, name, text, message):
    with pytest.raises(sim.InputError, match=message):
        read(text, name)


def test_a_graphml_default_for_all_reaches_the_edges(read):
    keys = '<key id="c" for="all" attr.name="cost" attr.type="double"><default>7</default></key>'
    graph = read(graphml(EDGE + '<edge source="b" target="a"/>', keys), "a.graphml")
    assert list(graph.edges(data="cost")) == [("a", "b", 1), ("b", "a", 7)]


@pytest.mark.parametrize(
    ("header", "row", "attributes"),
    [
        ("capacity\tlength\t\t", "9\t4\t2", {"capacity": 9, "length": 4, "free_flow_time": 2}),
        ("toll\t\tlength\t", "9\t4\t2", {"toll": 9, "length": 2}),
        ("toll\tb\tlength\t", "9\t\t2", {"toll": 9, "length": 2}),
        ("toll\t\tlength\t", "9\t\t2", {"toll": 9, "length": 2}),
    ],
)
def test_tntp_columns_without_a_name_or_a_value(read, header, row, attributes):
    graph = read(f"~\tinit_node\tterm_node\t{header};\n\t1\t2\t{row};", "a.tntp")
    assert graph[1][2][0] == attributes | {"source_line": 2}


def test_trips_join_zones_that_may_be_crossed(read, tmp_path):
    rows = "".join(
        f"{tail} {head} 1 1 1 ;\n" for tail, head in nx.complete_graph([1, 2, 3], nx.DiGraph).edges
    )
    read(f"<NUMBER OF ZONES> 2\n<FIRST THRU NODE> 1\n{rows}", "a.tntp")
    sets = started(file=tmp_path / "a.tntp").action_sets(Visit(0, 50, Streams()))
    assert set(sets.trips.ravel()) == {0, 1}
    assert sets.roads.crossable.all()


@pytest.mark.parametrize(
    ("reader", "name", "text", "message"),
    [
        ("read_trips", "a.tntp", "<TOTAL OD FLOW> 9\nOrigin 1\n2 : 6;", "is 9, but the file holds only 6"),
        ("read_trips", "a.csv", "id,origin,destination,Trips per day\n1,1,2,6", "call the column of demand"),
        ("read_nodes", "a.csv", "node,x,y\n1,0,0\n1,0,2", "line 3: node 1 is listed above"),
        ("read_nodes", "a.txt", "Node X Y ;\n1 0 0 ;\n1 0 2 ;", "line 3: node 1 is listed above"),
    ],
)
def test_faulty_trips_and_nodes(tmp_path, reader, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(sim.InputError, match=message):
        getattr(networks, reader)(tmp_path / name)


def test_nodes_are_read_once_until_they_change(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(streets, "read_nodes", lambda path: reads.append(path) or networks.read_nodes(path))
    for x in (5, 66):
        (file := tmp_path / "nodes.txt").write_text(f"osmid,y,x\n1,0,{x}\n2,1,1\n")
        for _ in range(3):
            assert started(graph=nx.DiGraph([("1", "2")]), nodes=file).places()["x0"] == [x]
    assert len(reads) == 2


def test_shanghai(data):
    graph = sim.read_network(data / "shanghai" / "edge.txt")
    assert sorted(link for *_, link in graph.edges(data="n_id")) == list(range(714))
    assert graph[62917024][477597199][0]["highway"] == "residential"
    places = networks.read_nodes(data / "shanghai" / "node.txt")
    assert (places.keys(), places[62917024]) == (set(graph), (121.4630516, 31.2238183))


@pytest.mark.parametrize("name", ["Cost (min)", "cost[EUR]", "cost_usd", "TravelTime", "Time in minutes"])
def test_a_cost_with_a_unit_comes_before_the_length(read, name):
    graph = read(f"from,to,{name},length\n1,2,3,70\n2,3,4,80\n")
    assert streets.Streets(graph, "links", None, (), False).costs.tolist() == [3, 4]


@pytest.mark.parametrize("names", ["cost_am,length", "Time (min),Time (s)"])
def test_a_doubtful_cost_must_be_named(read, names):
    graph = read(f"from,to,{names}\n1,2,3,70\n2,3,4,80\n")
    with pytest.raises(sim.InputError, match="say which attribute"):
        streets.Streets(graph, "links", None, (), False)


def test_a_node_is_the_same_with_a_decimal_point(read):
    assert list(read("from,to\n1.0,2\n2,3.00\n3,1\n")) == [1, 2, 3]
    assert list(read("from,to\n1.0,1.1\n1.10,1\n")) == ["1.0", "1.1", "1.10", "1"]
