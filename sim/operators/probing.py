"""Asking the most telling question (Bayesian active learning by disagreement)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from sim.behaviours.base import perturb
from sim.core.arrays import Matrix, Vector, unit
from sim.core.kernels import differs, kernel
from sim.operators.base import OPERATORS, Operator
from sim.sets.base import ActionSet

DRAWS = 256
PROBES = 16  # The oracle's calls for each candidate, which find the answers that it may get.
DOUBT = 0.1  # Lent to a learner that has none, on the scale of `perturbed`.
LOGIT_PER_PROBIT = 1.7


@OPERATORS.register("probing")
class Probing(Operator):
    """Offers whichever of several drawn sets tells most about c*, in any world.

    That is the mutual information of the answer and c*: the answer's entropy over draws of the belief, less
    the entropy that the agent's errors would give it anyway.
    """

    class Params(Operator.Params):
        candidates: Annotated[int, Field(ge=1, le=10_000)] = 32
        """The sets to choose among in each round."""

    def start(self) -> None:
        self.candidates = self.params.candidates

    def pick(self, offers: Sequence[ActionSet], agent: str) -> int:
        belief, positive = self.beliefs[agent], self.world.domain.positive
        draws, noise = unit(belief.draw(DRAWS)), belief.noise
        if (draws == draws[0]).all():
            draws = perturb(draws, DOUBT, self.rng.standard_normal(draws.shape), positive)
        mean = draws.mean(axis=0)
        errors = perturb(mean, noise, np.ones_like(mean), positive) - mean
        # Wider than the belief, to find the rivals that are only nearly in doubt.
        wide = 2 * draws[:PROBES] - mean
        probes = perturb(
            np.abs(wide) if positive else wide, noise, self.rng.standard_normal(wide.shape), positive
        )
        probes[0] = mean
        return int(np.argmax([information(offer.argmax_each(probes), draws, errors) for offer in offers]))


@kernel
def information(answers: Matrix, draws: Matrix, errors: Vector) -> float:
    """In nats. An answer's log odds against the first are those of normal `errors` on the weights."""
    odds, count = np.zeros((len(answers), len(draws))), 1
    for row in range(1, len(answers)):
        earlier = 0
        while earlier < row and differs(answers[row], answers[earlier]):
            earlier += 1
        if earlier == row:
            _log_odds(answers[row] - answers[0], draws, errors, odds[count])
            count += 1
    if count == 1:
        return 0.0
    shares, chances, by_noise = np.zeros(count), np.empty(count), 0.0
    for draw in range(len(draws)):
        highest, total = 0.0, 0.0
        for row in range(count):
            highest = max(highest, odds[row, draw])
        for row in range(count):
            chances[row] = np.exp(odds[row, draw] - highest)
            total += chances[row]
        for row in range(count):
            shares[row] += chances[row] / total / len(draws)
            by_noise -= chances[row] / total * (odds[row, draw] - highest)
        by_noise += np.log(total)
    return -(shares * np.log(np.maximum(shares, 1e-300))).sum() - by_noise / len(draws)


@kernel
def _log_odds(step: Vector, draws: Matrix, errors: Vector, odds: Vector) -> None:
    variance = 0.0
    for i in range(len(step)):
        if step[i]:
            variance += (step[i] * errors[i]) ** 2
            for draw in range(len(draws)):
                odds[draw] += step[i] * draws[draw, i]
    # A little smoothing ranks the questions that no draw happens to split.
    odds *= LOGIT_PER_PROBIT / np.sqrt(variance + 0.1 * odds.var() + 1e-300)
