import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sim
from benchmarks import choosers


def holds(found, truth):
    weights = found.weights.loc[truth.index]
    return ((weights["ratio_lower"] < truth) & (truth < weights["ratio_upper"])).mean()


@pytest.fixture(scope="module")
def shop():
    table, keys, truth = choosers.baskets("elements", 0, 300, products=6)
    return table, keys, truth, sim.fit(table, **keys)


def test_values_and_the_level_of_error_are_recovered(shop):
    table, keys, truth, found = shop
    assert (found.errors, found.estimate.noise.option) == ("elements", pytest.approx(0.3, rel=0.3))
    assert holds(found, truth) >= 0.8
    assert found.predict(table).groupby(table["product"]).mean().to_numpy() == pytest.approx(
        table.groupby("product")["units"].mean().to_numpy(), abs=0.03
    )
    assert found.score()["log_loss"] < found.score()["baseline_log_loss"]
    assert found.shares(change="price[p2] * 1.5").loc["p2", "upper"] < 0
    best, prices = found.recommend(table.drop(columns="units"))[0], table[:6].set_index("product")["price"]
    assert 0 < prices[list(best)].sum() <= table["purse"][0]
    exact, keys, truth = choosers.baskets("none", 0, 100, products=4)
    assert sim.fit(exact, **keys).errors == "none"


def test_neither_names_nor_rows_decide_a_basket_fit(shop):
    table, keys, _, found = shop
    names = {f"p{index}": name for index, name in enumerate("zebuca")}
    other = sim.fit(
        table.sample(frac=1, random_state=0).replace({"product": names}), **keys | {"relative_to": "z"}
    )
    assert other.weights["ratio"][list(names.values())].to_numpy() == pytest.approx(
        found.weights["ratio"].to_numpy(), rel=1e-4
    )


def test_receipts_as_shops_have_them(shop):
    table, keys, _, found = shop
    table = table.assign(day=pd.Timestamp("2024-01-13") + pd.to_timedelta(table["visit"], unit="D"))
    shelf = table[["day", "product", "price"]].assign(day=table["day"].dt.strftime("%Y-%m-%d"))
    bought = table[table["units"] > 0].drop(columns="price")
    scanned_and_voided = [bought[:9], bought[:9].assign(units=-1)]
    returned = table[table["units"] == 0][:5].drop(columns="price").assign(units=-1)
    other = sim.fit(pd.concat([bought, *scanned_and_voided, returned]), **keys, shelf=shelf)
    pd.testing.assert_frame_equal(other.weights, found.weights)
    assert "5 returns" in repr(other)
    with pytest.raises(sim.InputError, match="row 0, column 'product': the shelf has no price"):
        sim.fit(bought, **keys, shelf=shelf[shelf["product"] != bought["product"].iloc[0]])
    with pytest.raises(sim.InputError, match=r"no prices for day '2024-01-13.*first are for day '13\.01"):
        sim.fit(bought, **keys, shelf=shelf.assign(day=table["day"].dt.strftime("%d.%m.%Y")))
    with pytest.raises(sim.InputError, match=r"the shelf, row 0, column 'price': the value is missing$"):
        sim.fit(bought, **keys, shelf=shelf.assign(price=shelf["price"][1:]))
    with pytest.raises(sim.InputError, match="column 'units': the value is missing"):
        sim.fit(bought.assign(units=bought["units"][1:]), **keys, shelf=shelf)
    with pytest.raises(sim.InputError, match="lists this product twice"):
        sim.fit(bought, **keys, shelf=shelf.drop(columns="day"))


def test_a_weighed_product_is_valued_by_the_kilo(shop):
    table, keys, _, found = shop
    pack = np.where(table["product"] == "p3", 0.45, 1)
    weighed = sim.fit(
        table.assign(units=table["units"] * pack, price=table["price"] / pack), **keys, learners=["ogd"]
    )
    assert weighed.weights["ratio"]["p3"] == pytest.approx(found.weights["ratio"]["p3"] / 0.45, rel=0.05)
    assert weighed.hit_rate["ogd"] > 0.2


def test_a_product_that_nobody_bought_leaves_the_others_alone(shop):
    table, keys, _, found = shop
    more = sim.fit(pd.concat([table, table[::6].assign(product="dust", units=0)]), **keys)
    assert more.unidentified == ["dust"]
    assert more.weights["ratio"].drop("dust").to_numpy() == pytest.approx(
        found.weights["ratio"].to_numpy(), rel=0.05
    )


def test_unknown_budgets_do_not_favour_cheap_products(shop):
    table, keys, truth, _ = shop
    assert holds(sim.fit(table, **keys | {"budget": None}), truth) >= 0.8


def test_features_of_products(shop):
    table, keys, truth, _ = shop
    values = table["product"].map(truth).fillna(1)
    organic = table["product"].isin(["p1", "p4"])
    found = sim.fit(
        table.assign(organic=organic, size=values - 0.3 * organic),
        **keys | {"relative_to": "size"},
        features="size,organic",
    )
    assert found.weights["ratio"]["organic"] == pytest.approx(0.3, abs=0.1)


@pytest.fixture(scope="module")
def city():
    graph, rng = nx.grid_2d_graph(7, 7).to_directed(), np.random.default_rng(0)
    nx.set_node_attributes(graph, {node: {"x": node[0], "y": node[1]} for node in graph})
    for number, (*_, link) in enumerate(graph.edges(data=True)):
        link |= {"minutes": rng.uniform(1, 3), "id": 500 + number}
    return nx.convert_node_labels_to_integers(graph)


