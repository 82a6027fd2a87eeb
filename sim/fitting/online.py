"""What online learners made of a log, which a fit shows beside its own figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Online:
    choices: int  # Those replayed.
    shuffled: bool
    hit_rate: dict[str, float | None]  # By learner.
    misses: dict[str, int]
    checked: bool  # Whether a contradiction was looked for.
    contradicted_at: int | None
