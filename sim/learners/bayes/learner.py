from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sim.core.ahead import expect
from sim.core.arrays import Indices, Matrix, Vector
from sim.core.state import stored
from sim.learners.base import LEARNERS, Confidence, Learner, Mistakes, Setting
from sim.learners.bayes.belief import MOST_NUMBERS, Belief
from sim.learners.bayes.constants import HINDSIGHT, POOL
from sim.learners.bayes.filter import propagate
from sim.learners.bayes.gaussian import head_of
from sim.learners.bayes.intervals import Doubt
from sim.learners.bayes.population import People
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.screening import screen
from sim.learners.bayes.tracker import Tracker
from sim.sets.base import ActionSet, ActionSets
from sim.sets.menus import Menu, Menus

NUMBERS_AT_ONCE = 2**17  # In the cuts of the rounds that are handled together.


@LEARNERS.register("bayes")
@stored("bayes", "rng", "everyone", "population", "person", "last_person", "tracker", "waiting", version=3)
class Bayes(Learner):
    """Plays the mean of a Gaussian belief, and learns how the agent errs as it goes. It has no proven bound.

    Every round says that the action beat its rivals, up to an error on the weights or on each option; the
    belief matches moments to that. When rounds surprise it, a fresh belief challenges it, and takes over if
    it predicts clearly better: then the agent has changed.
    """

    every_round = True

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        dim, patterns = setting.dim, len(setting.prior.patterns) if setting.prior else 0
        block = head_of(dim) + patterns
        rounds = setting.horizon or max(HINDSIGHT)
        history = min(8 * rounds * (min(dim, 200) + 30), 2 * MOST_NUMBERS)
        return 8 * (3 * block**2 + (5 * POOL + patterns) * dim + history)

    def start(self) -> None:
        expect(screen, propagate)
        self.rng = np.random.default_rng(self.setting.seed)
        self.everyone = Tracker(Belief.of(Premises.of(self.setting.prior, self.dim, self.domain.positive)))
        self.population = People.of(self.dim)
        self.person: str | None = None
        self.last_person: str | None = None  # The one who chose in the latest round.
        self.tracker = self.everyone
        self.waiting: list[tuple[Matrix, Vector]] = []  # Menus that it predicted rightly, and the choices.
        self.estimate = self.tracker.belief.estimate

    def meet(self, person: str | None) -> None:
        person = None if person is None else str(person)  # An id may be a number, or a tuple.
        if person == self.person:
            return
        self._catch_up()
        self.person, self.tracker = person, self.everyone
        if person is not None:
            self.tracker = self.population.tracker_of(person, self.everyone)
        self.estimate = self.tracker.belief.estimate

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        self._catch_up()
        rounds, chosen = offer.sets.rounds[offer.index : offer.index + 1], action[None]
        self._take(offer.sets, rounds, chosen, chosen + gradient, self.tracker.is_surprised(gradient))

    def _agree(self, offer: ActionSet, action: Vector) -> None:
        """A menu cannot change, and its batch is learned only at the end, so it can wait for the others."""
        if not isinstance(offer, Menu):
            super()._agree(offer, action)
            return
        self.rounds += 1
        self.waiting.append((offer.options, action.copy()))
        if len(self.waiting) >= self._room or len(self.waiting) * offer.options.size > NUMBERS_AT_ONCE:
            self._catch_up()

    def _catch_up(self) -> None:
        if self.waiting:
            (menus, actions), self.waiting = zip(*self.waiting, strict=True), []
            sets, chosen = Menus(np.concatenate(menus), np.cumsum([0, *map(len, menus)])), np.array(actions)
            self._take(sets, sets.rounds, chosen, chosen, False)

    @property
    def _room(self) -> int:
        """The rounds until a batch ends."""
        return min(self.tracker.due - self.tracker.rounds, self.everyone.due - self.everyone.rounds)

    def follow(self, sets: ActionSets, chosen: Matrix, start: int, stop: int, mistakes: Mistakes) -> None:
        """The estimate is fixed during a batch, so its rounds are first scored and then taken together."""
        self._catch_up()
        most = 1 if sets.has_edges else max(1, NUMBERS_AT_ONCE // (8 * self.dim))
        while start < stop:
            if sets.people is not None:
                self.meet(sets.people[start])
            end = min(stop, start + min(self._room, most))
            if sets.people is not None:
                end = next((at for at in range(start, end) if sets.people[at] != self.person), end)
            end, is_surprise = self._score(sets, chosen, start, end, mistakes)
            part, mistakes.reached = slice(start, end), start
            self.rounds += end - start
            self._take(sets, sets.rounds[part], chosen[part], mistakes.recommended[part], is_surprise)
            start = end

    def _score(
        self, sets: ActionSets, chosen: Matrix, start: int, stop: int, mistakes: Mistakes
    ) -> tuple[int, bool]:
        """Note the mistakes up to `stop` or a surprise. Returns where it got to, and whether that was one."""
        query = (self.estimate[None], sets.rounds, chosen, mistakes.recommended)
        while start < stop and (index := sets.scan(query, start, stop)) < stop:
            mistakes.reached, start = index, index + 1
            gradient, loss = self._judge(ActionSet(sets, index), chosen[index], mistakes.recommended[index])
            mistakes.rounds.append(index)
            mistakes.losses.append(loss)
            if self.tracker.is_surprised(gradient):
                return start, True
        return stop, False

    def _take(
        self, sets: ActionSets, rounds: Indices, chosen: Matrix, recommended: Matrix, is_surprise: bool
    ) -> None:
        """Learn from some rounds of one person, which end no later than the batch."""
        tracker, everyone = self.tracker, self.everyone
        found = tracker.rivals(self.rng, sets, rounds, chosen, recommended)
        # One person's choices in a row are a single witness to a change in everyone.
        everyone.gather(found, len(rounds) if self.person is None else int(self.person != self.last_person))
        if tracker is not everyone:
            self.population.trackers[str(self.person)] = tracker
            tracker.gather(found, len(rounds))
            if everyone.rounds == everyone.due:
                everyone.update(_in_its_units)
        self.last_person = self.person
        if is_surprise or tracker.rounds == tracker.due:
            self._update()

    def _update(self) -> None:
        tracker, restarts = self.tracker, self.tracker.restarts
        if tracker is self.everyone:
            tracker.update(_in_its_units)
        else:
            everyone = self.everyone.belief
            tracker.update(partial(self.population.restate, str(self.person), everyone), everyone.premises)
        self.restarts += tracker.restarts - restarts
        self.estimate = tracker.belief.estimate
        self._check_estimate()

    def save(self, path: str | Path) -> None:
        self._catch_up()  # Most of the waiting menus teach nothing, and need not be stored.
        super().save(path)

    def confidence(self, units: Vector | None = None) -> Confidence:
        return self._doubt().confidence(units)

    def draw(self, rng: np.random.Generator, count: int) -> Matrix:
        draws = self._doubt().draw(rng, count)
        return np.maximum(draws, 0.0) if self.domain.positive else draws

    def _doubt(self) -> Doubt:
        tracker, people = self.tracker, self.population.trackers.values()
        if tracker is not self.everyone or not people:
            return Doubt.of(tracker.belief, tracker.scout.most_rivals > 0, np.zeros(self.dim))
        sampling = self.population.variances(tracker.belief) / len(
            people
        )  # The people seen are only a sample.
        return Doubt.of(tracker.belief, any(each.scout.most_rivals for each in people), sampling)


def _in_its_units(belief: Belief) -> Premises:
    return belief.premises.in_units_of(belief.history)
