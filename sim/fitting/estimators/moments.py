"""The method of simulated moments (McFadden 1989), for choosers of baskets and routes.

They may misjudge each product or link by a log-normal factor, and each weight likewise. The weights and the
two levels of error are those with which simulated choices look like the real ones: in each feature's total,
and in how far they stray from the choice that a pilot estimate would make.
"""

import numpy as np
from scipy.linalg import null_space

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.elements import Elements
from sim.fitting.estimators.inference import Sampling, draws_around

REACH = 0.5  # Of the trial steps that give the slopes, in units of the choosers' own error.
LEVEL = 0.2  # Of the errors, at first.


def _statistics(elements: Elements, actions: Matrix, pilot: Matrix, rounds: Indices) -> Matrix:
    totals = elements.totals(actions - pilot, rounds)
    strayed = np.abs(actions - pilot).sum(axis=1)
    return np.column_stack([totals, strayed > 0, np.sqrt(strayed), np.sqrt(np.abs(totals).sum(axis=1))])


def _trial(
    elements: Elements, sampling: Sampling, parameters: Vector, steps: Vector, seed: int
) -> tuple[Matrix, Matrix, Vector]:
    """Each round's observed less simulated statistics, the slopes of their total, and their variance.

    Every simulated choice is made again with each parameter a step up or down at random, so that two
    simulations give all the slopes, however many they are.
    """
    rng, size = np.random.default_rng(seed), len(parameters)
    draws = elements.draws(size - 2)
    gaps = np.zeros((len(elements.rounds), size + 1))
    slopes, (squares, moved) = np.zeros((size + 1, size)), np.zeros((2, size + 1))
    # The weights that are the elements' own take their turn in the elements' order.
    turns = np.argsort([*elements.order, size - 2, size - 1] if elements.features is None else range(size))
    for rounds in elements.blocks():
        pilot, shares = elements.pilot(parameters[:-2], rounds), sampling.weights[rounds, None] / draws
        chosen = elements.chosen[rounds].toarray()
        observed = _statistics(elements, chosen, pilot(chosen), rounds)
        for _ in range(draws):
            luck, signs = elements.luck(len(rounds), size - 2, rng), rng.choice([-1, 1], (len(rounds), size))
            signs = signs[:, turns]
            actions = (elements.act(parameters + move * steps, luck, rounds) for move in (0 * signs, signs))
            here, there = (_statistics(elements, each, pilot(each), rounds) for each in actions)
            gaps[rounds] += (observed - here) / draws
            slopes += ((there - here) * shares).T @ signs
            moved += (((there - here) * shares) ** 2).sum(axis=0)
            squares += ((observed - here) ** 2 * shares).sum(axis=0)
    per_step = np.divide(1, steps, np.zeros(size), where=steps > 0)
    return gaps, _denoised(slopes * per_step, moved[:, None] * per_step**2), squares


def _denoised(slopes: Matrix, variances: Matrix) -> Matrix:
    """Left as they are, the slopes in a weight that moves nothing would be noise, and would seem to show it.

    Total i moves with weight k about as total k does with weight i, so each slope leans on the surer of
    the two. The others are shrunk toward zero by their own noise.
    """
    dim = slopes.shape[1] - 2
    found = slopes * (1 - 3 * variances / (slopes**2 + 1e-300)).clip(min=0)
    own, doubt = slopes[:dim, :dim], variances[:dim, :dim]
    found[:dim, :dim] = own + (own.T - own) * doubt / (doubt + doubt.T + np.abs(own * own.T) / 25 + 1e-300)
    found[:, dim:] = slopes[:, dim:]
    return found


def _gauss_newton(
    trial: tuple[Matrix, Matrix, Vector],
    sampling: Sampling,
    parameters: Vector,
    prior: tuple[Vector, Matrix],
    free: Flags,
) -> tuple[Vector, Matrix]:
    """A step, and the parameters' covariance."""
    (gaps, slopes, squares), (mean, precision) = trial, prior
    weighted = slopes.T / (squares + 1)  # What was never seen might have been seen once.
    information = weighted @ slopes
    # Choices do not show the weights' common scale. It is held by those that they show best.
    surest = np.append((information.diagonal() + precision.diagonal())[:-2] * parameters[:-2], [0, 0])
    held = np.eye(len(free))[:, free] @ null_space(surest[None, free])
    inverse = held @ np.linalg.inv(held.T @ (information + precision) @ held) @ held.T
    step = inverse @ (weighted @ (sampling.weights @ gaps) - precision @ (parameters - mean))
    scores = sampling.totals(gaps) @ weighted.T
    return step, inverse @ (scores.T @ scores + weighted @ weighted.T + precision) @ inverse


def fit_moments(elements: Elements, sampling: Sampling, start: Vector) -> Estimate:
    """From weights of about the right size. A weak prior holds those that no choice shows."""
    dim, sizes = len(start), np.abs(start).clip(min=np.abs(start).mean() / 4)
    prior = np.append(start, [LEVEL, 0.0]), np.diag(np.append(0.3 / sizes**2, [1.0, 25.0]))
    free = np.ones(dim + 2, np.bool_)
    if elements.features is None:  # What was never taken is worth nothing, and there is one kind of error.
        free = np.append(abs(elements.chosen).sum(axis=0) > 0, [True, False])
    parameters = np.append(start, [LEVEL, LEVEL / 2]) * free
    last, paces, slopes = np.zeros(dim + 2), np.ones(dim + 2), np.zeros((dim + 3, dim + 2))
    for turn in range(40):
        scales = np.append(np.hypot(parameters[:dim], sizes / 10), [0.5, 0.5])
        reach = REACH * scales * np.hypot(*parameters[dim:])
        steps = reach * free
        gaps, new_slopes, squares = _trial(elements, sampling, parameters, steps, turn)
        slopes = (
            new_slopes if np.abs(last / reach)[free].mean() > 1 or not turn else (2 * slopes + new_slopes) / 3
        )
        step, covariance = _gauss_newton((gaps, slopes, squares), sampling, parameters, prior, free)
        # A parameter that swings to and fro takes shorter steps.
        swings = (step * last < 0) & (np.abs(step) > 2 * steps)
        paces = np.where(swings, paces / 2, np.minimum(1, 1.5 * paces))
        last = paces * step.clip(-0.6 * scales, 0.6 * scales)
        last[dim:] = last[dim:].clip(-0.6 * parameters[dim:], 0.15)
        parameters = parameters + last
        if (
            turn > 2
            and np.mean(last[free] ** 2 / (covariance.diagonal()[free] + 1e-12)) < 0.6
            and np.abs(last / reach)[free].mean() < 0.5
        ):
            break
    weights, (own, level) = parameters[:dim], parameters[dim:]
    noise = Noise(float(own), weights=None if elements.features is None else level * np.abs(weights))
    draws = draws_around(weights, covariance[:dim, :dim], sampling.clusters)
    if elements.features is None:  # Below zero, one value is as good as another.
        weights, draws = weights.clip(min=0), draws.clip(min=0)
    return Estimate("weights" if level > 2 * own else "elements", weights, draws, noise)
