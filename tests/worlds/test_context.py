"""A context on any world, and the contextual grid."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sim
from sim.checks.contract import Contract
from sim.core.streams import Streams
from sim.engine.engine import Engine
from sim.scenario.load import check, open_document
from sim.sets.contexts import Contextual
from sim.sets.menus import Menus
from sim.sets.staircases import Staircases, steps_of
from sim.worlds.base import WORLDS, Visit

QUIET = {"monitor": {"cone": "none"}, "learners": ["corectron"]}
WORLDS_WITH_CONTEXT = {
    "menu": {"dim": 3, "context": 2},
    "network": {"generator": {"size": 3}, "context": ["rain"]},
    "shop": {"products": 4, "stock": {"initial": 3}, "context": {"features": 2, "strength": 1}},
}


def engine(scenario, block_size=None):
    return Engine(check(open_document(QUIET | scenario)), block_size=block_size)


def test_contextual_menus_are_menus_of_products():
    rng = np.random.default_rng(0)
    options, contexts = rng.standard_normal((40, 4, 3)), rng.standard_normal((40, 2))
    starts = 4 * np.arange(41)
    ours = Contextual(Menus(options.reshape(-1, 3), starts), contexts)
    listed = Menus(np.einsum("toi,tj->toij", options, contexts).reshape(-1, 6), starts)
    truth = rng.standard_normal((1, 6))
    chosen = listed.solve(truth, listed.rounds)
    assert np.array_equal(ours.solve(truth, ours.rounds), chosen)
    for mine, theirs in zip(
        ours.facets(ours.rounds, chosen), listed.facets(ours.rounds, chosen), strict=True
    ):
        assert np.allclose(mine, theirs)
    query = (truth + 0.6 * rng.standard_normal(6), ours.rounds, chosen, np.empty_like(chosen))
    stops = [ours.scan(query, start, 40) for start in range(40)]
    assert stops == [listed.scan(query, start, 40) for start in range(40)]
    assert len(set(stops)) > 2


@pytest.mark.parametrize("kind", WORLDS_WITH_CONTEXT)
def test_the_contract_holds_and_blocks_change_nothing(kind):
    keys = WORLDS_WITH_CONTEXT[kind]
    assert [each for each in Contract(WORLDS[kind], keys).findings() if each.verdict != "ok"] == []
    scenario = {"world": {"kind": kind} | keys, "rounds": 80, "agents": [{"behaviour": "logit"}]}
    one, many = (engine(scenario, size).run() for size in (1, 50))
    assert one.summary[0]["status"] == "done"
    assert np.array_equal(one.estimates["estimate"], many.estimates["estimate"])


def test_the_effect_of_a_named_feature_is_learned():
    world = {"kind": "network", "generator": {"size": 10}, "features": ["time", "toll"], "context": ["rain"]}
    expected = {"time, rain": 2, "time": 1, "toll, rain": 0.2, "toll": 0.5}
    agents = [{"objective": expected}]
    results = sim.run(QUIET | {"world": world, "agents": agents, "rounds": 3000, "learners": ["bayes"]})
    found = results.estimates.set_index("coordinate")["estimate"]
    assert (found / found["time"]).to_dict() == pytest.approx(expected, abs=0.15)


def test_a_users_world_hears_plain_actions_and_keeps_its_own_key():
    heard = []

    class Stall(sim.World):
        dim = 3

        def action_set(self, rng):
            return sim.TopK(3, 1)

        def chosen(self, action):
            heard.append(action)
            self.record("sold", 1)

    class Own(Stall):
        class Params(sim.World.Params):
            context: str = "mine"

    results = sim.run(QUIET | {"world": {"kind": Stall, "context": 2}, "rounds": 30})
    assert {tuple(sorted(action)) for action in heard} == {(0, 0, 1)}
    assert (len(results.estimates), len(results.world)) == (9, 30)
    assert results.summary["hidden_directions"].item() == 3
    assert len(sim.run(QUIET | {"world": {"kind": Own, "context": "x"}, "rounds": 3}).estimates) == 3


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"kind": "adversary", "context": 2}, "cannot have a `context`"),
        ({"kind": "menu", "context": ["a", "a"]}, "listed twice"),
        ({"kind": "menu", "context": 0}, "at least 1"),
        ({"kind": "menu", "dim": 1000, "context": 100}, "the dimension is 101,000"),
    ],
)
def test_a_bad_context_is_refused(world, message):
    with pytest.raises(sim.InputError, match=message):
        sim.run({"world": world})


def test_staircases_are_shortest_at_costs_of_either_sign():
    steps = steps_of(4)
    for costs in np.random.default_rng(0).standard_normal((20, len(steps))):
        graph = nx.DiGraph(
            (*step, {"weight": cost}) for step, cost in zip(steps.tolist(), costs, strict=True)
        )
        taken = steps[Staircases(steps, 1)[0].argmax(costs) == -1]
        assert list(map(tuple, taken)) == list(pairwise(nx.bellman_ford_path(graph, 0, 15)))


def test_regret_on_the_lattice_is_in_the_real_costs():
    class Stubborn(sim.Learner):
        def update(self, gradient):
            pass

    run = engine(
        {"world": {"kind": "lattice", "size": 3, "noise": 0.5}, "rounds": 50, "learners": [Stubborn]}
    )
    summary = pd.DataFrame(run.run().summary)
    streams, matrix = Streams(0, 0, "agent", "agent", "world"), run.plan.agents[0].objective.reshape(12, 6)
    sets = run.plan.world.action_sets(Visit(0, 50, streams))
    flags = matrix[:, :5] > 0
    costs = ((sets.contexts[:, :5] @ flags.T / 5**0.5 + 3) ** 4 + 1) / 3.5**4
    costs *= streams["factors"].uniform(0.5, 1.5, costs.shape)
    lost = sets.plain.solve(costs, sets.rounds) - sets.plain[0].argmax(np.zeros(12))
    assert summary["regret"].item() == pytest.approx((costs * lost).sum())
