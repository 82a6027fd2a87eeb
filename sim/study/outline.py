"""What is to be run, as plain data: all that an audience knows of it, beside its glimpses and records."""

from dataclasses import dataclass, field
from functools import cached_property

from sim.core.wording import null_text
from sim.scenario.sweep import in_brief
from sim.study.study import Study


@dataclass(frozen=True)
class PointOutline:
    rounds: int | None = None  # Those expected in one run. None if there is no known end.
    replications: int = 1
    agents: int = 1
    values: dict[str, str] = field(default_factory=dict)  # The swept keys.


@dataclass(frozen=True)
class Outline:
    """`Outline(name, learners)` is a single run with no known end, such as a stream. It is `Run(0, 0)`."""

    name: str
    learners: list[str]
    points: list[PointOutline] = field(default_factory=lambda: [PointOutline()])
    notes: list[str] = field(default_factory=list)

    @property
    def is_stream(self) -> bool:
        """Then it has real choices, and no world, clock or replications."""
        return self.rounds is None

    @property
    def unit(self) -> str:
        return "choice" if self.is_stream else "round"

    @cached_property
    def runs(self) -> int:
        return sum(point.replications for point in self.points)

    @cached_property
    def rounds(self) -> int | None:
        if any(point.rounds is None for point in self.points):
            return None
        return sum(point.replications * (point.rounds or 0) for point in self.points)


def outline_of(study: Study) -> Outline:
    points = [
        PointOutline(
            int(rounds),
            point.scenario.replications,
            len(agents),
            {
                key: null_text(key) if value is None else in_brief(value)
                for key, value in point.values.items()
            },
        )
        for point, rounds, (agents, _) in zip(study.points, study.rounds, study.rows, strict=True)
    ]
    return Outline(study.name, study.learners, points, study.notes)
