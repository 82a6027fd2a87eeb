"""Finding how choosers among listed options err: a logit first, and then what its residuals call for."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from sim.core.arrays import Vector
from sim.fitting.estimate import DRAWS, Estimate
from sim.fitting.estimators.comparisons import Comparisons
from sim.fitting.estimators.cone import fit_cone, most_broken
from sim.fitting.estimators.inference import power
from sim.fitting.estimators.logit import Derivatives, fit_lapsing_logit, fit_logit
from sim.fitting.estimators.luck import SHORT, allowing_for_errors
from sim.fitting.estimators.mixed import fit_mixed_logit
from sim.fitting.estimators.probit import fit_probit

HEAD_START = 2.0  # The merit by which another model must beat the logit, which everyone knows how to read.
PROBIT_WORK = 3e8  # Its likelihood is cubic in a situation's options, so larger menus go without it.


def fit_comparisons(comparisons: Comparisons, errors: str) -> Estimate | None:
    """The estimate under the named errors, or under those that fit best. None if `none` cannot hold."""
    logit, terms = fit_logit(comparisons)
    if errors == "none" or (errors == "auto" and np.mean(terms.logs < np.log(0.1)) < 0.01):
        exact = _fit_exact(comparisons, logit.weights)
        if exact and errors == "auto" and comparisons.count < SHORT * comparisons.dim:
            return replace(exact, draws=allowing_for_errors(comparisons, exact.draws))
        if exact or errors == "none":
            return exact
    if errors == "logit":
        return logit
    found = [replace(logit, merit=logit.merit + HEAD_START)]
    if errors == "people" or (errors == "auto" and _people_differ(comparisons, terms)):
        found.append(fit_mixed_logit(comparisons, logit))
        if errors == "people" or found[-1].merit > found[0].merit:
            return found[-1]
    found.append(lapsing := fit_lapsing_logit(comparisons, logit))
    if errors == "weights" or (errors == "auto" and _weights_vary(comparisons, terms)):
        found.append(fit_probit(comparisons, lapsing.weights))
    return _spanning(found) if errors == "auto" else found[-1]


def _fit_exact(comparisons: Comparisons, pilot: Vector) -> Estimate | None:
    cuts = comparisons.leads[comparisons.leads.any(axis=1)]
    closest = cuts[np.argsort(cuts @ pilot)[: 8 * comparisons.dim]]
    return fit_cone(partial(most_broken, cuts), closest, comparisons.count)


def _people_differ(comparisons: Comparisons, terms: Derivatives) -> bool:
    """A score test: whether one person's choices pull the weights the same way."""
    sampling = comparisons.sampling
    if sampling.people is None or sampling.clusters < 2:
        return False
    scores = terms.scores @ power(terms.information[0], -0.5)
    agreement = sampling.totals(scores) ** 2 - sampling.totals(scores**2 * sampling.weights[:, None])
    squares = sampling.totals((scores**2).sum(axis=1, keepdims=True) * sampling.weights[:, None])
    # Against the lesser of two estimates of its deviation: a few people who differ much inflate the first.
    variance = min((agreement.sum(axis=1) ** 2).sum(), 2 * (squares**2).sum())
    return bool(agreement.sum() > 3 * np.sqrt(variance))


def _weights_vary(comparisons: Comparisons, terms: Derivatives) -> bool:
    """A score test: whether choices stray further where options differ more (McFadden and Train 2000)."""
    count, dim, sampling = comparisons.count, comparisons.dim, comparisons.sampling
    if (comparisons.sizes**2.0 @ (comparisons.sizes + dim)) > PROBIT_WORK:
        return False
    chances = sparse.csr_array((terms.chances, np.arange(len(terms.chances)), comparisons.starts))
    scores = np.hstack([terms.scores, 2 * terms.scores**2 - chances @ comparisons.leads**2])
    scores *= sampling.weights[:, None]
    scatter = scores.T @ scores
    lengths = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), 1.0))
    total = scores.sum(axis=0) / lengths
    return bool(total @ power(scatter / np.outer(lengths, lengths), -1) @ total > dim + np.log(count))


def _spanning(estimates: list[Estimate]) -> Estimate:
    """The best, with draws from all by their Akaike weights, so that its intervals span close rivals."""
    best = max(estimates, key=lambda each: each.merit)
    odds = np.exp([each.merit - best.merit for each in estimates])
    edges = np.rint(DRAWS * np.append(0, odds.cumsum()) / odds.sum()).astype(int)
    length = np.linalg.norm(best.weights)
    parts = [
        each.draws[first:last] * length / (np.linalg.norm(each.weights) or 1.0)
        for each, first, last in zip(estimates, edges, edges[1:], strict=False)
    ]
    return replace(best, draws=np.vstack(parts))
