"""Finding the rivals that a choice only just beat, where its set cannot list them."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.state import stored
from sim.geometry.rivals import separate
from sim.learners.bayes.belief import Belief
from sim.learners.bayes.constants import (
    LARGE_ERRORS,
    LARGEST_BLOCK,
    LEVELS,
    MEMORY,
    MOST_CUTS,
    PERSISTENCE,
    POOL,
    PROBES,
    RARE,
    SETTLED,
    SHORT_LIST,
    SIMULATED,
    SOME_CUTS,
    WIDE_LEVEL,
    WIDENING,
)
from sim.learners.bayes.history import COPIES, CUT_SHORT
from sim.learners.bayes.noise import ON_OPTIONS, OUTLIER
from sim.learners.bayes.probes import Search, note_rivals, open_search, packed, steer
from sim.learners.bayes.screening import Found
from sim.sets.base import ActionSets


@stored("bayes.scout")
@dataclass
class Scout:
    """Asks the oracle about probes: draws from the belief, plus draws of the agent's error.

    What it notes during a batch changes its ways only in the next, so no result depends on the block size.
    """

    deviations: Matrix = field(default_factory=lambda: np.empty((0, 0)))
    errors: Matrix = field(default_factory=lambda: np.empty((0, 0)))  # More of them, so that pairs change.
    levels: Vector = field(
        default_factory=lambda: np.empty(0)
    )  # Of each probe's error; the wide one is last.
    planned_at: int = -1  # The belief's age then.
    drawn_at: int = 0
    expiry: int = 0
    tally: Vector = field(default_factory=lambda: np.ones(2))  # Of the opening probes: all, and the hits.
    rate: float = PROBES  # The opening probes for each round.
    most_rivals: int = 0  # In one round so far.
    longest_list: int = SHORT_LIST  # The most rivals that may be taken for all of a round's options.
    agent_level: float = 0.2  # That of the simulated agents.
    mistakes: Vector = field(default_factory=lambda: np.zeros(2))  # The real agent's, and theirs.

    def search(
        self,
        belief: Belief,
        is_contested: bool,
        rng: np.random.Generator,
        sets: ActionSets,
        rounds: Indices,
        chosen: Matrix,
        recommended: Matrix,
        number: int,
    ) -> Found:
        """The cuts of some rounds, from round `number` on. A round is asked until it has no new rival."""
        if belief.age != self.planned_at:
            self._plan(belief, rng)
            self._weigh_options(belief, sets)
        # A tail forgets how a round's cuts overlap, so it gains little from many.
        most = max(SOME_CUTS, min(MOST_CUTS, MOST_CUTS * LARGEST_BLOCK // sets.dim))
        shares, room, each = belief.noise.shares, (len(rounds), most, sets.dim), len(self.levels)
        counts, turns = np.zeros((2, len(rounds)), np.int64)
        is_noisy = is_contested or not belief.noise.is_exact
        search = Search(
            belief.gaussian, belief.sizes, belief.premises.positive,
            self.deviations, self.errors, self.levels, is_noisy, is_contested,
            number, chosen, np.empty(room), np.empty(room), counts, turns, self.tally,
        )  # fmt: skip
        probes, first = open_search(search, float(self.rate), recommended)
        if self.longest_list and shares[ON_OPTIONS:OUTLIER].sum() > 10 * RARE:
            self._simulate(search, belief, rng, sets, rounds, recommended)
        if len(first):
            asked, steering = rounds.repeat(each), partial(steer, search)
            separate(sets.solve, asked, chosen.repeat(each, axis=0), probes, MOST_CUTS, steering, first)
        self.most_rivals = max(self.most_rivals, int(counts.max()))
        options = np.where(counts <= self.longest_list, counts + 1, CUT_SHORT * (counts == most))
        return Found(*packed(search), False, options)

    def _simulate(
        self,
        search: Search,
        belief: Belief,
        rng: np.random.Generator,
        sets: ActionSets,
        rounds: Indices,
        recommended: Matrix,
    ) -> None:
        """An error on each link can favour a route that is best for no objective, and that no probe meets."""
        rivals = sets.solve_with_errors(
            belief.estimate[None], rounds.repeat(SIMULATED), self.agent_level, rng
        )
        note_rivals(search, rivals, SIMULATED)
        for side, actions in enumerate((search.chosen.repeat(SIMULATED, axis=0), rivals)):
            is_same = np.isclose(actions, recommended.repeat(SIMULATED, axis=0), atol=0).all(axis=1)
            self.mistakes[side] += len(rivals) - is_same.sum()

    def _weigh_options(self, belief: Belief, sets: ActionSets) -> None:
        """Decide whether the logit may treat the rivals as all the options. Too few of them flatter it."""
        self.longest_list = SHORT_LIST * (self.most_rivals <= SHORT_LIST and not len(belief.gaussian.own))
        # Errors on hidden elements look like the largest errors on the weights, which they would bias.
        large = belief.noise.shares[ON_OPTIONS - 1 : OUTLIER].sum()
        if sets.hides_elements and not self.longest_list and belief.age >= SETTLED and large > LARGE_ERRORS:
            self.longest_list, belief.history.entries[:, COPIES] = MOST_CUTS, 1

    def _plan(self, belief: Belief, rng: np.random.Generator) -> None:
        self.planned_at, dim = belief.age, len(belief.gaussian.mean)
        typical = belief.noise.typical_levels(PROBES)
        self.levels = np.append(typical, max(WIDE_LEVEL, 2 * typical[-1]))
        self.rate = min(PROBES, PERSISTENCE * self.tally[1] / self.tally[0])
        self.tally *= min(1, MEMORY / self.tally[0])
        if self.mistakes.max() >= 10 * SIMULATED:  # The simulated agents should err as often as the real one.
            ratio = (self.mistakes[0] + SIMULATED) / (self.mistakes[1] + SIMULATED)
            self.agent_level, self.mistakes = (
                float(np.clip(self.agent_level * ratio**0.5, LEVELS[0], LEVELS[-1])),
                np.zeros(2),
            )
        if not len(self.errors):
            self.errors = rng.standard_normal((POOL + 3, dim))
        if not self.drawn_at <= belief.age < self.expiry:
            self.deviations = WIDENING * belief.gaussian.deviations(rng, min(POOL, 16 + belief.age + dim))
            # Drawing takes n³ steps, and in many dimensions a round changes the belief little.
            life = belief.memory // 8 + min(dim, LARGEST_BLOCK) // 50
            self.drawn_at, self.expiry = belief.age, belief.age + 1 + life
