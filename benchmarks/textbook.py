"""The textbook estimators that `sim.fit` is measured against."""

import numpy as np
from numba import njit
from scipy.optimize import minimize


def textbook_logit(table, keys, truth):
    """The ratios of a conditional logit by maximum likelihood, with intervals by the delta method."""
    size, columns = table["option"].max() + 1, table[keys["features"]].to_numpy()
    columns = np.hstack([columns, np.eye(size)[table["option"], 1:]]) if keys.get("constants") else columns
    options = columns.reshape(-1, size, columns.shape[1])
    options = options - columns[table["taken"]][:, None]

    def moments(weights):
        utilities = options @ weights
        odds = np.exp(utilities - (top := utilities.max(axis=1, keepdims=True)))
        chances = odds / odds.sum(axis=1, keepdims=True)
        means = np.einsum("so,sof->sf", chances, options)
        spread = ((options - means[:, None]) * np.sqrt(chances)[..., None]).reshape(-1, len(weights))
        return (top[:, 0] + np.log(odds.sum(axis=1))).sum(), means.sum(axis=0), spread.T @ spread

    start, method = np.zeros(options.shape[2]), {"method": "trust-exact", "options": {"maxiter": 60}}
    weights = minimize(
        lambda at: moments(at)[:2], start, jac=True, hess=lambda at: moments(at)[2], **method
    ).x
    ratios = weights[1:] / weights[0]
    slopes = np.column_stack([-ratios, np.eye(len(ratios))]) / weights[0]
    margins = 1.96 * np.sqrt(np.diag(slopes @ np.linalg.pinv(moments(weights)[2]) @ slopes.T))
    return ratios, ratios - margins, ratios + margins


def augmented_suboptimality(sets, chosen, kappa):
    """Zattoni Scroccaro et al.: minimize κ‖θ‖²/2 + the mean of max over x of ⟨θ, x̂ − x⟩ + ‖x̂ − x‖.

    Its dual is solved by the block-coordinate Frank–Wolfe method, with exact line searches.
    """
    leads = [taken - points for taken, points in zip(chosen, sets, strict=True)]
    starts, stacked = np.cumsum([0, *map(len, leads)]), np.vstack(leads)
    turns = np.random.default_rng(0).integers(len(sets), size=1500 * len(sets))
    return _frank_wolfe(stacked, np.linalg.norm(stacked, axis=1), starts, turns, kappa)


@njit
def _frank_wolfe(leads, margins, starts, turns, kappa):
    count, dim = len(starts) - 1, leads.shape[1]
    parts, gains, costs = np.zeros((count, dim)), np.zeros(count), np.zeros(dim)
    for index in turns:
        first, last = starts[index], starts[index + 1]
        worst = first + (leads[first:last] @ costs + margins[first:last]).argmax()
        move, gain = -leads[worst] / (kappa * count) - parts[index], margins[worst] / count - gains[index]
        step = min(1.0, max(0.0, (gain - kappa * move @ costs) / (kappa * move @ move + 1e-300)))
        parts[index] += step * move
        gains[index] += step * gain
        costs += step * move
    return costs
