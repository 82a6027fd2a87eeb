import tracemalloc
from itertools import combinations, permutations, product
from math import comb, factorial, log10, pi

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import kstest

import sim
from sim.core.streams import Streams
from sim.engine.engine import Engine
from sim.geometry.sampler import hit_and_run
from sim.metrics.cone import ConeWatch
from sim.scenario.load import check, open_document
from sim.sets.base import Oracles
from sim.sets.routes import Routes
from sim.sets.segments import Segments

SLACK = {"sample": (0.15, 0.02), "estimate": (0.5, 0.05)}


class OnlyArgmax:
    def __init__(self, offer):
        self.argmax = offer.argmax


def sides(normals):
    return [(sim.Menu([normal, -normal]), normal) for normal in normals]


def closed_form(name, dim):
    axes = np.eye(dim)
    if name == "signs":
        return sides(axes), -dim * log10(2)
    if name == "order":
        return sides(axes[:-1] - axes[1:]), -log10(factorial(dim))
    count = dim // {"half": 2, "quarter": 4}[name]
    return [(sim.TopK(dim, count), axes[:count].sum(axis=0))], -log10(comb(dim, count))


def assert_near(volume, exact, method):
    absolute, relative = SLACK[method]
    assert abs(volume - exact) <= absolute + relative * abs(exact)


def has_interior(cuts):
    return linprog(np.zeros(cuts.shape[1]), -cuts, -np.ones(len(cuts)), bounds=(None, None)).status == 0


@pytest.mark.parametrize("method", SLACK)
@pytest.mark.parametrize(
    ("name", "dim"), [*product(["signs", "order", "quarter"], [4, 20, 50]), ("half", 4), ("half", 20)]
)
def test_closed_forms(name, dim, method):
    rounds, exact = closed_form(name, dim)
    assert_near(sim.cone_volume(rounds, dim, method), exact, method)


@pytest.mark.parametrize("method", SLACK)
@pytest.mark.parametrize("seed", range(6))
def test_spherical_triangles(seed, method):
    normals = np.random.default_rng(seed).standard_normal((3, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    excess = sum(pi - np.arccos(a @ b) for a, b in combinations(normals, 2)) - pi
    assert_near(sim.cone_volume(sides(normals), 3, method), log10(excess / (4 * pi)), method)


@pytest.mark.parametrize("method", SLACK)
@pytest.mark.parametrize("wrap", [lambda menu: menu, OnlyArgmax])
def test_redundant_cuts_and_separation_give_the_closed_forms(wrap, method):
    orders = sim.Menu(list(permutations(range(7))))
    assert_near(sim.cone_volume([(wrap(orders), range(7))] * 3, 7, method), -log10(5040), method)
    subsets = sim.Menu([np.isin(range(14), some) for some in combinations(range(14), 5)])
    assert_near(sim.cone_volume([(wrap(subsets), subsets.options[0])], 14, method), -log10(2002), method)


def test_the_standard_error_is_the_size_of_the_real_error():
    rounds, exact = closed_form("order", 8)
    volumes = [sim.cone_volume(rounds, 8, "sample", seed=seed) for seed in range(30)]
    assert 0.6 < np.sqrt(np.mean([((each - exact) / each.error) ** 2 for each in volumes])) < 1.8


@pytest.mark.parametrize("method", SLACK)
def test_costs_are_measured_within_the_positive_directions(method):
    rounds, exact = closed_form("order", 6)
    assert_near(sim.cone_volume(rounds, 6, method, domain="box"), exact, method)
    assert sim.cone_volume(sides(np.eye(6)), 6, method, domain="simplex") == pytest.approx(0, abs=0.1)
    assert sim.cone_volume(sides(-np.eye(6)[:1]), 6, method, domain="box").empty_round == 1
    assert sim.cone_volume([], 6, method) == 0


@pytest.mark.parametrize("domain", ["ball", "box"])
@pytest.mark.parametrize("wrap", [lambda menu: menu, OnlyArgmax])
def test_the_plane_is_exact(wrap, domain):
    rng = np.random.default_rng(1)
    menus = [sim.Menu(options) for options in rng.standard_normal((6, 7, 2))]
    rounds = [(wrap(menu), menu.argmax([2.0, 1.0])) for menu in menus]
    angles = (np.arange(200_000) + 0.5) / 200_000 * (2 * pi if domain == "ball" else pi / 2)
    grid = np.array([np.cos(angles), np.sin(angles)])
    agree = [(menu.options @ grid).argmax(axis=0) == (menu.options @ [2, 1]).argmax() for menu in menus]
    volume = sim.cone_volume(rounds, 2, domain=domain)
    assert 10**volume == pytest.approx(np.all(agree, axis=0).mean(), abs=1e-5)
    assert (volume.kind, volume.error) == ("exact", 0)


@pytest.mark.parametrize("dim", [1, 2, 3, 10])
@pytest.mark.parametrize("seed", range(4))
def test_the_round_that_empties_the_cone(dim, seed):
    rng = np.random.default_rng(seed)
    ends = rng.standard_normal((400, dim))
    chosen = ends * np.sign(ends[:, :1] + 0.2 * rng.standard_normal((400, 1)))
    watch = ConeWatch(dim, "estimate", False, Streams(), np.arange(1, 401))
    watch.add(Segments(ends), chosen)
    watch.finish()
    fatal = watch.present.empty_round
    assert has_interior(chosen[: fatal - 1]) and not has_interior(chosen[:fatal])
    assert np.isnan(watch.present.log10) and watch.arc is None
    volume = sim.cone_volume(sides(chosen), dim)
    assert (volume, volume.empty_round) == (-np.inf, fatal)


@pytest.mark.parametrize("seed", range(12))
def test_the_round_that_empties_a_network_is_that_of_all_its_routes(seed):
    rng, graph = np.random.default_rng(seed), nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4))
    trips, costs = rng.permuted(np.tile(range(12), (200, 1)), axis=1)[:, :2], rng.uniform(1, 2, 17)
    routes = Routes(sim.Roads(graph), trips)
    chosen = routes.solve(costs * np.exp(0.1 * rng.standard_normal((200, 17))), routes.rounds)
    watch = ConeWatch(17, "estimate", True, Streams(), np.array([200]))
    watch.add(routes, chosen)
    watch.finish()
    cuts = [np.eye(17)]
    for trip, action in zip(trips[: watch.empty_round].tolist(), chosen, strict=False):
        rivals = np.array([routes.roads.encode(path) for path in nx.all_simple_paths(graph, *trip)])
        cuts.append((action - rivals)[(action != rivals).any(axis=1)])
    assert has_interior(np.vstack(cuts[:-1])) and not has_interior(np.vstack(cuts))


