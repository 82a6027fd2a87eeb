from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import linprog

import sim
from sim.core.streams import Streams
from sim.worlds.base import Visit
from sim.worlds.program.world import Program

PAIR = {"sense": "maximize", "matrix": [[1, 1]], "rhs": [4], "rows": ["room"], "columns": ["tea", "jam"]}
PUBLIC = {
    "afiro.mps": {"vary": {"rhs": 0.3, "unavailable": 0.05}},
    "adlittle.mps": {"vary": {"rhs": 0.05}, "cap": 1e4},
    "p0033.mps": {"vary": {"rhs": 0.02, "unavailable": 0.02}},
    "flugpl.mps": {"vary": {"rhs": {"STD1": 0.05, "STD2": 0.05, "STD6": 0.05}}},
    "exmip1.lp": {"vary": {"rhs": 0.05, "bounds": 0.05}, "cap": 100},
}


def offered(count=8, **keys):
    world = Program(Program.Params(**keys), Streams(0))
    return world, world.action_sets(Visit(0, count, Streams(1)))


def run(world, **keys):
    keys = {"learners": ["ogd"], "rounds": 30, "monitor": {"cone": "none"}} | keys
    return sim.run({"world": {"kind": "program"} | world} | keys)


def random_keys(rng):
    return {
        "sense": rng.choice(["maximize", "minimize"]),
        "matrix": rng.integers(-1, 3, (3, 4)),
        "relations": rng.choice(["<=", "<=", ">=", "="], 3).tolist(),
        "rhs": rng.integers(0, 5, 3).tolist(),
        "lower": rng.integers(-1, 1, 4).tolist(),
        "upper": 2,
        "vary": {"rhs": 0.5, "bounds": 0.4, "unavailable": 0.3},
    }


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_integer_programs_agree_with_brute_force(seed):
    keys = random_keys(rng := np.random.default_rng(seed))
    world, sets = offered(integer=True, **keys)
    points = np.array(list(product(range(-1, 4), repeat=4)))
    values, sign = np.hstack([points @ keys["matrix"].T, points]), 1 if keys["sense"] == "maximize" else -1
    for index, (lower, upper) in enumerate(sets.bounds):
        actions = sign * points[((lower <= values) & (values <= upper)).all(axis=1)] / world.units
        c = rng.integers(-2, 3, 4)
        answer = sets[index].argmax(c)
        assert (sets.unserved()[index], sets.forced()[index]) == (len(actions) == 0, len(actions) < 2)
        if len(actions):
            assert (actions == answer).all(axis=1).any()
            assert c @ answer == (actions @ c).max()
        else:
            assert not answer.any()


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_linear_programs_agree_with_a_fresh_interior_point_solve(seed):
    keys = random_keys(rng := np.random.default_rng(seed))
    world, sets = offered(**keys)
    sign, rows = 1 if keys["sense"] == "maximize" else -1, np.vstack([-keys["matrix"], keys["matrix"]])
    for index, bounds in enumerate(sets.bounds):
        limits, c = np.append(-bounds[0, :3], bounds[1, :3]), rng.standard_normal(4)
        kept = np.isfinite(limits)
        solved = linprog(
            -sign * c / world.units, rows[kept], limits[kept], bounds=bounds[:, 3:].T, method="highs-ipm"
        )
        assert c @ sets[index].argmax(1e-9 * c) == pytest.approx(-(solved.fun or 0), abs=1e-7)
        assert sets.unserved()[index] == (solved.status == 2)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_blind_spots_are_the_directions_in_which_the_set_is_flat(seed):
    keys = random_keys(rng := np.random.default_rng(seed)) | {"vary": {}}
    keys |= {"matrix": np.vstack([keys["matrix"]] * 2), "rhs": keys["rhs"] * 2}
    keys["relations"] += rng.choice(["<=", ">="], 3).tolist()  # Some pairs of rows imply an equation.
    world, sets = offered(**keys)
    if not sets.unserved()[0]:
        points = sets[0].argmax_each(rng.standard_normal((60, 4)))
        flat = null_space(np.round(points - points[0], 12), rcond=1e-9)
        assert world.blind_spots().count == flat.shape[1]
        assert world.blind_spots().remove(flat.T) == pytest.approx(0 * flat.T, abs=1e-8)


def test_an_event_that_frees_a_column_lifts_its_blind_spot():
    world = PAIR | {"vary": {"unavailable": {"jam": 1}}}
    assert run(world).estimates.identifiable.tolist() == [True, False]
    assert run(world, events=[{"at": 5, "set": {"unavailable": 0}}]).estimates.identifiable.all()


@pytest.mark.parametrize("name", ["afiro.mps", "adlittle.mps"])
def test_tied_answers_do_not_depend_on_earlier_questions(data, name):
    """With most costs zero, whole faces are optimal, and a start from the last basis would show."""
    rng, keys = np.random.default_rng(0), PUBLIC[name] | {"file": data / "models" / name}
    (world, first), (_, second) = offered(**keys), offered(**keys)
    objectives = rng.integers(-1, 2, (160, world.dim)) * (rng.random((160, world.dim)) < 0.1) * 1.0
    rounds, order = rng.integers(8, size=160), rng.permutation(160)
    assert np.array_equal(
        first.solve(objectives, rounds)[order], second.solve(objectives[order], rounds[order])
    )


