"""The method of simulated moments (McFadden 1989), for choosers of baskets and routes.

They may misjudge each product or link by a log-normal factor, and each weight likewise. The weights and the
two levels of error are those with which simulated choices look like the real ones: in each feature's total,
and in how far they stray from the choice that a pilot estimate would make.
"""


import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.estimators.elements import Elements
from sim.fitting.estimators.inference import Sampling, draws_around, power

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
    rng, size, draws = np.random.default_rng(seed), len(parameters), elements.draws
    gaps = np.zeros((len(elements.rounds), size + 1))
    slopes, squares = np.zeros((size + 1, size)), np.zeros(size + 1)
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
            slopes += ((there - here) * shares).T @ signs / steps
            squares += ((observed - here) ** 2 * shares).sum(axis=0)
    return gaps, slopes, squares


def fit_moments(elements: Elements, sampling: Sampling, start: Vector) -> Estimate:
    """By Gauss–Newton, from weights of about the right size. A weak prior holds those never shown."""
    dim, sizes = len(start), np.append(np.abs(start).clip(min=np.abs(start).mean() / 4), [1.0, 1.0])
    mean = np.append(start, [LEVEL, 0.0])
    parameters, reach = np.append(start, [LEVEL, LEVEL / 2 * (elements.features is not None)]), 1.0
    last, shared = np.zeros(dim + 2), np.zeros((dim + 3, dim + 2))
    for turn in range(40):
        scales = np.append(np.hypot(parameters[:dim], sizes[:dim] / 10), [0.5, 0.5])
        steps = REACH * scales * np.hypot(*parameters[dim:])
        gaps, slopes, squares = _trial(elements, sampling, parameters, steps, turn)
        shared = slopes if np.abs(last / steps).max() > 1 else (shared + slopes) / 2
        # Choices do not show the weights' common scale, so the prior holds it.
        length = np.append(parameters[:dim] / sizes[:dim] ** 2, [0, 0]) / np.sum(
            (parameters / sizes)[:dim] ** 2
        )
        precision = np.diag(np.append(0.1 / sizes[:dim] ** 2, [1.0, 25.0]))
        weighted = shared.T / (squares + squares.mean() * 1e-6 + 1e-12)
        inverse = power(weighted @ shared + precision + 1e8 * np.outer(length, length), -1)
        step = inverse @ (weighted @ (sampling.weights @ gaps) - precision @ (parameters - mean))
        influences = sampling.totals(gaps) @ weighted.T @ inverse
        covariance = influences.T @ influences + inverse @ precision @ inverse
        reach = (
            reach / 2
            if step @ (last / scales**2) < 0 and np.abs(step / steps).max() > 2
            else min(1, 1.5 * reach)
        )
        last = reach * step.clip(-0.7 * scales, 0.7 * scales)
        last[dim:] = last[dim:].clip(-0.6 * parameters[dim:], 0.15)
        parameters = parameters + last
        if turn > 2 and np.mean(last**2 / covariance.diagonal()) < 0.6 and np.abs(last / steps).mean() < 1:
            break
    weights, (own, level) = parameters[:dim], parameters[dim:]
    noise = Noise(float(own), weights=None if elements.features is None else level * np.abs(weights))
    draws = draws_around(weights, covariance[:dim, :dim], sampling.clusters)
    return Estimate("weights" if level > 2 * own else "elements", weights, draws, noise)
