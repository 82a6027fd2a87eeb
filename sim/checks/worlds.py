"""What every world must do. Each clause is a function, and its docstring is the promise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sim.checks.base import REPEAT_ADVICE, ExemptError, require
from sim.core.arrays import Flags, Matrix
from sim.core.streams import Streams
from sim.engine.failures import at_round
from sim.engine.objective import objective_in
from sim.worlds.base import Visit, World

ROUNDS = 24
PROBES = 8


@dataclass(frozen=True)
class Survey:
    """A world's first sets, as seen through their answers to a few objectives."""

    world: World
    objectives: Matrix
    answers: Matrix  # Objectives × rounds × dimension.
    forced: Flags
    unserved: Flags

    @property
    def steps(self) -> Matrix:
        """The differences between answers in one round."""
        return self.answers - self.answers[0]


@dataclass(frozen=True)
class Subject:
    kind: type[World]
    params: Any

    def make(self) -> World:
        return self.kind(self.params, Streams("contract"))

    def survey(self, block: int = ROUNDS, backwards: bool = False, scale: float = 1.0) -> Survey:
        world, streams = self.make(), Streams("contract", "agent")
        objectives = np.random.default_rng(0).standard_normal((PROBES, world.dim))
        objectives = np.exp(objectives) if world.domain.positive else objectives
        objectives[-1] = 0.0  # Where most learners start.
        rounds, block = min(ROUNDS, world.length or ROUNDS), 1 if world.adaptive else block
        answers, forced, unserved = np.empty((PROBES, rounds, world.dim)), [], []
        for first in range(0, rounds, block):
            count = min(block, rounds - first)
            seen = (objectives[:1], objectives[1]) if world.adaptive else ()
            with at_round(first, count):
                sets = world.action_sets(Visit(first, count, streams, *seen))
                require(
                    (len(sets), sets.dim) == (count, world.dim),
                    "action_sets() must make visit.count sets in dimension dim",
                )
                for index in range(count if world.shared else 0):
                    world.shelve(sets, index)
                for probe in range(PROBES)[:: -1 if backwards else 1]:
                    answers[probe, first : first + count] = sets.solve(
                        scale * objectives[probe, None], sets.rounds
                    )
                forced.append(sets.forced())
                unserved.append(sets.unserved())
        return Survey(world, objectives, answers, np.concatenate(forced), np.concatenate(unserved))

    @cached_property
    def usual(self) -> Survey:
        return self.survey()


def describes_itself(subject: Subject) -> None:
    """Its names, units, prior and objectives fit its dimension and its domain"""
    world = subject.make()
    require(world.dim >= 1, "dim must be at least 1")
    require(
        len(set(world.names())) == len(world.names()) == world.dim,
        f"names() must give {world.dim} different names",
    )
    sized: dict[str, Any] = {
        "units": world.units,
        "the prior": world.prior and world.prior.mean,
        **world.places(),
    }
    for what, values in sized.items():
        require(values is None or np.shape(values) == (world.dim,), f"{what} must have {world.dim} numbers")
    require(world.units is None or np.min(world.units) > 0, "units must be positive")
    for given in () if world.recorded else ("random", None):
        objective = objective_in(world, given, np.random.default_rng(0))
        require(
            world.domain.fits(objective), f"no multiple of its {given or 'own'} objective lies in its domain"
        )


def maximizes(subject: Subject) -> None:
    """argmax is finite, and no other answer from the same set beats it"""
    survey = subject.usual
    require(np.isfinite(survey.answers).all(), "an answer holds NaN or infinity")
    for objective, own in zip(survey.objectives, survey.answers, strict=True):
        leads = ((survey.answers - own) @ objective).max(axis=0)
        beaten = leads > 1e-6 * (abs(survey.answers) @ abs(objective)).max(axis=0)
        require(
            not beaten.any(),
            f"round {beaten.argmax() + 1}: another action of the set is better than argmax(c). "
            "It must maximize c·x; where agents minimize a cost, return minus the amounts used",
        )


def seeds_repeat(subject: Subject) -> None:
    """The same seed gives the same sets, in blocks of any size"""
    answers = subject.usual.answers
    require(
        np.array_equal(answers, subject.survey().answers),
        f"two runs differ. {REPEAT_ADVICE.format('rng or the streams')}",
    )
    for block in (1, 5):
        require(
            np.array_equal(answers, subject.survey(block).answers),
            f"blocks of {block} give other answers. A set needs its own copy of its data, since it is "
            "asked after later ones are made; and each random quantity needs its own stream",
        )


def forgets_questions(subject: Subject) -> None:
    """An answer depends neither on earlier questions nor on the objective's length"""
    answers = subject.usual.answers
    if not np.array_equal(answers, subject.survey().answers):
        raise ExemptError("it cannot be told until seeds repeat")
    require(
        np.array_equal(answers, subject.survey(backwards=True).answers),
        "asked in another order, argmax answers otherwise, so one learner would change another's results",
    )
    require(
        np.allclose(answers, subject.survey(scale=2.0**-10).answers), "argmax(c/1024) differs from argmax(c)"
    )


def honest_claims(subject: Subject) -> None:
    """Its diameter, blind spots, and forced and unserved rounds agree with its sets"""
    survey = subject.usual
    world, steps = survey.world, survey.steps
    widest = max(np.linalg.norm(survey.answers - each, axis=2).max() for each in survey.answers)
    require(
        world.diameter is None or widest <= world.diameter * (1 + 1e-9),
        f"its diameter is {world.diameter}, but two actions of one set are {widest:.4g} apart",
    )
    rows = steps.reshape(-1, world.dim)
    require(
        np.allclose(world.blind_spots().remove(rows), rows, atol=1e-6 * abs(survey.answers).max()),
        "its sets vary along one of its blind spots",
    )
    require(np.allclose(steps[:, survey.forced], 0), "a round is called forced, but has two actions")
    require(survey.forced[survey.unserved].all(), "an unserved round must be forced")
    require(not survey.answers[:, survey.unserved].any(), "an unserved round must answer zero")


CLAUSES = (describes_itself, maximizes, seeds_repeat, forgets_questions, honest_claims)