@pytest.mark.parametrize("dim", [2, 5])
def test_a_tie_leaves_no_interior(dim):
    assert sim.cone_volume(sides(np.eye(dim)[[0, 1, 0]] * [[1], [1], [-1]]), dim).empty_round == 3


@pytest.mark.parametrize(
    "world",
    [
        {"kind": "menu", "dim": 2},
        {"kind": "menu", "dim": 4, "options": 40},
        {"kind": "shop", "products": 2, "price_noise": 2},
        {"kind": "shop", "products": 8, "sold_out": 0.3},
        {"kind": "tomography", "cells": [2, 3]},
    ],
)
def test_the_block_size_changes_nothing_and_the_cone_never_grows(world):
    scenario = check(open_document({"world": world, "rounds": 300, "learners": ["ogd"]}))
    first, *others = (Engine(scenario, 0, size).run().curves["log10_cone_volume"] for size in (1, 7, 300))
    for other in others:
        np.testing.assert_allclose(other, first, rtol=1e-9)
    measured = first[~np.isnan(first)]
    assert len(measured) > 5 and measured[-1] < -0.5 and (np.diff(measured) <= 0).all()


def quiet(world, rounds, **keys):
    return {"world": world, "rounds": rounds, "learners": ["ogd"]} | keys


def measured(results):
    return results.curves.set_index("round")["log10_cone_volume"].dropna()


RAYS = {"kind": "tomography", "cells": [5, 10], "nodes_per_cell": 2}


@pytest.mark.parametrize("world", [{"kind": "shop", "products": 12, "price_noise": 2}, "network", RAYS])
def test_a_figure_does_not_depend_on_the_rounds_to_come(world):
    short, long = (measured(sim.run(quiet(world, rounds))) for rounds in (512, 700))
    assert len(shared := short.index.intersection(long.index)) >= 2 and short.index[-1] == 512
    assert short[shared].tolist() == long[shared].tolist()


def assignments(size):
    """Every vertex is degenerate, so a basis shows only some of its edges."""
    matrix = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    keys = {"matrix": matrix.tolist(), "rhs": [1] * 2 * size, "upper": 1, "vary": {"unavailable": 0.4}}
    return {"kind": "program", "sense": "maximize"} | keys


