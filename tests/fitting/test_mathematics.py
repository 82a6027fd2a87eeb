"""Each estimator's arithmetic, against something that owes nothing to it."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from scipy.stats import multivariate_normal

import sim
from benchmarks import choosers, textbook
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.inference import Sampling
from sim.fitting.estimators.mixed import Posteriors
from sim.fitting.estimators.probit import orthants
from sim.fitting.estimators.walks import DivergenceError, Junctions, Walks


@pytest.mark.parametrize("menu", ["flags", "constants"])
def test_the_logit_is_the_textbook_one(menu):
    table, keys, truth = choosers.listed(menu, "logit", 0, 800)
    found = sim.fit(table, **keys, errors="logit").weights.loc[truth.index]
    ratios, lower, upper = textbook.textbook_logit(table, keys, truth)
    assert found["ratio"].to_numpy() == pytest.approx(ratios, rel=1e-3)
    assert (found["ratio_upper"] - found["ratio_lower"]).to_numpy() == pytest.approx(upper - lower, rel=0.15)


@pytest.mark.parametrize("rivals", [1, 3])
def test_a_probit_chance_and_its_gradient(rivals):
    rng = np.random.default_rng(rivals)
    leads, at = rng.normal(size=(rivals, 4)), rng.normal(size=9) / 2

    def found(at):
        logs, scores = orthants(leads, np.array([0, rivals]), at[:4].copy(), np.exp(at[4:8]), np.exp(at[8]))
        return logs[0], scores[0]

    covariance = leads * np.exp(2 * at[4:8]) @ leads.T + np.exp(2 * at[8]) * (np.eye(rivals) + 1)
    assert np.exp(found(at)[0]) == pytest.approx(
        multivariate_normal(cov=covariance).cdf(leads @ at[:4]), rel=0.01
    )
    assert found(at)[1] == pytest.approx(approx_fprime(at, lambda at: found(at)[0]), abs=0.003)


def test_a_persons_posterior_against_brute_force():
    rng = np.random.default_rng(0)
    leads, mean, tastes = rng.normal(size=(12, 2)), np.array([0.5, -1]), np.array([[1, 0.4], [0.4, 2]])
    comparisons = Comparisons(leads, np.arange(0, 13, 2), Sampling(np.ones(6), np.zeros(6, np.int64)))
    posteriors = Posteriors(comparisons, mean, tastes)
    drawn = rng.multivariate_normal(mean, tastes, 100_000)
    likelihoods = (1 / (1 + np.exp(-drawn @ leads.T).reshape(-1, 6, 2).sum(axis=2))).prod(axis=1)
    assert posteriors.log_likelihoods[0] == pytest.approx(np.log(likelihoods.mean()), abs=0.02)
    assert posteriors.moments()[0][0] == pytest.approx(np.average(drawn, 0, likelihoods), abs=0.02)
    stranger = posteriors.chances(leads[:3], np.array([0, 3]), np.array([-1]), np.zeros(2))
    assert stranger == pytest.approx(softmax(drawn @ leads[:3].T, axis=1).mean(axis=0), abs=0.01)


def test_walks_are_a_logit_among_all_routes():
    from scipy import sparse

    graph = nx.line_graph(nx.DiGraph(nx.grid_2d_graph(3, 4).edges))
    graph = nx.convert_node_labels_to_integers(graph, ordering="sorted")
    turns, arcs = sorted(graph.edges), len(graph)
    own = sparse.eye_array(arcs, format="csr")
    junctions, costs = (
        Junctions(*np.array(turns).T, own, own),
        np.random.default_rng(0).random(arcs + len(turns)),
    )
    routes = list(nx.all_simple_paths(graph, 0, arcs - 1))
    steps = [route + [arcs + turns.index(turn) for turn in pairwise(route)] for route in routes]
    taken = np.array([np.bincount(each, minlength=len(costs)) for each in steps])
    walks, trip = Walks(junctions, costs), np.array([[0, arcs - 1]])
    totals, flows = walks.flows(trip, np.ones(1))
    assert len(routes) > 2
    assert totals[0] == pytest.approx(np.log(np.exp(-taken @ costs).sum()))
    assert flows == pytest.approx(softmax(-taken @ costs) @ taken)
    assert walks.expected(trip, costs[:, None])[0, 0] == pytest.approx(flows @ costs)
    assert next(walks.chances(trip))[1] == pytest.approx(flows[:arcs])
    assert junctions.cheapest(costs[:arcs], 0, arcs - 1) == routes[(taken[:, :arcs] @ costs[:arcs]).argmin()]
    with pytest.raises(DivergenceError):
        Walks(Junctions(np.array([0, 1]), np.array([1, 0]), own[:2, :2], own[:2, :2]), np.full(4, -0.1))


def test_an_exact_choosers_interval_is_the_arc_that_the_choices_leave():
    """They show that b is worth more than 1 of a and less than 1.01."""
    table = pd.DataFrame({"id": [1, 1, 2, 2], "a": [0, 1, 1.01, 0], "b": [1, 0, 0, 1], "took": [1, 0, 1, 0]})
    found = sim.fit(table, situation="id", chosen="took", features="a,b", relative_to="a", errors="none")
    ends = found.weights.loc["b", ["ratio_lower", "ratio", "ratio_upper"]].tolist()
    assert (found.errors, ends) == ("none", pytest.approx([1.00025, 1.005, 1.00975], abs=3e-4))
