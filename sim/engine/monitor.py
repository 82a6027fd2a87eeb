"""The monitor's process, which alone sees both an agent's objective and its learners' estimates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import simpy

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.kernels import ROUNDING
from sim.engine.failures import at_round
from sim.engine.learner import LearnerProcess
from sim.engine.mail import Answers, Rounds, Secrets
from sim.engine.world import Process
from sim.metrics.cone import ConeWatch
from sim.metrics.ledger import Ledger, leads
from sim.metrics.unseen import UnseenDirections
from sim.sets.base import ActionSets

GAP, FORCED, UNSERVED, CAPPED = range(4)  # The columns of an agent's ledger.
REGRET, LOSS, VARIANCE, MISTAKES = range(4)  # The columns of a learner's. V_T is in the learner's units.


@dataclass
class Score:
    """One learner's record against one agent."""

    name: str
    process: LearnerProcess
    scale: float  # c* in the world's units over c* in the learner's domain.
    certified: bool  # Whether the run meets the assumptions that all bounds share.
    ledger: Ledger = field(default_factory=lambda: Ledger(4))
    estimates: list[Vector] = field(default_factory=list)
    seconds: float = 0.0
    error: str | None = None

    def book(self, rounds: Rounds, secrets: Secrets | None, answers: Answers, first_gap: float) -> None:
        self.seconds += answers.seconds
        self.error = self.error or answers.error
        if self.error:
            return
        wrong = np.array(answers.mistakes.rounds, np.int64)
        terms = np.zeros((len(wrong), 4))
        if secrets:
            terms[:, REGRET] = leads(secrets.objectives, rounds.chosen, answers.mistakes.recommended, wrong)
        terms[:, LOSS] = answers.mistakes.losses
        terms[:, VARIANCE] = (terms[:, REGRET] / self.scale + terms[:, LOSS]) ** 2
        terms[:, LOSS] *= self.scale
        terms[:, MISTAKES] = 1
        running = self.ledger.add(wrong, terms, rounds.marks)
        self.estimates += answers.estimates
        if len(wrong) and not self.process.learner.bound_is_on_the_mean:
            self._check_bound(rounds.first + wrong + 1, running, first_gap)

    def bound(self, numbers: Indices, totals: Matrix, first_gap: float) -> Vector:
        """The bound after each of some rounds, in the world's units. NaN where its assumptions fail."""
        learner = self.process.learner
        limit = learner.bound(numbers.astype(float), totals[:, VARIANCE]) if self.certified else None
        if limit is None:
            return np.full(len(numbers), np.nan)
        return np.where(
            learner.bound_needs_optimal_agent & (numbers >= first_gap), np.nan, self.scale * limit
        )

    def _check_bound(self, numbers: Indices, totals: Matrix, first_gap: float) -> None:
        """Regret moves only on mistakes, and bounds never fall, so this checks every round."""
        if not self.certified:
            return
        bound_on = self.process.learner.bound_on
        limited = totals[:, REGRET] + (totals[:, LOSS] if bound_on == "surrogate_regret" else 0)
        limit = self.bound(numbers, totals, first_gap)
        for at in (limited > limit + ROUNDING * (limit + totals[:, LOSS])).nonzero()[0][:1]:
            excess = f"{limited[at]:.6g}, above its proven bound {limit[at]:.6g}"
            self.error = f"round {numbers[at]}: {bound_on} is {excess}"


@dataclass
class Monitor:
    """Keeps the record of one agent."""

    agent: str
    inbox: simpy.Store
    scores: list[Score]
    cone: ConeWatch | None
    unseen: UnseenDirections | None  # Where the world does not know its blind spots.
    at_cap: Callable[[ActionSets, Matrix], Flags]
    truth: Vector | None  # c* in the latest round.
    after_block: Callable[[Monitor, Rounds], None]
    ledger: Ledger = field(default_factory=lambda: Ledger(4))
    latest: tuple[Rounds, list[Answers]] | None = None  # The last block booked, for spectators.
    rounds: int = 0
    tick: float = 0.0
    first_gap: float = np.inf  # The first round in which the agent was not optimal.
    marked_rounds: list[int] = field(default_factory=list)
    marked_ticks: list[float] = field(default_factory=list)
    marked_truths: list[Vector] = field(default_factory=list)

    def run(self) -> Process:
        while (mail := (yield self.inbox.get())) is not None:
            all_answers = []
            for score in self.scores:
                all_answers.append((yield score.process.to_monitor.get()))
            rounds, secrets = mail
            with at_round(rounds.first, len(rounds.ticks)):
                self._book(rounds, secrets)
            if self.cone:  # It asks earlier blocks too, and names the round of a failure itself.
                self.cone.add(rounds.sets, rounds.chosen)
            for score, answers in zip(self.scores, all_answers, strict=True):
                score.book(rounds, secrets, answers, self.first_gap)
            self.latest = rounds, all_answers
            self.after_block(self, rounds)

    def _book(self, rounds: Rounds, secrets: Secrets | None) -> None:
        sets, marks = rounds.sets, rounds.marks
        gaps, forced = np.zeros(len(sets)), sets.forced()
        if secrets:
            if rounds.chosen is not secrets.best:
                gaps = np.maximum(leads(secrets.objectives, secrets.best, rounds.chosen, sets.rounds), 0)
                if gaps.any():
                    self.first_gap = min(self.first_gap, rounds.first + int((gaps > 0).argmax()) + 1)
            objectives = secrets.hidden
            self.truth = objectives[-1]
            self.marked_truths += (
                list(objectives[marks]) if len(objectives) > 1 else [self.truth] * len(marks)
            )
        capped = self.at_cap(sets, rounds.chosen)
        (notable,) = (forced | capped | (gaps > 0)).nonzero()
        terms = np.array([each[notable] for each in (gaps, forced, sets.unserved(), capped)], float).T
        self.ledger.add(notable, terms, marks)
        self.marked_rounds += (rounds.first + marks + 1).tolist()
        self.marked_ticks += rounds.ticks[marks].tolist()
        self.rounds, self.tick = rounds.first + len(sets), rounds.ticks[-1]
        if self.unseen:
            self.unseen.add(sets)
