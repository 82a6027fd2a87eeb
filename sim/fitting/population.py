"""A fit as the agents of a scenario: people drawn from its tastes, who err as its choosers did."""

from typing import Any

import numpy as np

from sim.behaviours.base import Behaviour, Decisions
from sim.core.arrays import Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.sample import positions
from sim.fitting.estimators.inference import power
from sim.fitting.estimators.probit import GUMBEL
from sim.fitting.fit import Fit, load_fit
from sim.worlds.base import World


class Fitted(Behaviour):
    """Errs on the weights, then on each option, link or product, and sometimes chooses at random."""

    class Params(Behaviour.Params):
        loadings: Any  # Each row is what one standard normal adds to the weights, or to their logarithms.
        relative: bool
        option: float
        lapse: float

    def choose(self, decisions: Decisions) -> Matrix:
        keys, count = self.params, len(decisions.rounds)
        errors = self.streams["weights"].standard_normal((count, len(keys.loadings)))
        moves = np.einsum("rk,kd->rd", errors, keys.loadings)
        objectives = decisions.objectives * np.exp(moves) if keys.relative else decisions.objectives + moves
        objectives[self.streams["lapses"].random(count) < keys.lapse] = 0
        return decisions.sets.solve_with_errors(
            objectives, decisions.rounds, keys.option, self.streams["errors"]
        )


class Population:
    """A fit's weights meet the world's coordinates by name. Those that the fit lacks are worth nothing."""

    def __init__(self, given: Any, world: World) -> None:
        fit = given if isinstance(given, Fit) else load_fit(given)
        self.model, self.estimate, self.world = fit.model, fit.estimate, world
        if self.estimate.offsets is not None:
            raise InputError(
                "no world has drivers who err at each junction, as those of a recursive logit do"
            )
        names, known = self.model.names, world.names()
        places = positions(names, known)
        places = np.where(
            places < 0, positions([name.partition(" (vs ")[0] for name in names], known), places
        )
        for name in np.array(names)[(places < 0) & self.model.identifiable][:1]:
            raise InputError(
                f"the fit has a weight for '{name}', and the world has none. {did_you_mean(name, known)}"
            )
        if world.numeraire is not None and world.numeraire not in places:
            raise InputError(
                f"the fit does not say what '{known[world.numeraire]}' is worth, which this world needs"
            )
        self._meeting = (places[:, None] == np.arange(world.dim)).astype(float)

    def _in_the_world(self, weights: Matrix) -> Matrix:
        return self.model.reported(weights) @ self._meeting

    def objective(self, rng: np.random.Generator) -> dict[str, float]:
        """One person's, in the world's own units."""
        weights: Vector = self.estimate.weights
        if (tastes := self.estimate.tastes) is not None:
            sizes = np.sqrt(tastes.diagonal())
            weights = weights + sizes * (
                power(tastes / np.outer(sizes, sizes), 0.5) @ rng.standard_normal(len(sizes))
            )
        values = self._in_the_world(weights)
        return dict(
            zip(self.world.names(), values.clip(min=0) if self.model.errs_by_factors else values, strict=True)
        )

    def behaviour(self) -> tuple[type[Behaviour], Any]:
        estimate, relative, is_listed = self.estimate, self.model.errs_by_factors, self.model.form == "listed"
        noise = estimate.noise
        deviations = np.zeros_like(estimate.weights) if noise.weights is None else noise.weights
        if relative:
            loadings = self._in_the_world(np.diag(deviations / (np.abs(estimate.weights) + 1e-300)))
        else:
            units = 1.0 if self.world.units is None else self.world.units
            loadings = self._in_the_world(np.diag(deviations)) * units
        # A probit's normal error on each option becomes a Gumbel with the same deviation.
        option = noise.option / (1 if estimate.is_logit or relative else GUMBEL) * (is_listed or relative)
        lapse = noise.lapse * (is_listed and option > 0)
        return Fitted, Fitted.Params(
            loadings=loadings[deviations > 0], relative=relative, option=option, lapse=lapse
        )
