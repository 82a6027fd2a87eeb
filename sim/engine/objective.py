"""An agent's hidden objective, and how it drifts."""

from typing import Any

import numpy as np

from sim.core.arrays import Matrix, Vector, as_vector, require_finite
from sim.core.errors import InputError, did_you_mean
from sim.core.kernels import dot, vector_kernel
from sim.core.streams import Streams
from sim.engine.clock import ticks
from sim.scenario.schema import Drift
from sim.worlds.base import World


def objective_in(world: World, given: Any, rng: np.random.Generator) -> Vector:
    """The vector that a scenario's `objective` stands for, in the world's standardized coordinates."""
    if given == "random" or (given is None and world.objective is None):
        what = "the world's random objective"
        return require_finite(as_vector(world.random_objective(rng), world.dim, what), what)
    if given in ("world", None):
        if world.objective is None:
            raise InputError("this world has no objective of its own; use `random` or a list of numbers")
        given = world.objective
    elif isinstance(given, dict):
        names = {name: float(index == world.numeraire) for index, name in enumerate(world.names())}
        for name in given.keys() - names.keys():
            raise InputError(f"the world has no coordinate '{name}'. {did_you_mean(name, names)}")
        given = list((names | given).values())
    elif len(given) == world.numeraire == world.dim - 1:  # Values in money need not say what money is worth.
        given = [*given, 1]
    objective = as_vector(given, world.dim, "in this world, an objective")
    if not objective.any():
        raise InputError("an objective of all zeros prefers nothing")
    if world.domain.positive and objective.min() < 0:
        raise InputError("this world's objectives are costs, which cannot be negative")
    return objective if world.units is None else objective * world.units


class HiddenObjective:
    def __init__(self, start: Vector, drift: Drift | None, world: World, streams: Streams) -> None:
        self.deviations = world.feature_deviations
        self.present = start
        self._walker = start * self.deviations  # The same, in standardized features.
        self.streams = streams
        self.positive = world.domain.positive
        self.step = drift.step if drift else 0.0
        self.jump_tick = np.inf
        if drift and drift.at is not None:
            self.jump_tick, self._after_jump = ticks(drift.at), objective_in(world, drift.to, streams["jump"])
            if drift.to == "random":  # Keep regret in the same units.
                self._after_jump *= np.linalg.norm(self._walker) / np.linalg.norm(
                    self._after_jump * self.deviations
                )
        self.drifts = bool(self.step or self.jump_tick < np.inf)

    def next_jump(self, now: float) -> float:
        """Make the jump if it is due, and give the tick of any that is still to come."""
        if now >= self.jump_tick:
            self.present, self.jump_tick = self._after_jump, np.inf
            self._walker = self.present * self.deviations
        return self.jump_tick

    def next(self, count: int) -> Matrix:
        """c* in the next rounds, which all come before any jump: one row each, or one for all."""
        if not self.step:
            return self.present[None]
        steps = self.streams["drift"].standard_normal((count, len(self.present)))
        path = _walk(self._walker, steps, self.step, self.positive)
        self._walker, self.present = path[-1].copy(), path[-1] / self.deviations
        return path[:-1] / self.deviations


@vector_kernel
def _walk(start: Vector, steps: Matrix, length: float, positive: bool) -> Matrix:
    path = np.empty((len(steps) + 1, len(start)))
    for i in range(len(start)):
        path[0, i] = start[i]
    for t in range(len(steps)):
        here, there, norm = path[t], path[t + 1], np.sqrt(dot(path[t], path[t]))
        stride = length * norm / np.sqrt(dot(steps[t], steps[t]))
        for i in range(len(start)):
            moved = here[i] + stride * steps[t, i]
            there[i] = abs(moved) if positive else moved
        there *= norm / np.sqrt(dot(there, there))
    return path
