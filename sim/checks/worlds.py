"""What every world must do. Each clause is a function, and its docstring is the promise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sim.checks.base import REPEAT_ADVICE, ExemptError, require
from sim.core.arrays import Flags, Matrix
from sim.core.streams import Streams
from sim.engine.clock import TICKS_PER_UNIT
from sim.engine.failures import at_round
from sim.engine.objective import objective_in
from sim.engine.sources import recorded_span, source_for
from sim.engine.vetting import vet
from sim.engine.world import WorldProcess
from sim.geometry.blind_spots import BlindSpots
from sim.sets.base import ActionSets
from sim.worlds.base import AdaptiveWorld, Visit, World, timeline_of
from sim.worlds.context import with_context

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
class WorldSubject:
    kind: type[World]
    params: Any

    def make(self) -> World:
        return with_context(self.kind(self.params, Streams("contract")))

    def survey(
        self, block: int = ROUNDS, backwards: bool = False, scale: float = 1.0, late: bool = False
    ) -> Survey:
        """If `late`, no set is asked before all have been made, as the cone and a delayed learner ask."""
        world = self.make()
        objectives = np.random.default_rng(0).standard_normal((PROBES, world.dim))
        objectives = np.exp(objectives) if world.domain.positive else objectives
        objectives[-1] = 0.0  # Where most learners start.
        answers, forced, unserved = [], [], []
        blocks = _blocks(world, objectives, block if world.stateless else 1)
        for first, sets in list(blocks) if late else blocks:
            answers.append(np.empty((PROBES, len(sets), world.dim)))
            with at_round(first, len(sets)):
                for probe in range(PROBES)[:: -1 if backwards else 1]:
                    answers[-1][probe] = sets.solve(scale * objectives[probe, None], sets.rounds)
                forced.append(sets.forced())
                unserved.append(sets.unserved())
        return Survey(world, objectives, np.hstack(answers), np.concatenate(forced), np.concatenate(unserved))

    @cached_property
    def usual(self) -> Survey:
        return self.survey()


def _blocks(world: World, objectives: Matrix, size: int) -> Iterator[tuple[int, ActionSets]]:
    """A round at each whole time. A world with state hears the best choice for the first objective."""
    stage, streams, first = WorldProcess.alone(world), Streams("contract", "agent"), 0
    while first < (rounds := min(ROUNDS, recorded_span(world)[0] or ROUNDS)):
        stage.pass_time(first + 1)
        times = np.arange(first + 1.0, min(first + min(size, world.largest_block()), rounds) + 1)
        times = times[times * TICKS_PER_UNIT < stage.next_call]
        visit = Visit(first, len(times), streams, times=times)
        with at_round(first, visit.count):
            if isinstance(world, AdaptiveWorld):
                sets = world.against(visit, objectives[0], objectives[1])
            else:
                sets = stage.action_sets(visit)
            require(
                (len(sets), sets.dim) == (visit.count, world.dim),
                "action_sets() must make visit.count sets in dimension dim",
            )
            if not world.stateless:
                world.shelve(sets, 0)
            yield first, sets
            if not world.stateless:
                stage.tell(sets.solve(objectives[:1], sets.rounds)[0], visit.agent)
        first += visit.count


def describes_itself(subject: WorldSubject) -> None:
    """Its names, units, prior and objectives fit its dimension and its domain"""
    world = subject.make()
    require(world.dim >= 1, "dim must be at least 1")
    vet(world)
    sized: dict[str, Any] = {"the prior": world.prior and world.prior.mean, **world.places()}
    for what, values in sized.items():
        require(values is None or np.shape(values) == (world.dim,), f"{what} must have {world.dim} numbers")
    for given in ("random", None) if source_for(world).has_objective else ():
        objective = objective_in(world, given, np.random.default_rng(0))
        require(
            world.domain.fits(objective), f"no multiple of its {given or 'own'} objective lies in its domain"
        )


def maximizes(subject: WorldSubject) -> None:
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


def seeds_repeat(subject: WorldSubject) -> None:
    """The same seed gives the same sets, and a set stays as it was made"""
    answers = subject.usual.answers
    require(
        np.array_equal(answers, subject.survey().answers),
        f"two runs differ. {REPEAT_ADVICE.format('rng or the streams')}",
    )
    for block in (1, 5):
        require(
            np.array_equal(subject.survey(block).answers, subject.survey(block, late=True).answers),
            "a set answers otherwise once later ones are made. It needs its own copy of its data",
        )
        require(
            np.array_equal(answers, subject.survey(block).answers),
            f"blocks of {block} give other answers. Each random quantity needs its own stream",
        )


def has_no_state(subject: WorldSubject) -> None:
    """If it is called stateless, no round changes what a later one is offered"""
    world, objectives = subject.make(), subject.usual.objectives
    if not world.stateless or isinstance(world, AdaptiveWorld):
        return

    def offers(agent: str, of: World) -> Matrix:
        count = min(ROUNDS, of.length or ROUNDS)
        sets = of.action_sets(
            Visit(0, count, Streams("contract", agent), agent, np.linspace(1, count, count))
        )
        return np.array([sets.solve(objective[None], sets.rounds) for objective in objectives])

    advice = "Remove `stateless = True`"
    calls, alone = len(timeline_of(world).calls), offers("agent", subject.make())
    if not np.array_equal(alone, offers("agent", subject.make())):
        raise ExemptError("it cannot be told until seeds repeat")
    offers("other", world)
    require(len(timeline_of(world).calls) == calls, f"action_set() calls after(). {advice}")
    require(
        np.array_equal(alone, offers("agent", world)),
        f"its sets depend on those that it made before, so results would depend on timing. {advice}",
    )


def forgets_questions(subject: WorldSubject) -> None:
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


def honest_claims(subject: WorldSubject) -> None:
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
        np.allclose(
            (world.blind_spots() or BlindSpots(world.dim)).remove(rows),
            rows,
            atol=1e-6 * abs(survey.answers).max(),
        ),
        "its sets vary along one of its blind spots",
    )
    require(np.allclose(steps[:, survey.forced], 0), "a round is called forced, but has two actions")
    require(survey.forced[survey.unserved].all(), "an unserved round must be forced")
    require(not survey.answers[:, survey.unserved].any(), "an unserved round must answer zero")


CLAUSES = (describes_itself, maximizes, seeds_repeat, has_no_state, forgets_questions, honest_claims)
