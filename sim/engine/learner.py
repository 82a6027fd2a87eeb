"""A learner's process: recommend in each round, and learn from it when the observation arrives."""

from collections import deque
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
import simpy

from sim.core.errors import RunError
from sim.core.kernels import differs
from sim.core.plugins import cause_of
from sim.engine.mail import Answers, Rounds
from sim.engine.world import Process
from sim.learners.base import Learner, Mistakes

# Observations on their way: the tick of arrival, the block, the round in it, and who chose.
type InTransit = deque[tuple[float, Rounds, int, str | None]]


@dataclass
class LearnerProcess:
    learner: Learner
    delay: float  # In ticks.
    person: str | None  # The agent that it watches, if it is pooled over several.
    inbox: simpy.Store
    to_monitor: simpy.Store
    in_transit: InTransit = field(default_factory=deque)  # The processes of a pooled learner share one.
    error: str | None = None

    def run(self) -> Process:
        while (rounds := (yield self.inbox.get())) is not None:
            answers = Answers(Mistakes(np.empty_like(rounds.chosen)))
            if self.error is None:
                began = perf_counter()
                self._work_through(rounds, answers)
                answers.seconds = perf_counter() - began
            answers.error = self.error
            self.to_monitor.put(answers)

    def _work_through(self, rounds: Rounds, answers: Answers) -> None:
        follow = self._follow_late if self.delay else self._follow
        start, mistakes = 0, answers.mistakes
        try:
            for mark in rounds.marks.tolist():
                follow(rounds, start, mark + 1, mistakes)
                answers.estimates.append(self.estimate())
                start = mark + 1
            follow(rounds, start, len(rounds.ticks), mistakes)
        except (Exception, SystemExit) as error:  # One learner's failure must not cost the others their run.
            self.error = f"round {rounds.first + mistakes.reached + 1}: {cause_of(error)}"

    def consulted(self) -> Learner:
        """The learner, turned to this agent, for an operator that cannot go on without it."""
        if self.error:
            raise RunError(f"the learner that it uses failed: {self.error}")
        self.learner.meet(self.person)
        return self.learner

    def estimate(self) -> np.ndarray:
        self.learner.meet(self.person)
        return self.learner.predict()

    def _follow(self, rounds: Rounds, start: int, stop: int, mistakes: Mistakes) -> None:
        self.learner.meet(self.person)
        self.learner.follow(rounds.sets, rounds.chosen, start, stop, mistakes)

    def _follow_late(self, rounds: Rounds, start: int, stop: int, mistakes: Mistakes) -> None:
        """Score each round with the estimate of its time. What arrives at that very time counts."""
        for index in range(start, stop):
            mistakes.reached, now = index, rounds.ticks[index]
            while self.in_transit and self.in_transit[0][0] <= now:
                _, earlier, position, person = self.in_transit.popleft()
                self.learner.meet(person)
                self.learner.observe(earlier.sets[position], earlier.chosen[position])
            person = self.person if rounds.sets.people is None else rounds.sets.people[index]
            self.learner.meet(person)
            estimate, chosen = self.learner.estimate, rounds.chosen[index]
            recommended = mistakes.recommended[index] = rounds.sets[index].argmax_each(estimate[None])[0]
            if differs(recommended, chosen):
                mistakes.rounds.append(index)
                mistakes.losses.append(max(0.0, float(estimate @ (recommended - chosen))))
            self.in_transit.append((now + self.delay, rounds, index, person))
