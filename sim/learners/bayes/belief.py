"""One account of an agent: where c* lies, how the agent errs, and how fast c* moves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import exp, sqrt

import numpy as np

from sim.core.arrays import IndexMatrix, Matrix, Vector
from sim.core.kernels import kernel
from sim.core.state import stored
from sim.learners.bayes.constants import GROWTH, HINDSIGHT, LENGTHS, MEMORY, MISMATCH, PASSES
from sim.learners.bayes.drift import Trend
from sim.learners.bayes.filter import keep_positive, propagate
from sim.learners.bayes.gaussian import Gaussian
from sim.learners.bayes.history import (
    COPIES,
    CUT_SHORT,
    DOUBT,
    EXPECTED,
    LOG_CHANCE,
    MOVED,
    NUMBERS,
    WEIGHT,
    History,
)
from sim.learners.bayes.likelihood import Errors
from sim.learners.bayes.noise import OUTLIER, NoiseModel
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.rehearsal import rehearse
from sim.learners.bayes.shape import ErrorShape
from sim.learners.positive import MOST_REPAIRS

MOST_NUMBERS = 2**22  # In a history. Past this, hindsight ends; past twice this, the older half goes.

Restate = Callable[["Belief"], Premises]


@stored("bayes.belief", version=2)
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
    # Sums that favour the later rounds: of its squared steps, of what it expected of them, and of that in
    # the rounds whose search was cut short.
    record: Vector = field(default_factory=lambda: np.zeros(3))
    stretch: float = 1.0  # A factor on the errors on the options, which keeps them within the `LEVELS`.
    rehearsed: int = 0  # The row of the history that rehearsal has reached.

    @classmethod
    def of(cls, premises: Premises) -> Belief:
        dim = len(premises.sizes)
        parts = (
            premises.gaussian(),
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
            self._take_notes(notes, self.history.entries[known : known + len(notes)])
        self.trend.tally(self.history, known, rounds)
        if self.age > min(HINDSIGHT) or not self.has_hindsight:
            self._drift(rounds, before)
        if is_due:
            self._review()
        if len(self.gaussian.own):
            self._rehearse(rounds)
        if self.premises.positive:
            keep_positive(self.gaussian, MOST_REPAIRS)
        return notes

    def _take_notes(self, notes: Matrix, entries: IndexMatrix) -> None:
        self.doubt = _sum_up(notes, entries, self.noise.shares[OUTLIER], self.doubt, self.age, self.record)
        self.noise.learn(notes, entries[:, WEIGHT].copy())

    def _propagate(self, first: int, new: int) -> None:
        shares = self.noise.shares
        flattery = min(self.doubt, 1.0) * self.noise.flattery
        errors = Errors(shares, self.sizes, self.unit, self.premises.centre, flattery, self.shape.scores)
        propagate(self.gaussian, self.history, first, new, errors, self.has_hindsight)

    def _assume(self, premises: Premises) -> bool:
        """Returns whether it has gone back to a new prior, and so must learn its history again."""
        earlier, self.premises = self.premises, premises
        if premises.prior is earlier.prior:
            return False
        self.gaussian, self.sizes = premises.gaussian(), self.sizes * premises.sizes / earlier.sizes
        return True

    def _drift(self, rounds: int, before: Vector) -> None:
        self.trend.follow(rounds, self.gaussian.mean, before, self.doubt, self.age)
        if self.trend.rate:
            self.has_hindsight = False  # Process noise spoils the sites.
            self.gaussian.loosen(rounds * self.trend.rate * self.premises.sizes)

    def _review(self) -> None:
        self.next_review = int(GROWTH * self.age) + 1
        if self.noise.shares[OUTLIER - 1] > 0.5:  # The errors on the options may be larger still.
            self.stretch *= 2
        if self.has_hindsight:
            if fits := self._noise_fits_history():
                self._look_back()
            self.has_hindsight = bool(
                fits
                and self.next_review <= HINDSIGHT[self.noise.is_exact]
                and self.history.used[NUMBERS] <= MOST_NUMBERS
            )
            if not (self.has_hindsight or len(self.gaussian.own)):
                self.history = History.empty()
        else:
            self._keep_length()
            self._reshape()

    def _noise_fits_history(self) -> bool:
        """If not, the agent has changed its ways, and old rounds must not be judged by the new ones."""
        notes = self.history.notes[: self.history.rows]
        odds = np.exp(notes[:, :LOG_CHANCE] - notes[:, LOG_CHANCE, None]) @ self.noise.shares
        return bool(np.log(odds).sum() > -MISMATCH)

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


@kernel
def _sum_up(
    notes: Matrix, entries: IndexMatrix, outliers: float, doubt: float, age: int, record: Vector
) -> float:
    """Add some rounds to the record. Returns the new doubt."""
    total = count = 0.0
    for row in range(len(notes)):
        # An outlier's rivals lie anywhere, and say nothing of how sure the belief is where it matters.
        genuine = 1 - outliers * exp(notes[row, OUTLIER] - notes[row, LOG_CHANCE])
        total, count = total + genuine * (notes[row, DOUBT] - doubt), count + genuine
        record[0] += age * notes[row, MOVED]  # Later steps are smaller, and tell of now.
        record[1] += age * notes[row, EXPECTED]
        record[2] += age * notes[row, EXPECTED] * (entries[row, COPIES] == CUT_SHORT)
    return doubt + total / (count + 4)
