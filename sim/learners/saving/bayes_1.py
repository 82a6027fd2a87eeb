"""`bayes` from state version 1, which knew errors on the weights only.

Its Gaussians, its people, its noise models, its drift and its store of cuts are kept. Its early rounds stay
in the Gaussian but are not judged again, and a challenger that had not yet won is dropped.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from sim.core.arrays import Vector
from sim.geometry.prior import Prior
from sim.learners.bayes.belief import Belief
from sim.learners.bayes.constants import PSEUDO_PEOPLE
from sim.learners.bayes.gaussian import Gaussian
from sim.learners.bayes.history import WEIGHT, History, add_row, numbers_for, round_at
from sim.learners.bayes.noise import MODEL_PRIOR, MODELS
from sim.learners.bayes.population import People
from sim.learners.bayes.premises import Premises
from sim.learners.bayes.tracker import Tracker

_KEPT = ("setting", "params", "dim", "domain", "diameter", "rounds", "restarts", "estimate", "person")


def bayes_from_1(old: dict[str, Any]) -> dict[str, Any]:
    belief, people = old["belief"], old["people"]
    unit = float(old["diameter"] * np.sqrt(old["sizes"].mean()) / 2) or 1.0  # Its cuts were normalized.
    premises = replace(Premises.of(old["setting"].prior, old["dim"], old["positive"]), unit=unit)
    everyone = _tracker(premises, _gaussian(belief.gaussian, premises.prior), belief.noise, belief.rounds)
    everyone.belief.trend.rate, everyone.belief.trend.pushes = float(belief.drift.rate), belief.pushes
    if belief.rehearsal:
        everyone.belief.history = _history(belief.rehearsal)
    population = People.of(old["dim"])
    if people:
        weight = len(people.rows) + PSEUDO_PEOPLE
        population.totals[:2] = weight * people.variety.diagonal(), np.full(old["dim"], weight)
        for person, row in people.rows.items():
            own = _person(people.sites[row], people.variety, everyone.belief.gaussian)
            population.trackers[person] = _tracker(
                premises, own, people.noise, belief.rounds // len(people.rows)
            )
    tracker = population.trackers.get(old["person"], everyone)
    if tracker is everyone and old["person"] is not None and people:
        tracker = Tracker(Belief.of(population.premises(everyone.belief)))
    person = old["person"] if people else None
    new = {"rng": old["rivals"].rng, "everyone": everyone, "population": population, "tracker": tracker}
    return {key: old[key] for key in _KEPT} | new | {"person": person, "last_person": None}


def _tracker(premises: Premises, gaussian: Gaussian, noise: Any, rounds: int) -> Tracker:
    if not rounds:
        return Tracker(Belief.of(premises))
    belief = replace(Belief.of(premises), gaussian=gaussian, age=rounds, has_hindsight=False)
    posterior = np.zeros(len(MODEL_PRIOR))
    posterior[: len(noise.chances)] = noise.chances  # The models with errors on the weights come first.
    belief.noise.posterior, belief.noise.shares = posterior, MODELS @ posterior
    tracker = Tracker(belief, rounds=rounds)
    tracker.plan()
    return tracker


def _gaussian(old: Any, prior: Prior) -> Gaussian:
    gaussian = Gaussian.of(prior)._replace(mean=old.mean)
    if hasattr(old, "covariance"):
        return gaussian._replace(block=old.covariance)
    count, head = len(old.patterns), len(old.mean) - len(gaussian.own)
    block, (paired,) = np.zeros_like(gaussian.block), (old.partners[:head] < head).nonzero()
    block[:count, :count], block[count:, count:] = old.weights.covariance, np.diag(old.own[:head])
    block[count + paired, count + old.partners[paired]] += old.paired[paired]
    return gaussian._replace(
        block=block, own=old.own[head:], paired=old.paired[head:] * (gaussian.paired != 0)
    )


def _person(site: np.ndarray, variety: np.ndarray, population: Gaussian) -> Gaussian:
    """The population's belief, widened by the variety, times the site of the person's own choices."""
    precision, shift = site[:-1], site[-1]
    start = population.block + variety + np.diag(0.1 * variety.diagonal())
    covariance = np.linalg.solve(np.eye(len(start)) + start @ precision, start)
    covariance = (covariance + covariance.T) / 2
    mean: Vector = population.mean + covariance @ (shift - precision @ population.mean)
    return population._replace(mean=mean, block=covariance)


def _history(old: Any) -> History:
    entries = int(old.starts[old.count])
    history = History.empty().with_room(old.count, entries, entries + old.count * numbers_for(1, 0))
    for cut in range(old.count):
        part = slice(old.starts[cut], old.starts[cut + 1])
        seen = round_at(history, add_row(history, 1, part.stop - part.start))
        seen.columns[:], seen.cuts[0], seen.shift[0] = (
            old.coordinates[part],
            old.amounts[part],
            old.pulls[cut],
        )
    history.entries[:, WEIGHT] = 1
    return history
