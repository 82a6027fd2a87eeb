from typing import Any

import numpy as np

from sim.core.arrays import Vector, unit
from sim.geometry.prior import Prior
from sim.learners.base import LEARNERS, Confidence, Learner, Setting
from sim.learners.bayes.belief import LARGEST_FULL, UPKEEP, Belief, Round, keep_positive, second_moments
from sim.learners.bayes.gaussian import Full, Gaussian
from sim.learners.bayes.hindsight import ROUNDS_KEPT
from sim.learners.bayes.likelihood import by_chance
from sim.learners.bayes.noise import OUTLIER, Noise
from sim.learners.bayes.people import LARGEST_PERSONAL, People
from sim.learners.bayes.rivals import POOL, Rivals
from sim.sets.base import ActionSet

# A challenger takes over at this lead, in nats. It is dropped below a floor that rises as it ages.
TAKEOVER, FLOOR, RISE = 15.0, -5.0, 0.2
TAIL = 0.5  # Of the prior's variance.
Z_95 = 1.959964


@LEARNERS.register("bayes")
class Bayes(Learner):
    """Plays the mean of a Gaussian belief, and learns how the agent errs as it goes. It has no proven bound.

    Every round says that the action beat its rivals, for c* plus that round's noise; the belief matches
    moments to that. When a round surprises it, a fresh belief challenges it, and takes over if it predicts
    clearly better: then the agent has changed.
    """

    every_round = True

    @classmethod
    def memory(cls, setting: Setting, params: Any) -> int:
        dim = setting.dim
        if dim > LARGEST_FULL:
            return 8 * dim * (5 * POOL + (len(setting.prior.patterns) if setting.prior else 0))
        kept = min(setting.horizon or ROUNDS_KEPT, ROUNDS_KEPT)
        return 8 * (4 * dim**2 + 2 * POOL * dim + 8 * kept * (dim + 30))

    def start(self) -> None:
        self.positive = self.domain.positive
        flat = Prior(np.ones(self.dim), 0.7) if self.positive else Prior(np.zeros(self.dim))
        self.prior = self.setting.prior or flat
        self.sizes = second_moments(self.prior)
        # Where an unrelated objective lies: costs are positive even then.
        self.chance_centre = self.prior.mean / 1.2 * self.positive
        self.rivals = Rivals(self.sizes, self.positive, np.random.default_rng(self.setting.seed))
        self.belief = Belief(self.prior, self.sizes, self.positive, steady=self.setting.shuffled)
        self.challenger: Belief | None = None
        self.lead, self.floor, self.next_challenge = 0.0, FLOOR, 0
        self.people: People | None = None
        self.person: str | None = None
        self._play()

    def meet(self, person: str | None) -> None:
        if person != self.person and self.dim <= LARGEST_PERSONAL:
            self.person = person
            self._play()

    def learn(self, offer: ActionSet, action: Vector, gradient: Vector) -> None:
        if self.positive and self.rounds % UPKEEP == 0:
            self.rivals.follow_costs(self.belief.gaussian)
        age = self.belief.rounds if self.person is None else 0
        cuts = self.rivals.cuts(offer, action, gradient, self.playing, self._noise(), age, self.belief.reach)
        if not len(cuts):
            return
        seen = Round(cuts, *by_chance(cuts, self.rivals.sizes, self.chance_centre))
        if self.people and self.person is not None:
            self.people.learn(self.person, self.playing, self.population, seen)
            self.belief.learn(seen)  # A new person is a surprise, but no change of the population.
        elif self.setting.shuffled:
            self.belief.learn(seen)
        else:
            self._contest(seen, self.belief.learn(seen))
        self._play()

    def _contest(self, seen: Round, log_chance: float) -> None:
        belief = self.belief
        if self.challenger is None:
            is_surprised = log_chance < seen.chance
            may_have_sobered = belief.rounds >= self.next_challenge and belief.noise.shares[0] < 0.9
            if belief.rounds < 10 or not (is_surprised or may_have_sobered):
                return
            self.challenger = Belief(self.prior, self.sizes, self.positive)
            self.lead, self.floor = 0.0, FLOOR
        self.lead += self.challenger.learn(seen) - log_chance
        self.floor += RISE
        if self.lead > TAKEOVER:
            # The old belief challenges in turn, in case this was only a run of outliers.
            self.belief, self.challenger = self.challenger, belief
            self.lead, self.floor, self.next_challenge = 0.0, -2 * TAKEOVER, 0
            self.restarts += 1
        elif self.lead < self.floor:
            self.challenger, self.next_challenge = None, belief.rounds + belief.rounds // 30

    def _play(self) -> None:
        self.playing: Gaussian = self.belief.gaussian
        if self.person is not None:
            self.people = self.people or People(self.sizes)
            self.playing = self.people.gaussian(self.person, self.population)
            if self.positive:
                keep_positive(self.playing)
        self.estimate = np.maximum(self.playing.mean, 0.0) if self.positive else self.playing.mean.copy()

    @property
    def population(self) -> Full:
        assert isinstance(self.belief.gaussian, Full)  # People are told apart only in such dimensions.
        return self.belief.gaussian

    def _noise(self) -> Noise:
        return self.people.noise if self.people and self.person is not None else self.belief.noise

    def confidence(self, units: Vector | None = None) -> Confidence:
        """Normal intervals for c/‖c‖, linearized at the mean."""
        gaussian = self.playing
        if self.people and self.person is None:
            gaussian = self.people.average(self.population)
        scale = np.ones(self.dim) if units is None else 1 / units
        # A coordinate that is bounded on one side only has a longer tail than a Gaussian can hold.
        tails = TAIL * (self.belief.one_sidedness * self.belief.length * self.prior.spread * scale) ** 2
        mean, variances = (
            scale * gaussian.mean,
            scale**2 * np.maximum(gaussian.variances(), 0) + tails,
        )
        direction = unit(mean)
        with_length = scale * gaussian.images((scale * direction)[None])[0] + tails * direction
        across = np.maximum(
            variances - 2 * direction * with_length + direction**2 * (direction @ with_length), 0
        )
        length = np.sqrt(mean @ mean + across.sum()) or 1.0
        reach, shown, noise = Z_95 * np.sqrt(across), unit(scale * self.estimate), self._noise()
        return Confidence(
            lower=np.clip((mean - reach) / length, 0 if self.positive else -1, shown),
            upper=np.clip((mean + reach) / length, shown, 1),
            noise=noise.level / max(self.belief.length, 0.1),
            outliers=float(noise.shares[OUTLIER]),
            draw=lambda count: scale * (gaussian.mean + gaussian.deviations(np.random.default_rng(0), count)),
        )