@pytest.mark.parametrize("made", ["elements", "none"])
def test_a_value_of_time_from_routes(city, made):
    table, keys, truth = choosers.routes(city, made, 1, 300)
    found = sim.fit(table, **keys)
    assert (found.errors, holds(found, truth)) == (made, 1)
    assert found.weights["ratio"]["minutes"] == pytest.approx(0.3, rel=0.15)
    worth = found.weights["ratio"]["minutes"]
    cheapest = nx.shortest_path(
        keys["network"], 0, 48, lambda *link: worth * link[2]["minutes"] + link[2]["toll"]
    )
    assert found.recommend(pd.DataFrame({"origin": [0], "destination": [48]}))[0] == cheapest
    busiest = found.shares()["observed"].idxmax()
    assert found.shares(change=f"toll[{busiest}] + 2").loc[busiest, "difference"] < -0.02
    reordered = nx.DiGraph(list(keys["network"].edges(data=True))[::-1])
    renamed = nx.relabel_nodes(reordered, lambda node: f"n{99 - node}")
    routes = table["route"][::-1].map(lambda route: [f"n{99 - node}" for node in route]).to_frame()
    assert sim.fit(routes, **keys | {"network": renamed}).weights["ratio"]["minutes"] == pytest.approx(
        worth, rel=1e-3
    )


def test_routes_as_links_with_u_turns_and_loops(city, tmp_path):
    graph = city.copy()
    nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "minutes"), "length")
    routes = [*choosers.routes(city, "elements", 1, 150)[0]["route"], [0, 1, 0, 7], [0, 1, 8, 7, 0]]
    paths = pd.DataFrame(
        {"path": ["_".join(str(graph[a][b]["id"]) for a, b in nx.utils.pairwise(route)) for route in routes]}
    )
    found = sim.fit(paths, network=graph, route="path", links="id", learners=["ogd"])
    assert found.weights.index.tolist() == ["length", "each link", "left turn", "right turn", "U-turn"]
    assert found.weights["lower"]["length"] > 0
    assert found.links["trips"].sum() == sum(len(route) - 1 for route in routes)
    assert found.hit_rate["ogd"] > 0
    best = found.recommend(paths)
    assert [[route[0], route[-1]] for route in best] == [
        [int(path[:3]), int(path[-3:])] for path in paths["path"]
    ]
    assert found.score()["log_loss"] == pytest.approx(-np.log(found.predict(paths)).mean())
    assert found.shares(change=f"length[{best[0][1]}] * 3").loc[best[0][1], "upper"] < 0
    assert found.shares(change=f"available[{best[0][0]}] = 0").loc[best[0][0], "after"] == 0
    assert sim.load_fit(found.save(tmp_path)).recommend(paths).equals(best)
    with pytest.raises(sim.InputError, match="add --links id"):
        sim.fit(paths, network=graph, route="path")
    with pytest.raises(sim.InputError, match=r"row 0.*link 600 does not start where 500 ends"):
        sim.fit(pd.DataFrame({"path": ["500_600"]}), network=graph, route="path", links="id")


@pytest.mark.parametrize("features", [None, "minutes"])
def test_two_way_streets(city, features):
    graph = city.to_undirected()
    nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, "minutes"), "time")
    table = pd.DataFrame({"via": [nx.shortest_path(graph, 48 - node, node, "time") for node in range(20)]})
    assert (
        sim.fit(table, network=graph, route="via", features=features).recommend(table) == table["via"]
    ).mean() > 0.8


def test_taxi_routes_load_as_they_are(data):
    folder = data / "shanghai"
    keys = {"network": folder / "edge.txt", "nodes": folder / "node.txt", "route": "path", "links": "n_id"}
    found = sim.fit(folder / "train_CV0_size100.csv", **keys)
    scores = found.score(pd.read_csv(folder / "test_CV0.csv")[:300])
    assert scores["hit_rate"] > scores["baseline_hit_rate"] + 0.07
    assert not found.unidentified


def test_exact_shoppers_with_unknown_budgets_are_not_predicted_from_two_draws():
    table, keys, _ = choosers.baskets("none", 0, 60, products=6)
    found = sim.fit(table, **keys | {"budget": None})
    assert found.errors == "none"
    assert (found.predict(table) % 0.5).any()
    assert found.score()["log_loss"] < found.score()["baseline_log_loss"]


@pytest.fixture
def untolled():
    """Trips on a grid with minutes and miles, and no tolls."""
    rng = np.random.default_rng(0)
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4).to_directed())
    for *_, link in graph.edges(data=True):
        link.update(minutes=rng.uniform(2, 9), miles=rng.uniform(2, 9), toll=0.0)

    def cost(tail, head, link):
        return (link["minutes"] + link["miles"]) * np.exp(0.3 * rng.normal())

    ends = (rng.choice(16, 2, replace=False).tolist() for _ in range(200))
    routes = [" ".join(map(str, nx.dijkstra_path(graph, *each, cost))) for each in ends]
    return pd.DataFrame({"nodes": routes}), {"network": {"graph": graph}, "route": "nodes"}


def test_a_feature_that_is_always_zero_takes_nothing_from_the_others(untolled):
    table, keys = untolled
    found = sim.fit(table, **keys, features="minutes, miles, toll")
    assert found.weights["weight"].tolist() == pytest.approx([0.5**0.5, 0.5**0.5, 0], abs=0.15)
    assert (found.weights["upper"] - found.weights["lower"]).max() < 0.4
    with pytest.raises(sim.InputError, match="cannot tell what this change would do"):
        found.shares(change="toll[0->1] = 2")


def test_it_says_when_links_have_no_cost_to_start_from(untolled):
    table, keys = untolled
    assert "all links start from the same cost" in str(sim.fit(table, **keys))
