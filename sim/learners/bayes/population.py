"""People who are alike: each person's prior, from what is known of everyone."""

from dataclasses import dataclass, field, replace

import numpy as np

from sim.core.arrays import Vector
from sim.core.state import stored
from sim.geometry.prior import Prior
from sim.learners.bayes.belief import Belief
from sim.learners.bayes.constants import POOL, PSEUDO_PEOPLE, VARIETY
from sim.learners.bayes.noise import MODEL_PRIOR
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.tracker import Tracker

MOST_FOR_PEOPLE = 2**28  # Numbers, in their covariances and probes.


@stored("bayes.population")
@dataclass
class People:
    """A person's objective is a share of the population's, plus a normal difference.

    The share, the variances and the prior over the noise models are found by empirical Bayes. A variance is
    how far people have moved from their priors, over how well their choices determine it (MacKay, 1992).
    """

    totals: list[Vector]  # The sums of the terms.
    terms: dict[str, list[Vector]] = field(default_factory=dict)  # What each person last said of the three.
    trackers: dict[str, Tracker] = field(default_factory=dict)

    @classmethod
    def of(cls, dim: int) -> People:
        return cls([np.zeros(size) for size in (dim, dim, 2, len(MODEL_PRIOR))])

    def tracker_of(self, person: str, everyone: Tracker) -> Tracker:
        """A newcomer's is kept only once they choose. If there is no room for it, they share everyone's."""
        if person in self.trackers:
            return self.trackers[person]
        gaussian = everyone.belief.gaussian
        if len(self.trackers) * (gaussian.block.size + 2 * POOL * len(gaussian.mean)) > MOST_FOR_PEOPLE:
            return everyone
        return Tracker(Belief.of(self.premises(everyone.belief)))

    def variances(self, everyone: Belief) -> Vector:
        """Of the differences between people."""
        sizes, (moves, determined) = everyone.premises.sizes, np.maximum(self.totals[:2], 0)
        usual = ((moves / sizes).sum() + PSEUDO_PEOPLE * VARIETY) / (determined.sum() + PSEUDO_PEOPLE)
        return (moves + PSEUDO_PEOPLE * usual * sizes) / (determined + PSEUDO_PEOPLE)

    def premises(self, everyone: Belief) -> Premises:
        (followed, offered), models = self.totals[2], np.maximum(self.totals[3], 0)
        share = np.clip((followed + PSEUDO_PEOPLE) / (offered + PSEUDO_PEOPLE), 0, 1)
        mean = everyone.premises.prior.mean + share * _lead(everyone)
        spread = np.sqrt(np.maximum(self.variances(everyone), everyone.gaussian.variances()))
        models = models + (PSEUDO_PEOPLE + len(self.terms) / 10) * MODEL_PRIOR  # Anyone may be an exception.
        return replace(everyone.premises, prior=Prior(mean, spread), models=models / models.sum())

    def restate(self, person: str, everyone: Belief, belief: Belief) -> Premises:
        """Take in what a person's belief has become, and give it its next premises."""
        if belief.next_review > 1:
            terms = _terms(belief, everyone)
            for total, new, old in zip(
                self.totals, terms, self.terms.get(person, [0 * each for each in terms]), strict=True
            ):
                total += new - old
            self.terms[person] = terms
        return self.premises(everyone)


def _lead(everyone: Belief) -> Vector:
    """What is known of the population beyond the prior."""
    return everyone.gaussian.mean - everyone.premises.prior.mean


def _terms(belief: Belief, everyone: Belief) -> list[Vector]:
    prior, sizes, lead = belief.premises.prior, everyone.premises.sizes, _lead(everyone)
    move = belief.gaussian.mean - prior.mean
    determined = np.maximum(1 - belief.gaussian.variances() / prior.spread**2, 0)
    own = determined * (prior.mean - everyone.premises.prior.mean) + move
    regression = np.array([own, determined * lead]) @ (lead / sizes)
    return [move**2, determined, regression, belief.noise.posterior.copy()]
