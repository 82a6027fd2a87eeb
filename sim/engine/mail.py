"""What the processes send each other: blocks of rounds, as arrays."""

from dataclasses import dataclass, field

from sim.core.arrays import Indices, Matrix, Vector
from sim.learners.base import Mistakes
from sim.sets.base import ActionSets


@dataclass(frozen=True)
class Rounds:
    """What anyone can see. Learners get this and nothing else."""

    first: int  # The rounds that the agent had before these.
    ticks: Vector
    sets: ActionSets
    chosen: Matrix
    marks: Indices  # The rounds in the block after which curves get a point.


@dataclass(frozen=True)
class Secrets:
    """What only the agent and the monitor know."""

    hidden: Matrix  # c*: one row for each round, or one for all.
    objectives: Matrix  # Likewise, what was at stake. It is c*, unless the world departs from that.
    best: Matrix


@dataclass
class Answers:
    """How a learner did on one block."""

    mistakes: Mistakes
    estimates: list[Vector] = field(default_factory=list)  # After each marked round.
    seconds: float = 0.0
    error: str | None = None
