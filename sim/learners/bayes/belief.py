"""One account of an agent: where c* lies, how the agent errs, and how fast c* moves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.state import stored
from sim.learners.bayes.constants import FLATTERY, GROWTH, HINDSIGHT, LENGTHS, MEMORY, PASSES
from sim.learners.bayes.drift import Trend
from sim.learners.bayes.filter import keep_positive, propagate
from sim.learners.bayes.gaussian import Gaussian
from sim.learners.bayes.history import DOUBT, LOG_CHANCE, MOVED, NUMBERS, WEIGHT, History
from sim.learners.bayes.likelihood import Errors
from sim.learners.bayes.noise import OUTLIER, NoiseModel
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.rehearsal import rehearse
from sim.learners.bayes.shape import ErrorShape
from sim.learners.positive import MOST_REPAIRS

MOST_NUMBERS = 2**22  # In a history. Past this, hindsight ends; past twice this, the older half goes.

Restate = Callable[["Belief"], Premises]


@stored("bayes.belief")
@dataclass
class Belief:
    premises: Premises
    gaussian: Gaussian
    noise: NoiseModel
    shape: ErrorShape
    trend: Trend
    sizes: Vector  # The variance of each weight's error at level 1.
    history: History = field(default_factory=History.empty)
    age: int = 0  # The rounds that it has learned from.
    next_review: int = 1
    has_hindsight: bool = True  # Whether its history still holds all its rounds, with their sites.
    doubt: float = 1.0  # Its variance along recent cuts, relative to that of noise at level 1.
    moves: Vector = field(default_factory=lambda: np.zeros(2))  # Its squared steps, and what it expected.
    stretch: float = 1.0  # The factor by which its length has been reset, and so the errors on the options.
    rehearsed: int = 0  # The row of the history that rehearsal has reached.

    @classmethod
    def of(cls, premises: Premises) -> "Belief":
        dim = len(premises.sizes)
        parts = (
            Gaussian.of(premises.prior),
            NoiseModel.of(premises.models),
            ErrorShape.of(dim, premises.positive),
        )
        return cls(premises, *parts, Trend.of(dim), premises.sizes)

    @property
    def estimate(self) -> Vector:
        return np.maximum(self.gaussian.mean, 0.0) if self.premises.positive else self.gaussian.mean.copy()

    @property
    def length(self) -> float:
        """That of the mean, relative to the prior's draws."""
        return sqrt(self.gaussian.mean @ (self.gaussian.mean / self.premises.sizes) / len(self.sizes))

    @property
    def unit(self) -> float:
        """The standard deviation of the error between two options at level 1."""
        return self.premises.unit * self.stretch

    @property
    def level(self) -> float:
        """That of the agent's errors, relative to the mean."""
        return self.noise.level(self.stretch) / max(self.length, 0.1)

    @property
    def memory(self) -> int:
        """The rounds that still count."""
        return min(self.age, MEMORY) if self.trend.rate else self.age

    def learn(self, batch: History, first: int, rounds: int, restate: Restate | None = None) -> Matrix:
        """Learn from a batch's rows from `first` on, which span so many rounds. Returns their notes.

        At a review, `restate` may give it other premises.
        """
        self._forget()
        known, self.history = self.history.rows, self.history.extended(batch, first)
        self.age += rounds
        is_due = self.age >= self.next_review and self.history.rows > 0
        start = 0 if is_due and self.has_hindsight and restate and self._assume(restate(self)) else known
        before = self.gaussian.mean.copy()
        self._propagate(start, start)
        notes = self.history.notes[known : self.history.rows].copy()
        if len(notes):
            self._take_notes(notes, self.history.entries[known : known + len(notes), WEIGHT].copy())
        self.trend.tally(self.history, known, rounds)
        if not self.has_hindsight:  # Process noise would spoil the sites.
            self._drift(rounds, before)
        if is_due:
            self._review()
        if len(self.gaussian.own):
            self._rehearse(rounds)
        if self.premises.positive:
            keep_positive(self.gaussian, MOST_REPAIRS)
        return notes

    def _take_notes(self, notes: Matrix, weights: Indices) -> None:
        # An outlier's rivals lie anywhere, and say nothing of how sure the belief is where it matters.
        genuine = 1 - self.noise.shares[OUTLIER] * np.exp(notes[:, OUTLIER] - notes[:, LOG_CHANCE])
        self.doubt += genuine @ (notes[:, DOUBT] - self.doubt) / (genuine.sum() + 4)
        self.moves += self.age * notes[:, MOVED:DOUBT].sum(
            axis=0
        )  # Later steps are smaller, and tell of now.
        self.noise.learn(notes, weights)

    def _propagate(self, first: int, new: int) -> None:
        premises, flattery = self.premises, FLATTERY * float(min(self.doubt, 1) * self.noise.shares[OUTLIER])
        errors = Errors(
            self.noise.shares, self.sizes, self.unit, premises.centre, flattery, self.shape.scores
        )
        propagate(self.gaussian, self.history, first, new, errors, self.has_hindsight)

    def _assume(self, premises: Premises) -> bool:
        """Returns whether it has gone back to a new prior, and so must learn its history again."""
        earlier, self.premises = self.premises, premises
        if premises.prior is earlier.prior:
            return False
        self.gaussian, self.sizes = Gaussian.of(premises.prior), self.sizes * premises.sizes / earlier.sizes
        return True

    def _drift(self, rounds: int, before: Vector) -> None:
        self.trend.follow(rounds, self.gaussian.mean, before, self.doubt)
        if self.trend.rate:
            self.gaussian.loosen(rounds * self.trend.rate * self.premises.sizes)

    def _review(self) -> None:
        self.next_review = int(GROWTH * self.age) + 1
        if self.has_hindsight:
            self._look_back()
            self.has_hindsight = bool(
                self.next_review <= HINDSIGHT[self.noise.is_exact]
                and self.history.used[NUMBERS] <= MOST_NUMBERS
            )
            if not (self.has_hindsight or len(self.gaussian.own)):
                self.history = History.empty()
        else:
            self._keep_length()
            self._reshape()

    def _look_back(self) -> None:
        """Revise the Gaussian and the noise in turn, until the noise stays put."""
        rows = self.history.rows
        for _ in range(PASSES if self.age > 2 else 0):
            self.shape.scores[:] = 0.0
            self._propagate(0, rows)
            self._reshape()
            before, self.noise = self.noise, NoiseModel.of(self.premises.models)
            self.noise.learn(self.history.notes, self.history.entries[:rows, WEIGHT].copy())
            if np.abs(self.noise.shares - before.shares).sum() < 0.1:
                break

    def _reshape(self) -> None:
        squares = (self.gaussian.mean**2 + self.gaussian.variances()) / self.premises.sizes
        self.sizes = self.premises.sizes * self.shape.step(squares, self.has_hindsight)

    def _keep_length(self) -> None:
        """Choices fix only the ratio of the noise to the length, so both could slide off the `LEVELS`."""
        length, spread = self.length, sqrt(np.mean(self.gaussian.variances() / self.premises.sizes))
        if spread < length and not LENGTHS[0] < length < LENGTHS[1]:
            factor = float(np.clip(length, *LENGTHS)) / length
            self.gaussian.rescale(factor)
            self.stretch, self.doubt = self.stretch * factor, self.doubt * factor**2

    def _forget(self) -> None:
        """Drop the rounds that neither hindsight nor rehearsal will need."""
        history = self.history
        if not (self.has_hindsight or len(self.gaussian.own)):
            history.used[:] = 0
        elif history.used[NUMBERS] > 2 * MOST_NUMBERS:
            self.history, self.has_hindsight = History.empty().extended(history, history.rows // 2), False

    def _rehearse(self, rounds: int) -> None:
        noise, floor = (
            self.noise.level(self.stretch) ** 2 * self.sizes,
            0.0 if self.premises.positive else -np.inf,
        )
        outliers = self.noise.shares[OUTLIER]
        self.rehearsed = rehearse(self.gaussian, self.history, self.rehearsed, rounds, noise, outliers, floor)
