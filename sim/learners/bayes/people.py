"""A belief for each person, started from what is known of the population."""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.learners.bayes.belief import Round
from sim.learners.bayes.gaussian import Full, Gaussian, among_cuts
from sim.learners.bayes.hindsight import site_of
from sim.learners.bayes.likelihood import weigh
from sim.learners.bayes.noise import Noise

LARGEST_PERSONAL = 200  # Each person takes n² numbers; above this dimension everyone shares one belief.


class People:
    """A person's objective is the population's plus a normal difference, whose covariance is the `variety`.

    Only what each person's own choices say is kept, as one site, so it can meet the population's latest
    belief.
    """

    def __init__(self, sizes: Vector) -> None:
        self.variety = np.diag(0.5 * sizes)
        self.noise = Noise()
        self.rows: dict[str, int] = {}
        self.sites = np.zeros(
            (8, len(sizes) + 1, len(sizes))
        )  # Each person's precision, and below it the shift.
        self.latest: str | None = None
        self.turns = 0

    def gaussian(self, person: str, population: Full) -> Full:
        unseen_ways = np.diag(0.1 * self.variety.diagonal())  # The next person may differ as nobody has yet.
        start = population.covariance + self.variety + unseen_ways
        if person not in self.rows:
            return Full(population.mean.copy(), start)
        site = self.sites[self.rows[person]]
        precision, shift = site[:-1], site[-1]
        covariance = np.linalg.solve(np.eye(len(start)) + start @ precision, start)
        covariance = (covariance + covariance.T) / 2
        return Full(population.mean + covariance @ (shift - precision @ population.mean), covariance)

    def average(self, population: Full) -> Full:
        """The population's objective, allowing that the people seen are only a sample."""
        return Full(population.mean, population.covariance + self.variety / max(len(self.rows), 1))

    def learn(self, person: str, own: Gaussian, population: Full, seen: Round) -> None:
        margins, spread = among_cuts(own.mean, seen.cuts, own.images(seen.cuts))
        _, evidence, pull, bend = weigh(margins, spread, seen.overlap, seen.chance, self.noise.shares, False)
        self.noise.learn(evidence[None])
        shift, precision = site_of(margins, spread, pull, bend)
        site = self._site(person)
        site[:-1] += seen.cuts.T @ precision @ seen.cuts
        site[-1] += shift @ seen.cuts
        if self.latest not in (None, person):
            self._learn_variety(self.gaussian(str(self.latest), population), population)
        self.latest = person

    def _site(self, person: str) -> Matrix:
        row = self.rows.setdefault(person, len(self.rows))
        if row == len(self.sites):
            self.sites = np.concatenate([self.sites, np.zeros_like(self.sites)])
        return self.sites[row]

    def _learn_variety(self, own: Full, population: Full) -> None:
        """One step of online expectation maximization, each time that someone's turn ends."""
        self.turns += 1
        difference = own.mean - population.mean
        self.variety += (own.covariance + np.outer(difference, difference) - self.variety) / (
            self.turns + 20
        ) ** 0.75
