"""What happens when: arrivals, events, deliveries, delay, drift and pooling."""

import numpy as np
import pytest

import sim

MENU = {"kind": "menu", "dim": 3, "options": 4}
TRUTH = [1.0, -2.0, 0.5]


@pytest.fixture
def trace(simulate):
    """A run's record, and its rounds in order of time, each as (time, agent, set, action)."""

    def run(**keys):
        seen = []

        def watch(_, agent, rounds):
            seen.extend(
                zip(rounds.ticks / 1e9, [agent] * len(rounds.ticks), rounds.sets, rounds.chosen, strict=True)
            )

        record = simulate(watch=watch, **keys)
        return record, sorted(seen, key=lambda each: each[0])

    return run


def test_periodic_arrivals_meet_the_end_time_exactly(trace):
    _, rounds = trace(world=MENU, until=0.5, agents=[{"arrivals": {"every": 0.1, "start": 0.2}}])
    assert [time for time, *_ in rounds] == [0.3, 0.4, 0.5]


def test_poisson_gaps_are_exponential(trace):
    _, rounds = trace(world=MENU, rounds=5000, agents=[{"arrivals": {"kind": "poisson", "rate": 4}}])
    gaps = np.diff([time for time, *_ in rounds])
    assert (gaps.mean(), gaps.std()) == pytest.approx((0.25, 0.25), rel=0.08)


def test_an_agent_that_never_arrives_has_no_rounds(simulate):
    (row,) = simulate(world=MENU, until=0.5).summary
    assert (row["status"], row["rounds"], row["hit_rate"]) == ("done", 0, None)


def test_at_the_end_time_a_delivery_and_a_price_change_come_before_the_purchases(trace):
    world = {
        "kind": "shop",
        "products": [{"name": "tea", "price": 1, "value": 1}],
        "budget": 2,
        "limit": 9,
        "stock": {"initial": 2, "reorder_at": 0, "lead_time": 1, "order": 5},
    }
    events = [{"at": 2, "set": {"prices": {"tea": price}}} for price in (9, 0.5)]
    _, rounds = trace(world=world, until=2, events=events, agents=[{"name": "b"}, {"name": "a"}])
    assert {(time, agent): action[0] for time, agent, _, action in rounds} == {
        (1, "b"): 2, (1, "a"): 0, (2, "b"): 4, (2, "a"): 1,
    }  # fmt: skip


def test_recurring_events_fire_until_their_end(trace):
    world = {"kind": "shop", "products": [{"name": "tea", "price": 1, "value": 1, "stock": 0}]}
    _, rounds = trace(
        world=world, rounds=10, events=[{"every": 3, "until": 6, "set": {"restock": {"tea": 1}}}]
    )
    assert [time for time, *_, action in rounds if action.any()] == [3, 6]


@pytest.mark.parametrize("keys", [{"sold_out": 1}, {"budget": 1}])
def test_a_shop_with_nothing_to_buy_has_no_regret(simulate, keys):
    for row in simulate(world={"kind": "shop"} | keys, rounds=20, learners=["ogd", "corectron"]).summary:
        assert (row["status"], row["shortfall"], row["mistakes"], row["hit_rate"]) == ("done", 0, 0, None)


def test_trips_that_a_closure_cuts_off_are_unserved(simulate):
    world = {"kind": "network", "generator": {"size": 2}, "trips": [[1, 4]]}
    events = [{"at": 5, "set": {"close": [[1, 2], [1, 3]]}}, {"at": 8, "set": {"reopen": [[1, 2]]}}]
    (row,) = simulate(world=world, rounds=10, events=events).summary
    assert (row["status"], row["rounds"], row["unserved"]) == ("done", 10, 3)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("delay", [0, 0.3, 4])