@pytest.mark.parametrize("name", ["afiro.mps", "adlittle.mps"])
def test_one_vertex_is_one_action_however_it_is_reached(data, name):
    world, sets = offered(40, file=data / "models" / name, **PUBLIC[name])
    c = np.random.default_rng(0).standard_normal((1, world.dim))
    plain = sets.solve(c, sets.rounds)
    world.solver._basis = lambda costs: None
    assert np.allclose(plain, sets.solve(c, sets.rounds), rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_model_runs(data, name):
    rounds = 3 if name == "flugpl.mps" else 12
    results = run(PUBLIC[name] | {"file": data / "models" / name}, rounds=rounds, learners=["corectron"])
    (row,) = results.summary.itertuples()
    assert (row.status, row.suboptimality) == ("done", 0)
    assert row.unserved < rounds
    assert row.regret >= -1e-6


@pytest.mark.parametrize(
    ("sense", "relation", "regret"), [("minimize", ">=", 4 * 2), ("maximize", "<=", 4 * 2)]
)
def test_users_see_their_own_signs_and_units(sense, relation, regret):
    world = PAIR | {
        "sense": sense,
        "relations": relation,
        "upper": [100, 4],
        "objective": [3, 1],
        "positive": True,
    }
    model, sets = offered(**world)
    best, worse = (sets[0].argmax(np.array(c) * model.units) * model.units for c in ([3, 1], [1, 3]))
    assert best.tolist() == ([0, -4] if sense == "minimize" else [4, 0])
    assert np.dot([3, 1], best - worse) == regret
    assert run(world).estimates.truth.to_numpy() == pytest.approx(np.array([3, 1]) / np.sqrt(10))


def test_the_bundled_scenario_learns_the_profits():
    results = sim.run("production", overrides={"learners": ["metagrad"], "monitor.cone": "none"})
    assert results.estimates.truth.tolist() == pytest.approx([45, 115, 135, 50, 150, 210])
    assert results.estimates.estimate.tolist() == pytest.approx(results.estimates.truth.tolist(), rel=0.1)


def test_what_varies_does_so_within_its_range():
    vary = {"rhs": {"room": {"uniform": [2, 8]}}, "bounds": {"tea": 0.5}, "unavailable": {"jam": 0.25}}
    room, tea, jam = offered(4000, **PAIR, upper=2, vary=vary)[1].bounds[:, 1].T
    assert (room.min(), room.max(), tea.min(), tea.max()) == pytest.approx((2, 8, 1, 3), abs=0.02)
    assert (set(jam), (jam == 0).mean()) == ({0, 2}, pytest.approx(0.25, abs=0.03))


def test_a_small_move_leaves_whole_bounds_alone():
    keys = PAIR | {"rhs": [1], "upper": 1, "integer": True, "vary": {"rhs": 0.2, "bounds": 0.2}}
    assert (offered(50, **keys)[1].bounds[:, 1] == 1).all()


def test_infeasible_rounds_are_counted_and_skipped():
    events = [{"at": 11, "set": {"rhs": {"room": -1}}}, {"at": 18, "set": {"rhs": {"room": 4}}}]
    (row,) = run(PAIR, events=events).summary.itertuples()
    assert (row.status, row.rounds, row.unserved) == ("done", 30, 7)
    assert row.hit_rate == pytest.approx(1 - row.mistakes / 23)


@pytest.mark.parametrize("integer", [False, True])
def test_an_unbounded_estimate_names_the_key_that_bounds_it(integer):
    world = PAIR | {"sense": "minimize", "relations": ">=", "integer": integer}
    agents = [{"objective": [1, 2], "drift": {"at": 5, "to": [2, 1]}}]  # So that it must err once.
    (error,) = run(world, agents=agents).summary.error
    assert error.startswith("round ")
    assert "unbounded" in error
    assert "`world.cap`" in error
    for remedy in ({"cap": 10}, {"positive": True}):
        assert run(world | remedy, agents=agents).summary.status.tolist() == ["done"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"matrix": None}, "give a model"),
        ({"sense": None}, "sense: this key is required"),
        ({"file": __file__}, "give `file` or `matrix`"),
        ({"matrix": [[1, 1], [1]]}, "matrix.1: this row has 1 numbers"),
        ({"objective": [1]}, "objective: the matrix has 2 columns"),
        ({"columns": ["a", "a"]}, "two columns are called 'a'"),
        ({"relations": "<"}, "relations"),
        ({"lower": 3, "upper": ["inf", 2]}, "'jam' must be at least 3, but at most 2"),
        ({"vary": {"rhs": {"rom": 0.1}}}, "no row 'rom'. Did you mean 'room'"),
        ({"vary": {"rhs": 20}}, "vary.rhs"),
        ({"objective": [1, -1], "positive": True}, "cannot be negative"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(sim.InputError, match=message):
        run(PAIR | keys)
