from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import sim
from sim.core.streams import Streams
from sim.sets.base import Oracles
from sim.sets.baskets import Baskets
from sim.sets.contexts import Contextual
from sim.sets.routes import Routes
from sim.worlds.base import Visit
from sim.worlds.program.world import Program
from sim.worlds.tomography.rays import ray_grid


def as_set(actions):
    return {tuple(action) for action in np.round(actions, 7) + 0.0}


def every_route(roads, graph, trip):
    allowed = graph.subgraph(node for node in graph if node in trip or graph.nodes[node]["through"])
    if trip[0] == trip[1]:
        return set()
    return as_set([roads.encode(path) for path in nx.all_simple_edge_paths(allowed, *trip)])


@pytest.mark.parametrize("kind", [nx.MultiDiGraph, nx.MultiGraph])
@pytest.mark.parametrize("seed", range(8))
def test_detours_are_simple_routes_best_first_whatever_the_choice(kind, seed):
    rng, graph = np.random.default_rng(seed), kind()
    graph.add_nodes_from((node, {"through": rng.random() < 0.8}) for node in range(6))
    graph.add_edges_from(rng.integers(6, size=(14, 2)).tolist())
    routes = Routes(sim.Roads(graph), np.array(list(product(graph, repeat=2))))
    costs, other = rng.random((2, 1, 14))
    chosen, best = routes.solve(other, routes.rounds), routes.solve(costs, routes.rounds)
    cuts, owners = routes.neighbours(routes.rounds, chosen, costs, 30)
    assert len(cuts) and cuts.any(axis=1).all()
    for row, trip in enumerate(routes.trips.tolist()):
        rivals = chosen[row] - cuts[owners == row]
        assert as_set(rivals) <= every_route(routes.roads, graph, trip) and len(as_set(rivals)) == len(rivals)
        assert (np.diff(rivals @ costs[0]) <= 1e-12).all()
        assert (best[row] == chosen[row]).all() or (rivals[0] == best[row]).all()
    few, _ = routes.neighbours(routes.rounds, chosen, costs.repeat(len(routes), axis=0), 1)
    np.testing.assert_array_equal(few, cuts[np.unique(owners, return_index=True)[1]])


def test_the_second_best_route_of_an_acyclic_network_comes_first():
    graph = nx.convert_node_labels_to_integers(nx.DiGraph(nx.grid_2d_graph(4, 4).edges))
    offer = sim.Paths(graph, 0, 15)
    actions = np.array([offer.encode(path) for path in nx.all_simple_paths(graph, 0, 15)])
    for costs in np.random.default_rng(0).random((10, 24)):
        first, second = actions[(-actions @ costs).argsort()[:2]]
        cuts, _ = Oracles([offer], 24).neighbours(np.array([0]), first[None], costs[None], 1)
        np.testing.assert_array_equal(cuts, [first - second])


def test_rays_that_cross_the_same_cells_alike_are_one_action():
    roads, border = ray_grid(3, 3, 3, 1.0, 1.0)
    rays, slowness = Routes(roads, np.array([border[:9], border[-9:]]).T), np.linspace(1, 2, 9)[None] ** 2
    cuts, owners = rays.neighbours(rays.rounds, rays.solve(slowness, rays.rounds), slowness, 12)
    assert (abs(cuts).max(axis=1) > 1e-3).all() and (cuts @ slowness[0] > -1e-12).all()
    assert len(as_set(np.column_stack([owners, cuts]))) == len(cuts) == 9 * 12


def program(rng, **keys):
    keys |= {"matrix": rng.uniform(0.2, 2, (3, 4)), "rhs": [4, 5, 6], "upper": 2.5, "vary": {"rhs": 0.3}}
    return Program(Program.Params(**keys), Streams(0)).action_sets(Visit(0, 3, Streams(1)))


@pytest.mark.parametrize("sense", ["maximize", "minimize"])
@pytest.mark.parametrize("seed", range(4))
def test_a_program_lists_exactly_the_adjacent_vertices(sense, seed):
    rng = np.random.default_rng(seed)
    sets, sign = program(rng, sense=sense), 1 if sense == "maximize" else -1
    objectives, others = rng.standard_normal((2, 3, 4))
    chosen, best = sets.solve(others, sets.rounds), sets.solve(objectives, sets.rounds)
    cuts, owners = sets.neighbours(sets.rounds, chosen, objectives, 9)
    for row, (lower, upper) in enumerate(sets.bounds):
        walls = np.vstack([sets.matrix(row).toarray(), np.eye(4), -np.eye(4)])
        limits, near = np.append(upper, -lower[3:]), []
        tight = np.isclose(walls @ (sign * best[row] * sets.units), limits)
        for some in map(list, combinations(range(len(walls)), 4)):
            if tight[some].sum() >= 3 and abs(np.linalg.det(walls[some])) > 1e-9:
                vertex = np.linalg.solve(walls[some], limits[some])
                near += [sign * vertex / sets.units] * bool((walls @ vertex <= limits + 1e-9).all())
        assert as_set(chosen[row] - cuts[owners == row]) == as_set(near) - as_set([chosen[row]])
        assert (np.diff(cuts[owners == row] @ objectives[row]) >= 0).all()


def test_an_integer_program_lists_none():
    sets = program(np.random.default_rng(0), sense="maximize", integer=True)
    assert sets.neighbours(sets.rounds, np.zeros((3, 4)), np.ones((1, 4)), 9) is None


def test_a_context_lifts_the_neighbours():
    routes = Routes(sim.Roads(nx.cycle_graph(4)), np.array([[0, 2], [1, 3]]))
    sets, objective = Contextual(routes, np.array([[2.0, 1], [3, 1]])), np.arange(1.0, 9)[None] ** 2
    chosen = sets.solve(objective, sets.rounds)
    cuts, _ = sets.neighbours(sets.rounds, chosen, objective, 3)
    np.testing.assert_array_equal(2 * chosen - cuts, -np.tile(sets.contexts, 4))


def test_joined_blocks_answer_as_their_parts():
    rng, roads = np.random.default_rng(0), sim.Roads(nx.cycle_graph(4))
    for block in (
        lambda: Routes(roads, rng.integers(4, size=(5, 2))),
        lambda: Baskets(rng.integers(1, 9, (5, 4)) * 1.0, np.full(5, 9.0), rng.integers(3, size=(5, 4))),
        lambda: Oracles([sim.Menu(options) for options in rng.random((5, 3, 4))], 4),
    ):
        parts, objective = [(block(), np.array([1, 4])), (block(), np.array([0, 2, 3]))], rng.random((1, 4))
        sets, rounds = parts[0][0].joined(parts)
        assert parts[0][0].kin == parts[1][0].kin == sets.kin
        apart = [each.solve(objective, some) for each, some in parts]
        np.testing.assert_array_equal(sets.solve(objective, rounds), np.vstack(apart))


def test_a_neighbour_that_is_the_choice_gives_no_cut_of_rounding_errors():
    rng = np.random.default_rng(0)
    for _ in range(30):
        sets, (objectives, others) = program(rng, sense="maximize"), rng.random((2, 3, 4))
        cuts, _ = sets.neighbours(sets.rounds, sets.solve(others, sets.rounds), objectives, 9)
        assert abs(cuts).max(axis=1).min() > 1e-9
