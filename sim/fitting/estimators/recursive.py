"""The recursive logit (Fosgerau, Frejinger and Karlström 2013): a logit among all walks between two places.

A first fit weighs the few features of the arcs and turns. A second gives single arcs and turns offsets,
shrunk toward zero, and a third does so again for the trips into each area.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize, minimize_scalar

from sim.core.arrays import Indices, Matrix, Sparse, Vector
from sim.core.errors import InputError
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.inference import Sampling, draws_around, sandwich
from sim.fitting.estimators.walks import DivergenceError, Junctions, Walks

ARC, TURN, BY_AREA = 0.3, 0.5, 0.17  # The prior deviations of the offsets.
AREA_TRIPS = 10  # An area with fewer has no offsets of its own.


@dataclass(frozen=True)
class Travels:
    """Trips between places, with how often each took every arc and every turn."""

    junctions: Junctions
    ends: Indices
    taken: Sparse

    def among(self, rows: Indices) -> Travels:
        return Travels(self.junctions, self.ends[rows], self.taken[rows])

    def log_chances(self, costs: Vector) -> Vector:
        return -(self.taken @ costs) - Walks(self.junctions, costs).log_totals(self.ends)


@dataclass(frozen=True)
class Costs:
    """Of the arcs and the turns: `base` plus `features` times weights, which have normal priors."""

    base: Vector
    features: Sparse
    deviations: Vector

    def most_probable(self, travels: Travels, shares: Vector, tolerance: float) -> Vector:
        """By L-BFGS, in units of each weight's rough standard error."""
        used = shares @ travels.taken
        units = (0.3 * self.features.power(2).T @ used + self.deviations**-2.0) ** -0.5
        losses: list[float] = []

        def loss(steps: Vector) -> tuple[float, Vector]:
            weights = steps * units
            costs = self.base + self.features @ weights
            try:
                totals, flows = Walks(travels.junctions, costs).flows(travels.ends, shares)
            except DivergenceError:
                if not losses:
                    raise
                return 2 * losses[0] + 1, 0 * steps  # The search then steps back.
            losses.append(used @ costs + shares @ totals + np.sum((weights / self.deviations) ** 2) / 2)
            return losses[-1], units * (self.features.T @ (used - flows) + weights / self.deviations**2)

        options = {"ftol": tolerance, "maxiter": 100, "maxcor": 20}
        return units * minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options=options).x


def fit_recursive_logit(
    travels: Travels,
    sampling: Sampling,
    features: Matrix,
    priors: tuple[Vector, Vector],
    details: Sparse,
    areas: Indices,
) -> Estimate:
    """`priors` has each weight's mean and deviation, and `areas` the area of each place.

    `details` are more features, for the offsets alone, each in units of its prior deviation.
    """
    means, deviations = priors
    try:
        plain = Costs(features @ means, sparse.csr_array(features), deviations)
        weights = means + plain.most_probable(travels, sampling.weights, 1e-9)
    except DivergenceError:
        raise InputError(
            "these routes have so many links that their chances are too small to compute"
        ) from None
    costs = features @ weights
    scores = Walks(travels.junctions, costs).expected(travels.ends, features) - travels.taken @ features
    information = _curvature(travels, sampling, costs, features) + np.diag(deviations**-2.0)
    draws = draws_around(weights, sandwich(information, sampling.totals(scores)), sampling.clusters)

    # Some trips wander, as a taxi does that looks for a fare. They count less toward the usual ways.
    plain_logs = travels.log_chances(costs)
    usual = Costs(costs, *_with_offsets(plain, details, travels.junctions.arcs))
    logs = plain_logs
    for _ in range(2):
        heed = 1 / (1 + (logs / (2 * np.median(logs) - 1)) ** 2)
        shares = sampling.weights * heed / heed.mean()
        common = costs + usual.features @ usual.most_probable(travels, shares, 1e-5)
        logs = travels.log_chances(common)
    refined = _by_area(travels, shares, common, areas)
    logs = log_chances_by_area(travels, refined, areas)
    wandering = minimize_scalar(
        lambda share: -sampling.weights @ mixed(logs, plain_logs, share), bounds=(len(logs) ** -0.5 / 2, 0.9)
    ).x
    return Estimate("logit", weights, draws, Noise(1.0, float(wandering)), offsets=refined - costs)


def _curvature(travels: Travels, sampling: Sampling, costs: Vector, features: Matrix) -> Matrix:
    """Of the likelihood, by differences of its gradient toward higher costs."""
    flows = [
        Walks(travels.junctions, costs + change).flows(travels.ends, sampling.weights)[1] @ features
        for change in (0, *(1e-5 * features.T))
    ]
    curvature = (flows[0] - np.array(flows[1:])) / 1e-5
    return (curvature + curvature.T) / 2


def _with_offsets(plain: Costs, details: Sparse, arcs: int) -> tuple[Sparse, Vector]:
    size = len(plain.base)
    deviations = [plain.deviations, np.ones(details.shape[1]), np.where(np.arange(size) < arcs, ARC, TURN)]
    return sparse.hstack([plain.features, details, sparse.eye_array(size)], "csr"), np.concatenate(deviations)


def _by_area(travels: Travels, shares: Vector, common: Vector, areas: Indices) -> Matrix:
    """The costs on the way to each area."""
    local = Costs(common, sparse.eye_array(len(common), format="csr"), np.full(len(common), BY_AREA))
    refined = np.tile(common, (int(areas.max()) + 1, 1))
    for area, costs in enumerate(refined):
        (rows,) = (areas[travels.ends[:, 1]] == area).nonzero()
        if AREA_TRIPS <= len(rows) < len(shares):
            costs += local.most_probable(travels.among(rows), shares[rows], 1e-4)
    return refined


def log_chances_by_area(travels: Travels, costs: Matrix, areas: Indices) -> Vector:
    logs, bound_for = np.empty(len(travels.ends)), areas[travels.ends[:, 1]]
    for area in np.unique(bound_for):
        (rows,) = (bound_for == area).nonzero()
        logs[rows] = travels.among(rows).log_chances(costs[area])
    return logs


def mixed(usual: Vector, wandering: Vector, share: float) -> Vector:
    """The log chances of routes, when a share of trips goes by the plain costs."""
    return np.logaddexp(usual + np.log1p(-share), wandering + np.log(share))