@pytest.mark.parametrize(
    ("world", "rounds"),
    [
        ({"kind": "network", "generator": {"kind": "grid", "size": 4}}, 300),
        (RAYS, 150),
        (RAYS, 8),
        (assignments(4), 40),
    ],
)
def test_neighbours_give_the_figure_that_a_long_search_with_the_oracle_does(world, rounds):
    engine, pairs = Engine(check(open_document(quiet(world, rounds)))), []
    record = engine.run(lambda _, __, block: pairs.extend(zip(block.sets, block.chosen, strict=True)))
    bare = [(OnlyArgmax(offer), action) for offer, action in pairs]
    domain = "box" if engine.plan.world.domain.positive else "ball"
    searched = sim.cone_volume(bare, engine.plan.world.dim, domain=domain)
    assert_near(record.summary[0]["log10_cone_volume"], searched, "estimate")


def test_a_run_in_progress_shows_only_what_was_measured():
    simulation = sim.Simulation(quiet({"kind": "menu", "dim": 5}, 300))
    simulation.run(until=101)
    midway = simulation.results()
    assert midway.summary["log10_cone_volume"].isna().all()
    assert midway.curves["round"].iloc[-1] == 100 and measured(midway).index.tolist() == [4, 8, 16, 32, 64]
    assert midway.plot("cone").axes[0].lines[0].get_xdata().tolist() == [4, 8, 16, 32, 64]
    simulation.run()
    assert measured(simulation.results())[:5].tolist() == measured(midway).tolist()


def test_an_interrupted_run_has_no_last_figure_but_in_the_plane():
    for dim in (2, 5):
        engine = Engine(check(open_document(quiet({"kind": "menu", "dim": dim}, 3000))), 0, 101)
        (row,) = engine.run(lambda engine, *_: engine.stop()).summary
        whole = sim.run(quiet({"kind": "menu", "dim": dim}, 101)).summary["log10_cone_volume"][0]
        assert (row["rounds"], row["log10_cone_volume"]) == (101, whole if dim == 2 else None)


def test_an_oracle_that_fails_when_asked_again_is_blamed_for_its_own_round():
    class Broken:
        def argmax(self, c):
            raise ValueError("no more")

    watch, offers = ConeWatch(3, "estimate", False, Streams(), np.array([4])), sides(np.eye(3))
    watch.add(Oracles([OnlyArgmax(offers[0][0]), Broken()], 3), np.eye(3)[:2])
    with pytest.raises(sim.RunError, match=r"^round 2: the oracle failed.*no more"):
        watch.add(Oracles([offers[2][0]] * 2, 3), np.eye(3)[[2, 2]])


def test_screening_keeps_the_cuts_that_matter():
    ends = np.random.default_rng(0).standard_normal((4000, 12))
    chosen = ends * np.sign(ends[:, :1])
    watch = ConeWatch(12, "estimate", False, Streams(), np.array([4000]))
    watch.add(Segments(ends), chosen)
    watch.finish()
    assert watch.present.log10 == pytest.approx(sim.cone_volume(sides(chosen), 12, "sample"), abs=0.4)


def test_a_long_run_takes_no_more_memory():
    rng, watch = np.random.default_rng(0), ConeWatch(4, "estimate", False, Streams(), np.array([10**6]))
    held = []
    tracemalloc.start()
    for _ in range(100):
        ends = rng.standard_normal((10_000, 4))
        watch.add(Segments(ends), ends * np.sign(ends[:, :1]))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    watch.finish()
    assert held[-1] < held[9] + 200_000
    assert -20 < watch.present.log10 < -14  # About 3 log₁₀ T.


def test_hit_and_run_is_uniform_in_a_simplex():
    rng = np.random.default_rng(0)
    walls, floors = np.vstack([np.eye(4), -np.ones(4)]), np.array([0, 0, 0, 0, -1.0])
    points = hit_and_run(np.full((2000, 4), 0.01), walls, floors, 5.0, rng.standard_normal((300, 4)), rng)
    assert kstest(points[:, 0], "beta", (1, 4)).pvalue > 0.01
    assert kstest(points.sum(axis=1), "beta", (4, 1)).pvalue > 0.01


@pytest.mark.parametrize(
    ("rounds", "keys", "message"),
    [
        ([(sim.TopK(3, 1), [1, 1, 0])], {}, "round 1: the action is not in the set"),
        ([(sim.TopK(3, 1), [1, 0])], {}, "round 1: the action must have 3 numbers"),
        ([(sim.TopK(4, 1), [1, 0, 0])], {}, "dimension 4, not 3"),
        ([sim.TopK(3, 1)], {}, "expected a pair"),
        ([], {"method": "exact"}, "method"),
        ([], {"domain": "bal"}, "Did you mean 'ball'"),
    ],
)
def test_bad_input(rounds, keys, message):
    with pytest.raises(sim.InputError, match=message):
        sim.cone_volume(rounds, 3, **keys)
