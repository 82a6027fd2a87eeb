"""Known coefficients, and a matrix that varies."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, milp

import sim
from sim.core.streams import Streams
from sim.worlds.base import Visit
from sim.worlds.program.world import Program

PLANT = {
    "sense": "maximize",
    "columns": ["doors", "windows", "overtime", "idle"],
    "objective": [30, 50, -12, 0],
    "matrix": [[3, 4, -1, 1]],
    "relations": "=",
    "rhs": [100],
    "upper": [40, 20, 60, 500],
    "known": ["overtime", "idle"],
}


def offered(count, **keys):
    world = Program(Program.Params(**keys), Streams(0))
    return world, world.action_sets(Visit(0, count, Streams(1)))


def run(world, **keys):
    keys = {"learners": ["bayes"], "rounds": 200, "monitor": {"cone": "none"}} | keys
    return sim.run({"world": {"kind": "program"} | world} | keys)


@pytest.mark.parametrize("integer", [False, True])
def test_answers_agree_with_scipy_in_any_order(integer):
    rng = np.random.default_rng(0)
    matrix = rng.integers(0, 5, (3, 5))
    keys = {"sense": "minimize", "matrix": matrix, "rhs": [9, 8, 7], "upper": 4, "integer": integer}
    world, sets = offered(8, **keys, known={"x2": -2, "x4": 0.5}, vary={"matrix": {"r1": 0.5, "r3": 0.2}})
    assert world.names() == ["x1", "x3", "x5", "known"]
    objectives = rng.standard_normal((8, 4))
    answers = sets.solve(objectives * world.units, sets.rounds)
    for index, (a, b, c, weight) in enumerate(objectives):
        rows = sets.matrix(index).toarray()
        assert (abs(rows - matrix) <= [[0.5], [0], [0.2]] * matrix).all()
        assert (rows != matrix).any()
        costs, limits = [a, -2 * weight, b, 0.5 * weight, c], LinearConstraint(rows, ub=[9, 8, 7])
        best = milp(costs, constraints=limits, bounds=(0, 4), integrality=[integer] * 5)
        assert -answers[index] * world.units @ objectives[index] == pytest.approx(best.fun, abs=1e-5)
    assert np.array_equal(sets.solve(objectives[::-1] * world.units, sets.rounds[::-1]), answers[::-1])


def test_a_known_cost_gives_the_others_their_scale():
    agents = [{"objective": {"doors": 33, "windows": 45}}]
    estimates = run(PLANT | {"vary": {"rhs": 0.3, "matrix": 0.5}}, agents=agents).estimates
    assert estimates["ratio"].tolist() == pytest.approx([33, 45, 1], rel=0.05)


@pytest.mark.parametrize(
    ("keys", "hidden"),
    [
        ({}, 0),
        ({"known": ["overtime"]}, 1),
        ({"known": ["idle"]}, 0),
        ({"known": {"overtime": -2, "idle": 2}}, 1),
        ({"known": [], "vary": {"matrix": 0.1}}, 0),
        (
            {"matrix": [[3, 4, -1, 1], [1, 0, -2, 2]], "rhs": [100, 10], "known": {"overtime": 0, "idle": 0}},
            1,
        ),
    ],
)
def test_hidden_directions_are_those_in_which_no_set_varies(keys, hidden):
    world, sets = offered(4, **PLANT | keys)
    probes = np.random.default_rng(0).standard_normal((30, world.dim))
    answers = np.array([sets.solve(probe[None], sets.rounds) for probe in probes])
    flat = null_space((answers - answers[0]).reshape(-1, world.dim), rcond=1e-8).T
    assert world.blind_spots().count == len(flat) == hidden
    assert np.allclose(world.blind_spots().remove(flat), 0)


def test_a_round_is_forced_if_only_helpers_can_move_and_their_cap_is_counted():
    keys = PLANT | {"upper": [0, 0, 60, 500], "known": {"overtime": 0, "idle": 0}}
    assert offered(2, **keys)[1].forced().all()
    capped = run(PLANT | {"upper": [40, 20, "none", 500], "known": {"overtime": -1}, "cap": 5}, rounds=4)
    assert capped.summary["capped"].item() == 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"known": ["overtim"]}, "no column 'overtim'. Did you mean"),
        ({"known": PLANT["columns"]}, "nothing to learn"),
        ({"vary": {"matrix": {"doors": 0.1}}}, "no row 'doors'"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(sim.InputError, match=message):
        run(PLANT | keys)
