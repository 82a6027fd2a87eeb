"""Following one objective: gather rounds into a batch, learn from it, and watch for a jump."""

from dataclasses import dataclass, field
from math import inf, sqrt

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.state import stored
from sim.learners.bayes.belief import MOST_NUMBERS, Belief, Restate
from sim.learners.bayes.constants import FEWEST_CUTS, MEMORY, MOST_CUTS, PACE, SOME_CUTS, SURPRISE, TRUSTED
from sim.learners.bayes.filter import keep_inside
from sim.learners.bayes.history import History, numbers_for
from sim.learners.bayes.jumps import Challenge
from sim.learners.bayes.noise import EXACT
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.rivals import Scout
from sim.learners.bayes.screening import Found, Sieve, margin_of, screen
from sim.learners.positive import MOST_REPAIRS
from sim.sets.base import ActionSets, note_cut

OPEN = Sieve(inf, 0.0, 0.0, MOST_CUTS)


@stored("bayes.tracker", version=2)
@dataclass
class Tracker:
    """The belief stays as it is during a batch, so that its rounds can be handled together."""

    belief: Belief
    challenge: Challenge = field(default_factory=Challenge)
    scout: Scout = field(default_factory=Scout)
    batch: History = field(default_factory=History.empty)
    sieve: Sieve = OPEN
    rounds: int = 0
    learned: int = 0  # The rounds before the batch.
    due: int = 1  # The rounds at its end.
    passed: int = 0  # The rounds passed over since the last easy audit.
    restarts: int = 0
    held: Matrix = field(default_factory=lambda: np.empty((0, 0)))  # The latest edges that the mean kept to.

    def is_surprised(self, gradient: Vector) -> bool:
        """Whether a mistake is too large to be the agent's usual error."""
        loss, square = margin_of(gradient, self.belief.gaussian.mean, self.belief.sizes)
        return square > 0 and loss >= SURPRISE * sqrt(self.sieve.on_weights * square + self.sieve.on_options)

    def rivals(
        self, rng: np.random.Generator, sets: ActionSets, rounds: Indices, chosen: Matrix, recommended: Matrix
    ) -> Found:
        """The cuts of the next rounds. Sets with edges come one round at a time."""
        if listed := sets.facets(rounds, chosen):
            return Found(*listed, True, sets.option_counts[rounds])
        # An agent that errs would spend the sample of edges on its errors. Probes go by what is at stake.
        is_exact = self.belief.age < TRUSTED or self.belief.noise.shares[EXACT] > 0.5
        if sets.has_edges and is_exact and (edges := sets.edges(rounds[0], chosen[0])) is not None:
            mistake = np.empty_like(chosen)
            self.held = edges[edges @ self.belief.gaussian.mean > 0]
            cuts = np.vstack([edges, mistake[: note_cut(chosen[0], recommended[0], mistake[0])]])
            return Found(cuts, np.zeros(len(cuts), np.int64), True, np.zeros(1, np.int64))
        is_contested = self.challenge.challenger is not None
        return self.scout.search(
            self.belief, is_contested, rng, sets, rounds, chosen, recommended, self.rounds
        )

    def gather(self, found: Found, witnesses: int) -> None:
        """Take the cuts of the next rounds, of which the first few are evidence of any change."""
        mean, sizes, done = self.belief.gaussian.mean, self.belief.sizes, 0
        while True:
            rounds = (done, self.rounds, witnesses)
            done, self.passed = screen(found, rounds, mean, sizes, self.sieve, self.batch, self.passed)
            if done == len(found.options):
                break
            cuts = min(MOST_CUTS, len(found.cuts))
            self.batch = self.batch.with_room(1, len(mean), numbers_for(cuts, len(mean)))
        self.rounds += done

    def update(self, restate: Restate, fresh: Premises | None = None) -> None:
        """Learn from the batch. `restate` revises the first belief's premises; a later one has `fresh`."""
        rounds, belief = self.rounds - self.learned, self.belief
        notes = belief.learn(self.batch, 0, rounds, None if self.restarts else restate)
        if len(self.held):  # Only a sample was learned, so a step may have crossed the rest.
            keep_inside(belief.gaussian, self.held, MOST_REPAIRS)
        self.held = np.empty((0, 0))
        self.belief = self.challenge.winner(belief, self.batch, notes, rounds, fresh or belief.premises)
        self.restarts += self.belief is not belief
        self.batch.used[:] = 0
        self.plan()

    def plan(self) -> None:
        """Open the next batch."""
        belief, challenger = self.belief, self.challenge.challenger
        is_exact = belief.noise.is_exact
        on_weights, on_options = (0.0, 0.0) if is_exact else belief.noise.largest_levels
        self.sieve = Sieve(
            inf if challenger else float(belief.doubt),  # A challenger needs the easy rounds too.
            on_weights**2,
            (on_options * belief.unit) ** 2,
            FEWEST_CUTS if is_exact else SOME_CUTS,
        )
        memory = min(belief.memory, challenger.age) if challenger else belief.memory
        longest = min(MEMORY, MOST_NUMBERS // len(belief.sizes))
        self.learned, self.due = (
            self.rounds,
            self.rounds + min(1 + memory // PACE[is_exact and not belief.trend.rate], longest),
        )
