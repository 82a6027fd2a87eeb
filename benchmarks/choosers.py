"""Made-up logs with a known truth. They are drawn with NumPy and SciPy, and owe nothing to the estimators."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra


def travel(rng, shape):
    return {"fare": rng.uniform(1, 12, shape), "minutes": rng.uniform(10, 60, shape)} | {
        "changes": rng.integers(0, 3, shape)
    }


def flags(rng, shape):
    return {"price": rng.uniform(1, 15, shape), "minutes": rng.uniform(10, 70, shape)} | {
        "flag": rng.random(shape) < 0.3
    }


def constants(rng, shape):
    return {"price": rng.uniform(1, 9, shape)}


def collinear(rng, shape):
    features = travel(rng, shape)
    return features | {"fare": 15 - features["minutes"] / 5 + rng.normal(0, 0.5, shape)}


def rare_flag(rng, shape):
    return travel(rng, shape) | {"changes": rng.random(shape) < 0.01}


def long_tails(rng, shape):
    return travel(rng, shape) | {"fare": rng.lognormal(1.3, 1, shape), "minutes": rng.lognormal(3, 1, shape)}


# The features, their weights with the price's first, the number of options, and the options' constants.
MENUS = {
    "travel": (travel, [-0.4, -0.1, -0.8], 4, None),
    "flags": (flags, [-0.2, -0.05, 0.5], 10, None),
    "constants": (constants, [-0.5], 6, [0, -1, 0.8, -0.6, 1.2, 0.5]),
    "collinear": (collinear, [-0.4, -0.1, -0.8], 3, None),
    "rare flag": (rare_flag, [-0.4, -0.1, -2], 4, None),
    "long tails": (long_tails, [-0.4, -0.1, -0.8], 4, None),
}


def listed(menu, errors, seed, count=5000, each=10):
    """A long table, the keys that fit it, and the true ratios to the price. People make `each` choices."""
    make, weights, size, own = MENUS[menu]
    rng, shape = np.random.default_rng(seed), (count, size)
    features = make(rng, shape)
    tastes = np.tile(weights, (count, 1))
    if errors in ("weights", "weights and logit"):
        tastes = tastes * (1 + 0.4 * rng.normal(size=tastes.shape))
    if errors == "isotropic":  # As the behaviour `perturbed` errs.
        tastes = tastes + 0.3 * np.linalg.norm(weights) / np.sqrt(len(weights)) * rng.normal(
            size=tastes.shape
        )
    if errors == "people":
        tastes = tastes * (1 + 0.4 * rng.normal(size=(count // each, len(weights)))).repeat(each, axis=0)
    utilities = np.einsum("fso,sf->so", np.array(list(features.values()), float), tastes) + (own or 0)
    if errors in ("normal", "Student", "Cauchy"):
        utilities += rng.standard_t({"normal": 1e6, "Student": 2, "Cauchy": 1}[errors], shape)
    elif errors not in ("none", "weights", "isotropic"):
        utilities += rng.gumbel(size=shape)
    taken = utilities.argmax(axis=1)
    if errors == "lapses":
        taken = np.where(rng.random(count) < 0.1, rng.integers(0, size, count), taken)
    table = pd.DataFrame({name: values.ravel().astype(float) for name, values in features.items()})
    situation, option = np.divmod(np.arange(len(table)), size)
    table = table.assign(situation=situation, option=option, person=situation // each)
    table["taken"] = option == taken[situation]
    price, *others = features
    if errors in ("typo", "chosen typo"):
        table.loc[table.index[table["taken"] == (errors == "chosen typo")][7], price] = 99999
    keys = {"situation": "situation", "alternative": "option", "chosen": "taken", "relative_to": price}
    keys |= {"features": list(features)} | ({"constants": True, "reference": "0"} if own else {})
    truth = dict(zip(others, weights[1:], strict=True))
    truth |= {f"{option} (vs 0)": value for option, value in enumerate(own or []) if option}
    return table, keys, pd.Series(truth) / weights[0]


def misjudged(values, errors, rng):
    """Each value of a product or a link, as one chooser sees it."""
    if errors in ("elements", "Student"):
        return values * np.exp(0.3 * rng.standard_t(3 if errors == "Student" else 1e6, values.shape))
    return values


def baskets(errors, seed, count=600, products=10, budgets=True):
    """Receipts of shoppers who try every basket. The truth is each product's value over the first's."""
    rng = np.random.default_rng(seed)
    usual = rng.uniform(1.5, 6, products)
    values = usual * rng.lognormal(0, 0.25, products)
    prices = (usual * rng.uniform(0.6, 1.4, (count, products))).round(2)
    purses = rng.uniform(8, 25, count).round(2)
    every = (np.arange(2**products)[:, None] >> np.arange(products)) & 1
    worth = misjudged(np.tile(values, (count, 1)), errors, rng) @ every.T
    bought = every[np.where(prices @ every.T <= purses[:, None] + 1e-9, worth, -1).argmax(axis=1)]
    names = [f"p{index}" for index in range(products)]
    table = pd.DataFrame({"visit": np.arange(count).repeat(products), "product": names * count})
    table = table.assign(price=prices.ravel(), units=bought.ravel(), purse=purses.repeat(products))
    keys = {"situation": "visit", "alternative": "product", "chosen": "units", "price": "price"}
    keys |= {"relative_to": "p0"} | ({"budget": "purse"} if budgets else {})
    return table, keys, pd.Series(values / values[0], names)[1:]


def routes(graph, errors, seed, count=500):
    """Trips on a graph whose links have `minutes`, and here get tolls. A minute is worth 0.3 of a toll."""
    rng, nodes = np.random.default_rng(seed), list(graph)
    tails, heads = np.array([(nodes.index(tail), nodes.index(head)) for tail, head in graph.edges]).T
    minutes = np.array([value for *_, value in graph.edges(data="minutes")])
    tolls = rng.uniform(0, 1, len(minutes)) * (rng.random(len(minutes)) < 0.3)
    graph, trips = graph.copy(), []
    for (*_, link), toll in zip(graph.edges(data=True), tolls, strict=True):
        link["toll"] = toll
    while len(trips) < count:
        origin, node = rng.choice(len(nodes), 2, replace=False)
        worth = 0.3 * np.exp(0.4 * rng.normal() * (errors == "weights"))
        costs = sparse.csr_array(
            (misjudged(worth * minutes + tolls, errors, rng), (tails, heads)), (len(nodes),) * 2
        )
        earlier, route = dijkstra(costs, indices=origin, return_predecessors=True)[1], [node]
        while earlier[route[-1]] >= 0:
            route.append(earlier[route[-1]])
        trips += [[nodes[each] for each in route[::-1]]] * (len(route) > 1)
    keys = {"network": graph, "route": "route", "features": ["minutes", "toll"], "relative_to": "toll"}
    return pd.DataFrame({"route": trips}), keys, pd.Series({"minutes": 0.3})


def binary_programs(rng, count, size=8, rows=6):
    """The feasible points of each: binary x with Ax ≤ b, for A uniform in ±1 and b in (−1, 0)."""
    every, found = (np.arange(2**size)[:, None] >> np.arange(size)) & 1, []
    while len(found) < count:
        feasible = (every @ rng.uniform(-1, 1, (size, rows)) <= rng.uniform(-1, 0, rows)).all(axis=1)
        found += [every[feasible].astype(float)] * bool(feasible.any())
    return found


class Cheapest:
    """An oracle with nothing but `argmax`. Actions are minus the points, since the program minimizes."""

    def __init__(self, points):
        self.points = points

    def argmax(self, costs):
        return -self.points[(self.points @ costs).argmin()]
