"""What a follower keeps in its folder. docs/your-data.md gives the format."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from sim.core.errors import InputError
from sim.core.files import replacing
from sim.core.followed import STATE_FILE
from sim.learners.base import Learner

FORMAT, VERSION = "oilo-follow", 1
RECENT = 20  # The faults and the changes that are kept. All are counted.
POINTS = 200  # Of the curve.


class Tallies(BaseModel):
    """What has come of the choices so far. It does not grow with them."""

    choices: int = 0
    forced: int = 0  # Those with one option, which no hit rate counts.
    misses: int = 0
    skipped: int = 0
    changed: int = 0
    faults: list[tuple[int, str]] = []  # Each with its line.
    changes: list[tuple[int, int]] = []  # The choice and the line by which each was found.
    curve: list[tuple[int, int, int]] = []  # Choices, misses and those forced, so far.
    correlations: list[list[float]] = []  # Of the features, summed over blocks.

    @property
    def hit_rate(self) -> float | None:
        return 1 - self.misses / free if (free := self.choices - self.forced) else None


class FollowerState(BaseModel):
    """As of the end of a block."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: str = FORMAT
    version: int = VERSION
    options: dict[str, Any]
    relative_to: str | None = None  # Unlike the options, it may change.
    size: int = 0  # The bytes read, and their CRC-32.
    checksum: int = 0
    line: int = 1  # The first of those that are pending.
    pending: bytes = b""  # What was read after the last whole block.
    settling: list[tuple[int, bytes]] = []  # The header's block and the opening, each with its first line.
    tallies: Tallies = Tallies()

    @property
    def learner_file(self) -> str:
        return f"learner-{self.tallies.choices}.npz"


def save_state(state: FollowerState, learner: Learner | None, folder: Path) -> None:
    """The state names its learner's file, so a kill between the two writes leaves the earlier pair."""
    if not (folder / STATE_FILE).exists():
        _write(FollowerState(options=state.options), folder)
    if learner:
        learner.save(folder / state.learner_file)
    _write(state, folder)
    for path in folder.glob("learner-*.npz"):
        if path.name != state.learner_file and path.stem.removeprefix("learner-").isdigit():
            path.unlink()


def _write(state: FollowerState, folder: Path) -> None:
    with replacing(folder / STATE_FILE) as file:
        file.write(state.model_dump_json().encode())


def saved_state(folder: Path) -> FollowerState | None:
    if not (path := folder / STATE_FILE).exists():
        return None
    try:
        described = json.loads(text := path.read_bytes())
        if described["format"] != FORMAT:
            raise ValueError
        state = FollowerState.model_validate_json(text) if described["version"] <= VERSION else None
    except OSError, ValueError, LookupError, TypeError:
        raise InputError(f"{path} is not a follower's state, or is damaged") from None
    if state is None:
        raise InputError(f"{path}: its format is version {described['version']}; upgrade oilo-sim to read it")
    return state


def read_state(folder: Path, options: dict[str, Any]) -> FollowerState:
    """A new one if the folder is empty."""
    if not (state := saved_state(folder)):
        if any(not each.name.startswith(".") for each in folder.iterdir()):
            raise InputError(f"{folder} holds other files; to follow a log, choose another folder")
        return FollowerState(options=options)
    for key in sorted(options.keys() | state.options.keys()):
        if options.get(key) != (before := state.options.get(key)):
            had = f"`{key}` was {before!r}" if key in state.options else f"`{key}` was not given"
            raise InputError(f"{folder} was made with other options: {had}. Use those, or another folder")
    return state
