"""What every operator must do. Each clause is a function, and its docstring is the promise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sim.checks.base import REPEAT_ADVICE, BreachError, during, require
from sim.core.errors import InputError
from sim.core.streams import Streams
from sim.engine.engine import Engine
from sim.engine.record import Record
from sim.operators.base import Operator
from sim.scenario.load import bundled, check, open_document
from sim.scenario.overrides import with_value

TRIALS = ("pricing", "probing", "commute")  # The first of these bundled scenarios that suits it is used.
ROUNDS, ACTS = 40, 4


@dataclass(frozen=True)
class OperatorSubject:
    kind: type[Operator]
    params: Any
    given: str | None = None  # The user's scenario to try it in.

    @cached_property
    def scenario(self) -> str:
        causes = []
        for name in [self.given] if self.given else [each for each in TRIALS if each in bundled()]:
            try:
                self.run(scenario=name)
                return name
            except (BreachError, InputError) as error:
                causes.append(f"in '{name}': {error}".removesuffix("."))
        advice = [] if self.given else ["To try it in a scenario of your own, add --set scenario=FILE"]
        raise BreachError(". ".join(causes[:1] + advice))

    def run(
        self,
        learner: Any = "bayes",
        uses: str | None = None,
        block: int | None = None,
        decoy: int = 0,
        scenario: str = "",
    ) -> Record:
        """A few acts. The world's `objective`, which the agents have taken by then, gives way to a decoy."""
        subject = self

        def begin(operator: Operator, _: Any, world: Any, streams: Streams) -> None:
            world.objective = np.random.default_rng(decoy).uniform(0.5, 1.5, world.dim)
            subject.kind.__init__(operator, subject.params, world, streams)

        tried = type(self.kind.__name__, (self.kind,), {"__init__": begin, "Params": Operator.Params})
        keys = {"sweep": None, "learners": [learner], "monitor": {"cone": "none"}}
        document = open_document(scenario or self.scenario)
        for key, value in (keys | {"operator": {"kind": tried, "uses": uses}}).items():
            document = with_value(document, key, value, "the check")
        engine = Engine(check(document), block_size=block)
        assert engine.plan.operator
        operator, pace = engine.plan.operator.operator, engine.plan.agents[0].group.arrivals
        engine.advance(ACTS * operator.every if operator.acts else pace.start + pace.elapsed(ROUNDS))
        record = engine.record()
        for row in record.summary:
            require(not row["error"], row["error"])
        return record

    @cached_property
    def usual(self) -> Record:
        return self.run()


def _same(one: Record, other: Record) -> bool:
    tables = [(one.events, other.events), (one.curves, other.curves), (one.outcomes, other.outcomes)]
    return all(
        repr(left[key].tolist()) == repr(right[key].tolist()) for left, right in tables for key in left
    )


def runs(subject: OperatorSubject) -> None:
    """The world takes its changes, and its picks are among the offers"""
    subject.usual  # noqa: B018 (making it is the test)


def any_belief(subject: OperatorSubject) -> None:
    """It copes with a learner that has only an estimate, with a pooled one, and with the truth"""
    subject.usual  # noqa: B018
    with during("with `ogd`, whose draws are all alike, and may be zero at first"):
        subject.run("ogd")
    with during("with a pooled `bayes`"):
        subject.run({"kind": "bayes", "pooled": True})
    with during("with `uses: truth`"):
        subject.run("ogd", "truth")


def seeds_repeat(subject: OperatorSubject) -> None:
    """The same seed gives the same run, in blocks of any size"""
    require(_same(subject.usual, subject.run()), f"two runs differ. {REPEAT_ADVICE.format('self.rng')}")
    require(
        _same(subject.usual, subject.run(block=1)),
        "blocks of 1 give another run. Draw from self.rng and self.streams, and not from the world's streams",
    )


def no_peeking(subject: OperatorSubject) -> None:
    """It does not read the world's objective, which is c*"""
    if _same(subject.usual, subject.run()):  # Otherwise a difference would prove nothing.
        require(
            _same(subject.usual, subject.run(decoy=1)),
            "it depends on world.objective. Read self.belief, and compare with `uses: truth`",
        )


CLAUSES = (runs, any_belief, seeds_repeat, no_peeking)
