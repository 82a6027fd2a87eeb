"""Menus, segments and top-k sets against brute force, and the block interface that all sets share."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from sim.sets.base import Oracles
from sim.sets.menus import Menus
from sim.sets.segments import Segments
from sim.sets.top_k import Selections

seeds = st.integers(0, 2**32)


def small(rng, *shape):
    """Few distinct values, so that ties, zeros and duplicates are common."""
    return rng.integers(-2, 3, shape).astype(float)


def menus(rng):
    lists = [small(rng, size, 2) for size in rng.integers(1, 5, 8)]
    return Menus(np.vstack(lists), np.cumsum([0, *map(len, lists)])), lists


def segments(rng):
    ends = small(rng, 8, 2)
    return Segments(ends), [np.array([end, -end]) for end in ends]


def selections(rng):
    items = int(rng.integers(1, 6))
    choose, contexts = int(rng.integers(1, items + 1)), small(rng, 8, int(rng.integers(1, 3)))
    flags = [np.isin(range(items), taken) for taken in combinations(range(items), choose)]
    return Selections(items, choose, contexts), [
        np.array([np.kron(each, z) for each in flags]) for z in contexts
    ]


def own_sets(rng):
    lists = menus(rng)[1]
    return Oracles([sim.Menu(options) for options in lists], 2), lists


every_kind = pytest.mark.parametrize("draw", [menus, segments, selections, own_sets])


@every_kind
@given(seed=seeds, shared=st.booleans())
def test_answers_are_the_best_listed_options(draw, seed, shared):
    sets, lists = draw(rng := np.random.default_rng(seed))
    rounds = rng.integers(8, size=12)
    objectives = small(rng, 1 if shared else 12, sets.dim)
    for index, c, action in zip(
        rounds, np.broadcast_to(objectives, (12, sets.dim)), sets.solve(objectives, rounds), strict=True
    ):
        assert (lists[index] == action).all(axis=1).any()
        assert c @ action == (lists[index] @ c).max()


@every_kind
@given(seed=seeds)
def test_forced_rounds_are_those_with_one_distinct_option(draw, seed):
    sets, lists = draw(np.random.default_rng(seed))
    assert sets.forced().tolist() == [bool((options == options[0]).all()) for options in lists]
    assert not sets.unserved().any()


@every_kind
@given(seed=seeds)
def test_facets_hold_exactly_when_the_choice_is_optimal(draw, seed):
    sets, lists = draw(rng := np.random.default_rng(seed))
    rounds = rng.permutation(8)[:5]
    chosen = np.array([rng.choice(lists[index]) for index in rounds])
    cuts, owners = sets.facets(rounds, chosen)
    for c in small(rng, 10, sets.dim):
        for position, index in enumerate(rounds):
            optimal = c @ chosen[position] == (lists[index] @ c).max()
            assert (cuts[owners == position] @ c >= 0).all() == optimal


@every_kind
@given(seed=seeds)
def test_a_scan_stops_at_the_first_disagreement(draw, seed):
    sets, _ = draw(rng := np.random.default_rng(seed))
    truth, estimate = rng.standard_normal((2, 1, sets.dim))
    chosen, advice = sets.solve(truth, sets.rounds), sets.solve(estimate, sets.rounds)
    expected = next((row for row in range(2, 8) if (chosen[row] != advice[row]).any()), 8)
    assert sets.scan((estimate, sets.rounds, chosen, np.empty_like(chosen)), 2, 8) == expected


def test_ties_follow_the_documented_rules():
    assert sim.Menu([[1, 0], [0, 1]]).argmax([1, 1]).tolist() == [1, 0]
    assert sim.TopK(4, 2).argmax([0, 0, 0, 0]).tolist() == [0, 0, 1, 1]
    assert Segments(np.array([[1.0, 2.0]]))[0].argmax([0, 0]).tolist() == [1, 2]


def test_a_menu_keeps_its_own_copy():
    options = np.eye(2)
    menu = sim.Menu(options)
    options[:] = 0
    menu.argmax([1, 0])[:] = 0
    assert menu.argmax([1, 0]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: sim.Menu([]), "one or more options"),
        (lambda: sim.Menu([[1, 2], [3]]), "rows of one length"),
        (lambda: sim.Menu([[1, np.nan]]), "NaN"),
        (lambda: sim.Menu([[1, 2]]).argmax([1]), "must have 2 numbers"),
        (lambda: sim.Menu([[1, 2]]).argmax([1, np.nan]), "NaN"),
        (lambda: sim.TopK(2, 3), "cannot choose 3 of 2"),
        (lambda: sim.TopK(3, 1.5), "cannot choose 1.5 of 3"),
        (lambda: sim.TopK(2, 1).argmax([np.inf, 0]), "NaN or infinity"),
        (lambda: sim.learner("ogd", 2).observe(np.eye(2), [1, 0]), "use sim.Menu"),
        (lambda: sim.learner("ogd", 2).observe([[1, 0]], [1, 0]), "use sim.Menu"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(sim.InputError, match=message):
        attempt()


@pytest.mark.parametrize("action", [[0, -1, -1], [0, 0.5, 0.5], [5, 5, 5]])
def test_an_action_that_is_not_on_the_menu_is_refused(action):
    with pytest.raises(sim.InputError, match="not in the set"):
        sim.learner("ons", dim=3).observe(sim.Menu([[1, 0, 0], [0, 1, 1]]), action)


@pytest.mark.parametrize(("listed", "observed"), [(np.float64, np.float32), (np.float32, np.float64)])
@pytest.mark.parametrize("row", [0, 1])
@pytest.mark.parametrize("name", ["ogd", "bayes"])
def test_single_precision_names_the_same_option(listed, observed, row, name):
    options = np.array([[0.1, 0.7], [0.9, 0.3]])
    menu, exact, rounded = (
        sim.Menu(options.astype(listed)),
        sim.learner(name, dim=2),
        sim.learner(name, dim=2),
    )
    exact.observe(menu, menu.options[row])
    rounded.observe(menu, options[row].astype(observed))
    assert rounded.estimate.tolist() == exact.estimate.tolist()
    with pytest.raises(sim.InputError, match="not in the set"):
        rounded.observe(menu, options[row] + 1e-5)
