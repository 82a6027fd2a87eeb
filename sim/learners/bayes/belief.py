"""One account of the agent: where c* lies, how the agent errs, and whether c* moves."""

from typing import NamedTuple

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import vector_kernel
from sim.geometry.prior import Prior
from sim.learners.bayes.drift import Drift
from sim.learners.bayes.gaussian import Full, Gaussian, Structured, among_cuts
from sim.learners.bayes.hindsight import Hindsight, Site, site_of
from sim.learners.bayes.likelihood import truncated, weigh
from sim.learners.bayes.noise import OUTLIER, Noise
from sim.learners.bayes.rehearsal import Rehearsal
from sim.learners.positive import MOST_REPAIRS

LARGEST_FULL = 1000  # The dimension up to which the covariance is full.
UPKEEP = 16  # The rounds between adjustments to drift and length.
# The mean's length stays in this range, relative to the prior's, so `LEVELS` keep their meaning.
LENGTHS = (0.7, 1.6)


class Round(NamedTuple):
    cuts: Matrix
    overlap: Matrix
    chance: float  # The log likelihood of the cuts if the agent chose at random.


def second_moments(prior: Prior) -> Vector:
    return prior.mean**2 + prior.spread**2 + (prior.patterns**2).sum(axis=0)


class Belief:
    def __init__(self, prior: Prior, sizes: Vector, positive: bool, steady: bool = False) -> None:
        is_full = len(sizes) <= LARGEST_FULL
        self.gaussian: Gaussian = Full.of(prior) if is_full else Structured(prior)
        self.hindsight = Hindsight() if is_full else None
        self.rehearsal = None if is_full else Rehearsal()
        self.noise = Noise(steady)
        self.drift = Drift(len(sizes))
        self.sizes = sizes  # The prior's second moments.
        self.positive = positive
        self.rounds = 0
        self.reach = np.inf  # The margin past which a cut has nothing to teach it.
        # How far the rounds have pushed each coordinate up, and down.
        self.pushes = np.zeros((2, len(sizes)))

    def learn(self, seen: Round) -> float:
        """Match moments to one round. Returns the log of the chance that it gave the round."""
        gaussian = self.gaussian
        images = gaussian.images(seen.cuts)
        margins, spread = among_cuts(gaussian.mean, seen.cuts, images)
        log_chance, evidence, pull, bend = weigh(
            margins, spread, seen.overlap, seen.chance, self.noise.shares, self.hindsight is None
        )
        gaussian.absorb(seen.cuts, images, spread, pull, bend)
        self.noise.learn(evidence[None])
        push = _push(seen.cuts, pull, self.pushes)
        if self.hindsight:
            is_telling = log_chance < -2e-3 or pull.any()
            site = Site(self.rounds, *seen[:2], *site_of(margins, spread, pull, bend)) if is_telling else None
            self._look_back(self.hindsight, evidence, site)
        elif not self.noise.steady:
            self.drift.note(gaussian.mean, push, images, spread, pull)
            if self.rounds % UPKEEP == 0:
                self._keep_up()
        if self.rehearsal:
            self._rehearse(self.rehearsal, seen.cuts, seen.chance - log_chance)
        if self.positive:
            keep_positive(gaussian)
        self.rounds += 1
        return log_chance

    @property
    def length(self) -> float:
        return float(np.sqrt(self.gaussian.mean @ self.gaussian.mean / self.sizes.sum()))

    @property
    def one_sidedness(self) -> Vector:
        """From 0 for a coordinate that is pushed both ways to 1 for one only ever pushed one way."""
        up, down = self.pushes
        return np.maximum(1 - 10 * np.minimum(up, down) / (up + down + 1e-300), 0) * (up + down > 0)

    def _look_back(self, hindsight: Hindsight, evidence: Vector, site: Site | None) -> None:
        hindsight.keep(evidence, site)
        if hindsight.is_due:
            assert isinstance(self.gaussian, Full)
            self.noise = hindsight.review(self.gaussian, self.noise)
            if hindsight.is_over:
                self.hindsight = None

    def _rehearse(self, rehearsal: Rehearsal, cuts: Matrix, log_odds_if_outlier: float) -> None:
        assert isinstance(self.gaussian, Structured)
        if np.log(self.noise.shares[OUTLIER]) + log_odds_if_outlier < -1:
            rehearsal.keep(cuts)
        rehearsal.go_over(self.gaussian, self.noise.level**2, 0.0 if self.positive else -np.inf)

    def _keep_up(self) -> None:
        if isinstance(self.gaussian, Full):  # A structured belief's steps are correlated in any case.
            self.drift.adjust()
        self.reach = 5 * np.sqrt(self.drift.sums[2]) if self.noise.shares[0] > 0.99 else np.inf
        if self.drift.rate:
            self.gaussian.loosen(UPKEEP * self.drift.rate * self.sizes)
        length = self.length
        if (
            not LENGTHS[0] < length < LENGTHS[1]
            and length**2 * self.sizes.sum() > self.gaussian.variances().sum()
        ):
            self.gaussian.rescale(float(np.clip(length, *LENGTHS)) / length)


@vector_kernel
def _push(cuts: Matrix, pull: Vector, pushes: Matrix) -> Vector:
    """The gradient of the round's log likelihood, which is also added to the tallies."""
    push = np.zeros(cuts.shape[1])
    for j in range(len(pull)):
        if pull[j] != 0:
            for i in range(len(push)):
                push[i] += pull[j] * cuts[j, i]
    for i in range(len(push)):
        pushes[0, i] += max(push[i], 0.0)
        pushes[1, i] += max(-push[i], 0.0)
    return push


def keep_positive(gaussian: Gaussian) -> None:
    """No cost is negative: where the mean says otherwise, apply that as a cut."""
    for _ in range(MOST_REPAIRS):
        lowest = gaussian.mean.argmin()
        if gaussian.mean[lowest] >= 0:
            return
        cut = np.zeros((1, len(gaussian.mean)))
        cut[0, lowest] = 1
        images = gaussian.images(cut)
        spread = np.maximum(images[:, lowest : lowest + 1], 1e-200)
        deviation = np.sqrt(spread[0])
        _, shift, shrink = truncated(gaussian.mean[lowest] / deviation[0])
        gaussian.absorb(cut, images, spread, shift / deviation, min(shrink, 0.5) / spread)
