"""A log as rounds, for online learners to replay."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.data.logs.sample import Sample
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Ball, Domain
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets


class Recording(ABC):
    """A log's rounds, read once and shared by every run that replays them."""

    names: list[str]
    domain: Domain = Ball()
    prior: Prior | None = None
    units: Vector | None = None
    rows_per_round = 1

    def __init__(self, sample: Sample) -> None:
        self.sample, self.count, self.notes = sample, len(sample), sample.notes
        each = sample.situations
        self.times = each["time"].to_numpy() - min(0, each["time"].min()) if "time" in each else None
        self.people = each["person"].astype(str).to_numpy(object) if "person" in each else None

    @abstractmethod
    def sets(self, rounds: Indices, ties: np.random.Generator, closed: Any) -> ActionSets:
        """The sets of some rounds. On a network, `closed` flags the links that events have closed."""

    @abstractmethod
    def choices(self, rounds: Indices, closed: Any) -> Matrix: ...

    @abstractmethod
    def blind_spots(self) -> BlindSpots: ...
