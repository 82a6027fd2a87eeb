"""Congestion, events that change links, and tolling."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import sim

BRAESS = {  # Free-flow time and b. With a capacity and a power of 1, these are Braess's linear times.
    (1, 3): (1e-8, 1e9),
    (1, 4): (50, 0.02),
    (3, 2): (50, 0.02),
    (3, 4): (10, 0.1),
    (4, 2): (1e-8, 1e9),
}
TRIPS = [[(0, 0), (2, 2), 9], [(2, 0), (0, 2), 6]]
TOLLING = {"kind": "tolling", "uses": "bayes"}


def braess():
    links = [(*ends, {"free_flow_time": time, "b": b}) for ends, (time, b) in BRAESS.items()]
    graph = nx.DiGraph(links)
    for name in ("capacity", "power"):
        nx.set_edge_attributes(graph, 1, name)
    return {"graph": graph, "trips": [[1, 2, 6]]}


def town():
    graph, rng = nx.grid_2d_graph(3, 3).to_directed(), np.random.default_rng(1)
    for *_, link in graph.edges(data=True):
        link.update(time=rng.uniform(1, 3), capacity=rng.uniform(3, 6), toll=float(rng.integers(3)))
    return {"graph": graph, "trips": TRIPS}


def commute(world, **keys):
    scenario = {
        "world": {"kind": "network", "congestion": "bpr"} | world,
        "until": 100,
        "agents": [{"objective": {"time": 0.4, "toll": 1}, "arrivals": {"rate": 4}}],
        "learners": ["bayes"],
        "monitor": {"cone": "none"},
    }
    results = sim.run(scenario | keys)
    assert results.summary["error"].isna().all(), results.summary["error"].tolist()
    return results


def series(results, quantity):
    rows = results.world[results.world["quantity"] == quantity]
    return rows.fillna({"item": ""}).pivot(index="time", columns="item", values="value")


def by_routes(graph, values_of_time=(), social=False):
    """Link flows and total time, by minimizing over the flows of every simple route with SciPy."""
    links = list(graph.edges)
    time, capacity, toll = (
        np.array([graph.edges[e][key] for e in links]) for key in ("time", "capacity", "toll")
    )
    uses, tolls, owners, demands = [], [], [], []
    for value in values_of_time or [np.inf]:
        for origin, destination, demand in TRIPS:
            for route in nx.all_simple_paths(graph, origin, destination):
                uses.append([link in set(pairwise(route)) for link in links])
                tolls.append(toll @ uses[-1] / value)
                owners.append(len(demands))
            demands.append(demand / max(len(values_of_time), 1))
    uses, b = np.array(uses, float), 0.15 if social else 0.15 / 5

    def potential(routes):
        flows = routes @ uses
        loads = b * (flows / capacity) ** 4
        return time @ (flows * (1 + loads)) + routes @ tolls, uses @ (time * (1 + 5 * loads)) + tolls

    shares = np.equal.outer(range(len(demands)), owners)
    met = {"type": "eq", "fun": lambda routes: shares @ routes - demands, "jac": lambda _: 1.0 * shares}
    start, bounds = demands @ shares / shares.sum(axis=1)[owners], [(0, None)] * len(uses)
    flows = minimize(potential, start, jac=True, bounds=bounds, constraints=met, tol=1e-10).x @ uses
    names = [f"{tail}->{head}" for tail, head in links]
    return pd.Series(flows, names), flows @ (time * (1 + 0.15 * (flows / capacity) ** 4))


def test_two_kinds_of_driver_reach_the_equilibrium_that_scipy_finds():
    agents = [{"objective": {"time": value, "toll": 1}} for value in (0.3, 3)]
    results = commute(town(), agents=agents, until=400, learners=["ogd"])
    flows, total = by_routes(town()["graph"], [0.3, 3])
    assert (series(results, "flow").iloc[-1] - flows).abs().sum() < 0.02 * flows.sum()
    assert results.outcomes["travel_time"].item() == pytest.approx(total, rel=0.005)


def test_tolling_learns_the_value_of_time_and_reaches_the_optimum():
    results = commute(town(), operator=TOLLING, until=200)
    assert results.estimates["ratio"][0] == pytest.approx(0.4, rel=0.05)
    _, least = by_routes(town()["graph"], social=True)
    _, untolled = by_routes(town()["graph"])
    assert 0 <= results.outcomes["travel_time"].item() - least < 0.1 * (untolled - least)
    paid = series(results, "toll").iloc[-1] @ series(results, "flow").iloc[-1]
    assert results.outcomes["revenue"].item() == pytest.approx(paid)


def test_braess_paradox_appears_when_the_link_opens_and_a_toll_ends_it():
    events = [
        {"at": 30, "set": {"reopen": [[3, 4]]}},
        {"at": 60, "set": {"links": [{"link": [3, 4], "toll": 9}]}},
    ]
    results = commute(braess() | {"closed": [[3, 4]]}, events=events, until=200)
    times = series(results, "travel_time").squeeze()
    assert times[[30, 60, 200]].tolist() == pytest.approx([498, 552, 498], rel=0.003)
    assert results.events["text"].tolist() == ["3->4 reopened", "toll of 3->4 is 9"]
    assert results.estimates["identifiable"].all()


def test_the_weight_of_tolls_is_hidden_while_there_are_none():
    assert commute(braess(), until=5).estimates["identifiable"].tolist() == [True, False]


def test_closures_divert_drivers_and_strand_those_with_no_way():
    cut = [[1, 3], [1, 4]]
    events = [
        {"at": at, "set": what}
        for at, what in [(20, {"close": [[1, 4]]}), (30, {"close": cut}), (40, {"reopen": cut})]
    ]
    flows = series(commute(braess(), events=events), "flow")
    assert flows.loc[21, ["1->3", "1->4"]].tolist() == pytest.approx([6, 0])
    assert flows.loc[21, "3->2"] + flows.loc[21, "4->2"] == pytest.approx(6)
    assert not flows.loc[31].any()
    assert flows.loc[100].to_dict() == pytest.approx(flows.loc[20].to_dict(), abs=0.05)
    assert commute(braess(), events=events[:2], until=35).outcomes["unserved_trips"].item() == 6


def test_groups_with_their_own_trips_add_to_the_traffic():
    agents = [{"count": 3}, {"count": 2, "trips": [[3, 2, 4]]}]
    flows = series(commute(braess(), agents=agents, until=5), "flow").iloc[-1]
    assert flows["3->2"] + flows["4->2"] == pytest.approx(10)


def test_results_depend_neither_on_stepping_nor_on_jobs():
    agents = [{"count": 2, "arrivals": {"kind": "poisson", "rate": 6}, "drift": {"step": 0.02}}]
    keys = {"world": {"kind": "network", "congestion": "bpr"}, "until": 12, "agents": agents}
    keys |= {"learners": ["bayes"], "operator": TOLLING | {"every": 2.5}, "monitor": {"cone": "none"}}
    stepped = sim.Simulation(keys)
    while stepped.step():
        pass
    whole = sim.run(keys | {"replications": 2}, jobs=2)
    for table in ("world", "outcomes", "events"):
        first = getattr(whole, table).query("replication == 0")
        pd.testing.assert_frame_equal(getattr(stepped.results(), table), first, check_exact=True)


def test_an_event_sets_a_feature_without_congestion():
    graph = nx.DiGraph(
        [(1, 2, {"time": 1, "toll": 0}), (1, 3, {"time": 1, "toll": 0}), (3, 2, {"time": 1, "toll": 0})]
    )
    world = {"graph": graph, "congestion": None, "features": ["time", "toll"], "trips": [[1, 2]]}
    tolls = [0.1, 0.7, 0.35, 0.45] * 5
    events = [{"at": at, "set": {"links": [{"link": [1, 2], "Toll": toll}]}} for at, toll in enumerate(tolls)]
    results = commute(world, events=events, until=20)
    time, toll = results.estimates["estimate"]
    assert 0.35 < time / toll < 0.45
    assert series(results, "toll")["1->2"].tolist() == tolls


def test_sioux_falls_comes_to_its_published_flows(data):
    files = {
        key: data / f"tntp/SiouxFalls_{name}.tntp"
        for key, name in (("world.file", "net"), ("world.trips", "trips"))
    }
    results = sim.run("commute", overrides=files | {"operator": None})
    published = pd.read_csv(data / "tntp/SiouxFalls_flow.tntp", sep=r"\s+")
    flows = series(results, "flow").iloc[-1][
        [f"{a}->{b}" for a, b in zip(published.From, published.To, strict=True)]
    ]
    assert np.abs(flows.to_numpy() - published.Volume).sum() < 0.005 * published.Volume.sum()
    assert results.outcomes["travel_time"].item() == pytest.approx(7_480_225, rel=0.002)


def setting(**keys):
    return {"events": [{"at": 1, "set": {"links": [{"link": [1, 2]} | keys]}}]}


@pytest.mark.parametrize(
    ("world", "keys", "message"),
    [
        ({"features": ["toll"]}, {}, "list `time`"),
        ({"graph": nx.DiGraph([(1, 2, {"time": 1})])}, {}, "no link has a 'capacity'"),
        ({"graph": nx.DiGraph([(1, 2, {"cost": 1, "capacity": 1})])}, {}, "no link has a 'free_flow_time'"),
        ({"graph": nx.DiGraph([(1, 2, {"time": 1, "capacity": 0})])}, {}, "1->2 has a `capacity` of zero"),
        ({}, setting(tol=1), "no 'tol' of a link. Did you mean 'toll'"),
        ({}, setting(capacity=0), "`close` the link"),
        ({}, setting(toll=-1), "at least 0"),
        ({}, setting(link=[1, 9], toll=1), "no link from 1 to 9"),
        ({"congestion": None}, setting(toll=1) | {"agents": [{}]}, "give the world `features`"),
        ({"congestion": None}, {"operator": TOLLING, "agents": [{}]}, "needs a `network` with `congestion`"),
    ],
)
def test_refusals(world, keys, message):
    with pytest.raises(sim.InputError, match=message):
        commute(world, **keys)


def test_links_that_change_are_not_exported(tmp_path):
    scenario = {"world": {"kind": "network", "features": ["time", "toll"]}, "rounds": 5, "learners": ["ogd"]}
    with pytest.raises(sim.RunError, match="features of links that change"):
        sim.export(scenario | setting(toll=7), tmp_path)
    assert not list(tmp_path.iterdir())
