"""A fresh learner, whose estimate shows nothing wrong, accepts an action exactly when it is in the set."""

from itertools import product

import networkx as nx
import numpy as np
import pytest

import sim
from sim.core.streams import Streams
from sim.worlds.base import WORLDS, Visit


def accepted(action_set, actions):
    found = set()
    for action in actions:
        try:
            sim.learner("ogd", dim=len(action)).observe(action_set, action)
        except sim.InputError as error:
            assert "not in the set" in str(error)
        else:
            found.add(action)
    return found


def test_baskets():
    actions = product([-1, 0, 0.5, 1, 2, 5], repeat=2)
    assert accepted(sim.Basket([0.1, 0.2], 0.3, [2, 1]), actions) == {(0, 0), (1, 0), (2, 0), (0, 1), (1, 1)}


def test_top_k():
    assert accepted(sim.TopK(3, 2), product([-1, 0, 0.5, 1, 2], repeat=3)) == {
        (1, 1, 0),
        (1, 0, 1),
        (0, 1, 1),
    }


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_paths_against_every_short_walk(kind):
    graph = kind([(0, 1), (1, 2), (0, 3), (3, 2), (2, 4), (4, 4)])
    graph.nodes[3]["through"] = False
    paths, walks, routes = sim.Paths(graph, 0, 2), [[0]], set()
    for _ in range(8):
        walks = [[*walk, node] for walk in walks for node in graph[walk[-1]] if node != 3]
        routes |= {tuple(paths.encode(walk)) for walk in walks if walk[-1] == 2}
    actions = [action for action in product([0, -1, -2], repeat=6) if sum(action) >= -6]
    assert accepted(paths, [*actions, (-0.5,) * 6]) == routes & set(actions)


def test_programs():
    keys = {"sense": "minimize", "matrix": [[1, 2]], "relations": ">=", "rhs": [3], "upper": 2}
    kind = WORLDS["program"]
    world = kind(kind.Params.model_validate(keys | {"integer": [True, False]}), Streams())
    points = {tuple(-np.array(point) / world.units): point for point in product([0, 0.5, 1, 3], [0, 1, 1.5])}
    found = accepted(world.action_sets(Visit(0, 1, Streams()))[0], points)
    assert {points[action] for action in found} == {(0, 1.5), (1, 1), (1, 1.5)}
