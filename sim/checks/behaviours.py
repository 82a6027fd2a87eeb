"""What every behaviour must do. Each clause is a function, and its docstring is the promise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.behaviours.base import Behaviour, Decisions
from sim.checks.base import REPEAT_ADVICE, degenerate_options, during, menus_of, require
from sim.core.arrays import Matrix
from sim.core.streams import Streams
from sim.sets.base import ActionSets, Query

_OPTIONS = np.random.default_rng(0).standard_normal((240, 5, 4))


@dataclass(frozen=True)
class BehaviourSubject:
    kind: type[Behaviour]
    params: Any

    def choices(self, options: Matrix = _OPTIONS, block: int = 1000, positive: bool = False) -> Matrix:
        """What one agent takes, checked against the options."""
        behaviour, chosen = self.kind(self.params, Streams("contract"), positive), []
        truth = np.linspace(1, 0.1 if positive else -0.5, options.shape[2])[None]
        for first in range(0, len(options), block):
            menus = menus_of(options[first : first + block])
            sets, objectives = _Costs(menus) if positive else menus, truth.copy()
            best = sets.solve(objectives, sets.rounds)
            chosen.append(behaviour.choose(Decisions(sets, sets.rounds, first, objectives, best)))
            require(
                np.array_equal(objectives, truth) and np.array_equal(best, menus.solve(truth, sets.rounds)),
                "it changed the objective or the best actions, by which it is judged. Work on a copy",
            )
        actions = np.concatenate(chosen)
        require(actions.shape == options[:, 0].shape, "it must return one action for each round")
        offered = np.any(np.isclose(options, actions[:, None], rtol=1e-9, atol=0).all(axis=2), axis=1)
        require(
            np.all(offered),
            f"round {np.argmin(offered) + 1}: the action is not in the set. Return an answer of offer.argmax",
        )
        return actions


class _Costs(ActionSets):
    """Sets that refuse a negative cost, as routes do."""

    def __init__(self, inner: ActionSets) -> None:
        super().__init__(inner.count, inner.dim)
        self.inner = inner

    def scan(self, query: Query, start: int, stop: int) -> int:
        require(
            query[0].min() >= 0,
            "it asked about a negative cost, which it must not while self.positive is true",
        )
        return self.inner.scan(query, start, stop)


def feasible(subject: BehaviourSubject) -> None:
    """Every action is in the set"""
    subject.choices()


def positive_costs(subject: BehaviourSubject) -> None:
    """Where objectives are costs, it never asks the oracle about a negative one"""
    subject.choices(positive=True)


def seeds_repeat(subject: BehaviourSubject) -> None:
    """The same seed gives the same choices, in blocks of any size"""
    whole = subject.choices()
    require(
        np.array_equal(whole, subject.choices()),
        f"two runs differ. {REPEAT_ADVICE.format('rng or self.streams')}",
    )
    for block in (1, 7):
        require(
            np.array_equal(whole, subject.choices(block=block)),
            f"blocks of {block} give other choices. Draw each quantity round by round from its own stream",
        )


def degenerate_sets(subject: BehaviourSubject) -> None:
    """It copes with degenerate sets"""
    for dim in (3, 1):
        for name, options in degenerate_options(dim, 120).items():
            with during(f"with {name} in dimension {dim}"):
                subject.choices(options)


CLAUSES = (feasible, positive_costs, seeds_repeat, degenerate_sets)
