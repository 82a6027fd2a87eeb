"""Fitting through an oracle alone: its answers to nearby objectives become each choice's rivals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.core.arrays import Matrix, Vector, unit
from sim.core.kernels import ROUNDING
from sim.fitting.estimate import Estimate
from sim.fitting.estimators.comparisons import Comparisons, typical_sizes
from sim.fitting.estimators.cone import fit_cone, most_broken
from sim.fitting.estimators.inference import Sampling
from sim.fitting.estimators.logit import newton
from sim.fitting.estimators.probit import fit_probit, orthants

PASSES, QUESTIONS = 4, 6  # For each set: times that the fit is renewed, and objectives tried each time.
MOST_RIVALS = 24  # The closest are kept.
KINSHIP = 0.3  # So few choices say little of each weight's own error.


class OracleRivals:
    """What each chosen action had more of than the other answers that its set has given.

    Objectives are per `units` of each coordinate. If they must be `positive`, only such ones are asked about.
    """

    def __init__(
        self, answer: Callable[[Matrix], Matrix], chosen: Matrix, positive: bool, rounding: Any = 0
    ) -> None:
        self.answer, self.chosen, self.positive, self.rounding = answer, chosen, positive, rounding
        self.count, self.dim = chosen.shape
        self.units = np.ones(self.dim)
        self.leads, self.owners = np.empty((0, self.dim)), np.empty(0, np.int64)

    def ask(self, objectives: Matrix) -> None:
        """One objective for all the sets, or one for each."""
        objectives = objectives.clip(min=1e-9 * np.abs(objectives).max()) if self.positive else objectives
        answers = self.answer(objectives / self.units)
        leads = (
            np.where(np.isclose(self.chosen, answers, ROUNDING, self.rounding), 0, self.chosen - answers)
            / self.units
        )
        owners = np.flatnonzero(leads.any(axis=1))
        leads, owners = np.vstack([self.leads, leads[owners]]), np.append(self.owners, owners)
        marks = (unit(leads) @ np.sqrt(np.arange(self.dim) + np.pi)).round(9)  # Equal for equal cuts.
        distinct = np.unique(owners + 1j * marks, return_index=True)[1]
        self.leads, self.owners = leads[distinct], owners[distinct]

    def separate(self, objectives: Matrix) -> Matrix:
        for objective in objectives:
            self.ask(objective[None])
        return most_broken(self.leads, objectives)

    def explore(self, rng: np.random.Generator) -> None:
        """Meet some rivals with no objective in mind, and take their typical leads for the units."""
        for _ in range(QUESTIONS // 2):
            objectives = rng.standard_normal(self.chosen.shape)
            self.ask(np.exp(objectives) if self.positive else objectives)
            sizes = typical_sizes(self.leads)
            self.leads, self.units = self.leads / sizes, self.units * sizes

    def comparisons(self, weights: Vector | None, sampling: Sampling) -> Comparisons:
        closeness = unit(self.leads) @ weights if weights is not None else np.zeros(len(self.leads))
        order = np.lexsort((closeness, self.owners))
        kept = order[np.arange(len(order)) - self.owners.searchsorted(self.owners) < MOST_RIVALS]
        return Comparisons(
            self.leads[kept], self.owners[kept].searchsorted(np.arange(self.count + 1)), sampling
        )


def fit_exact(rivals: OracleRivals) -> Estimate | None:
    """In the rivals' units. None if no one objective explains every choice."""
    floors = np.eye(rivals.dim)[: rivals.dim * rivals.positive]
    known = np.vstack([floors, rivals.leads[np.argsort(rivals.leads.sum(axis=1))[: 8 * rivals.dim]]])
    return fit_cone(rivals.separate, known, rivals.count)


def fit_erring(rivals: OracleRivals, sampling: Sampling, rng: np.random.Generator) -> Estimate:
    """A probit among the rivals, which are sought around the objective that each choice most likely had."""
    weights = None
    for _ in range(PASSES):
        weights = newton(rivals.comparisons(weights, sampling))[0]
        rivals.ask(weights[None])
    assert weights is not None
    for _ in range(PASSES):
        comparisons = rivals.comparisons(weights, sampling)
        estimate = fit_probit(comparisons, newton(comparisons)[0], KINSHIP, complete=False)
        weights, option, deviations = estimate.weights, estimate.noise.option, estimate.noise.weights
        assert deviations is not None
        slopes = orthants(comparisons.leads, comparisons.starts, weights, deviations, option)[1][
            :, : len(weights)
        ]
        for reach in np.linspace(0.5, 2.5, QUESTIONS):
            errors = reach * np.hypot(deviations, option) * rng.standard_normal(slopes.shape)
            rivals.ask(weights + deviations**2 * slopes + errors)
    comparisons = rivals.comparisons(weights, sampling)
    return fit_probit(comparisons, newton(comparisons)[0], KINSHIP, complete=False)