def test_the_summary_matches_a_plain_replay(trace, delay, pooled):
    """Each round is scored with the estimate of its time, and learned from with that of its arrival."""
    agent = {"count": 3, "objective": TRUTH, "arrivals": "poisson", "behaviour": "perturbed"}
    pick = {"kind": "ons", "delay": delay, "pooled": pooled}
    record, rounds = trace(world=MENU, rounds=60, agents=[agent], learners=[pick])
    for row in record.summary:
        learner, waiting, totals = sim.learner("ons", 3, diameter=2), [], np.zeros(4)
        for time, name, offer, action in rounds:
            while waiting and waiting[0][0] <= time:
                learner.observe(*waiting.pop(0)[1:])
            if name == row["agent"]:
                estimate = learner.predict()
                advice = offer.argmax(estimate)
                loss = np.linalg.norm(TRUTH) * estimate @ (advice - action)
                totals += (
                    (action - advice) @ TRUTH,
                    (offer.argmax(TRUTH) - action) @ TRUTH,
                    loss,
                    (advice != action).any(),
                )
            if pooled or name == row["agent"]:
                waiting.append((time + delay, offer, action))
        assert [
            row[key] for key in ("regret", "suboptimality", "suboptimality_loss", "mistakes")
        ] == pytest.approx(totals)
        assert row["shortfall"] == pytest.approx(totals[0] + totals[1])


def test_an_observation_that_arrives_at_the_time_of_a_round_counts(simulate):
    prompt, late, later = simulate(
        world=MENU, rounds=80, learners=[{"kind": "ogd", "delay": delay} for delay in (0, 1, 1.001)]
    ).summary
    assert prompt["regret"] == late["regret"] != later["regret"]
    assert late["bound"] is None


def test_an_objective_jumps_at_its_time(trace):
    drift = {"at": 10, "to": [0, 0, 1]}
    record, rounds = trace(world=MENU, rounds=20, agents=[{"objective": TRUTH, "drift": drift}])
    for time, _, offer, action in rounds:
        assert np.array_equal(action, offer.argmax(TRUTH if time < 10 else drift["to"]))
    assert (record.summary[0]["suboptimality"], record.summary[0]["bound"]) == (0, None)
    assert record.estimates["truth"].tolist() == drift["to"]


@pytest.mark.parametrize("domain", ["sim.Ball()", "sim.Box()"])
def test_a_walk_takes_steps_of_its_length_and_keeps_its_norm(simulate, own, tmp_path, domain):
    world = own(f"""
        class Mine(sim.World):
            dim, domain = 30, {domain}
            def action_set(self, rng):
                return Sphere()
        class Sphere:
            def argmax(self, c):
                return c / (np.linalg.norm(c) or 1)
        """)
    seen = []
    agents = [{"drift": {"step": 0.01}}]
    simulate(world=world, rounds=2000, agents=agents, watch=lambda *mail: seen.extend(mail[2].chosen))
    assert np.median(np.linalg.norm(np.diff(seen, axis=0), axis=1)) == pytest.approx(0.01, rel=0.03)
    assert np.linalg.norm(seen[-1] - seen[0]) > 0.2
    assert np.min(seen) >= 0 or domain == "sim.Ball()"


@pytest.mark.parametrize("more", ["", "def predict(self): return self.estimate"], ids=["native", "adapted"])
def test_a_pooled_learner_hears_who_chooses(simulate, own, more):
    learner = own(f"""
        class Mine(sim.Learner):
            every_round = True
            def start(self):
                self.points = {{}}
            def meet(self, person):
                self.person, self.estimate = person, self.points.get(person, np.zeros(self.dim))
            def update(self, gradient):
                self.estimate = self.points[self.person] = self.estimate - gradient
            {more}
        """)
    keys = {"world": MENU, "rounds": 50, "agents": [{"count": 3, "arrivals": "poisson"}]}
    for delay in (0, 2):
        apart, pooled = (
            simulate(learners=[{"kind": learner, "delay": delay, "pooled": flag}], **keys)
            for flag in (False, True)
        )
        assert [row["regret"] for row in apart.summary] == [row["regret"] for row in pooled.summary]
