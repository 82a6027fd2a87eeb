"""What a world needs in order to be exported. Each has its own, in its `export.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from sim.core.arrays import Indices, Matrix


class LogForm(ABC):
    """A world's rounds as the rows of a log, with the keys that read them back."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)

    @abstractmethod
    def rows(self, sets: Any, chosen: Matrix) -> tuple[Indices, DataFrame]:
        """The round in the block that each row belongs to, and the rows."""

    @abstractmethod
    def world_keys(self, folder: Path) -> dict[str, Any]:
        """The keys of the `log` world that replays them. Any file that they name is written to the folder."""

    def events(self, scheduled: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The events that the replay needs, given the scenario's. Most rows show what those did."""
        return []
