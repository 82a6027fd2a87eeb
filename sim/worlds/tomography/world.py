import re
from collections.abc import Callable
from math import sqrt
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator, ValidationError, ValidationInfo

from sim.core.arrays import Matrix
from sim.core.errors import InputError, did_you_mean
from sim.core.params import complaint, locate, problems
from sim.data.readers.grids import read_velocity
from sim.sets.routes import Routes, any_two
from sim.worlds.base import WORLDS, Visit, World
from sim.worlds.log_form import LogForm
from sim.worlds.tomography.cells import CellKeys, CellWorld
lazy from sim.worlds.tomography.export import RayForm

Pattern = Literal["anomaly", "layered", "checkerboard", "random"]

# Velocity at each depth and offset, both running from 0 to 1.
PATTERNS: dict[str, Callable[[Matrix, Matrix], Matrix]] = {
    "anomaly": lambda depth, offset: (
        1 + depth / 2 - 0.6 * np.exp(-((depth - 0.45) ** 2 + (offset - 0.6) ** 2) / 0.05)
    ),
    "layered": lambda depth, offset: 1 + 0.4 * np.floor(4 * depth),
    "checkerboard": lambda depth, offset: 0.8 + 0.4 * ((np.floor(4 * depth) + np.floor(4 * offset)) % 2),
}


def _pattern_or_file(given: Any, info: ValidationInfo) -> Any:
    if isinstance(given, str) and given in get_args(Pattern):
        return given
    try:
        return locate(given, info)
    except ValidationError as error:
        if not isinstance(given, str) or set("./\\") & set(given):
            raise
        advice = did_you_mean(given, get_args(Pattern))
        raise complaint((), f"'{given}' is no pattern, and {problems(error)[0][1]}. {advice}") from None


def _is_number_type(given: str) -> str:
    if not re.fullmatch(r"float(32|64)|u?int(16|32)|[<>](f[48]|[iu][24])", given):
        raise complaint((), f"expected a type such as float32, or '>f4' if big-endian, not '{given}'")
    return given


@WORLDS.register("tomography")
class Tomography(CellWorld):
    """Seismic rays from border to border, which take the fastest way through cells of hidden slowness."""

    class Params(CellKeys, World.Params):
        velocity: Annotated[Any, PlainValidator(_pattern_or_file, Pattern | str)] = "anomaly"
        """`anomaly`, `layered`, `checkerboard`, `random`, or a text, .npy or raw file of velocities."""
        shape: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
        """The rows and columns of a file that is one long run of values."""
        dtype: Annotated[str, AfterValidator(_is_number_type)] | None = None
        """The type of the numbers in a raw binary file, such as float32, or '>f4' if big-endian."""
        order: Literal["columns", "rows"] | None = None
        """Whether such a file goes down one column after another, as by default, or along the rows."""

    def start(self) -> None:
        slowness, size = self._model()
        self.lay_out(self.params.cell_size or size)
        self.objective = slowness.ravel()

    def _model(self) -> tuple[Matrix, tuple[float, float]]:
        """The slowness of each cell, and a cell's natural size."""
        velocity, (rows, columns) = self.params.velocity, self.params.cells
        if velocity == "random":
            drawn = self.streams["slowness"].uniform(0.5, 1.5, self.params.cells)
            return drawn / sqrt(drawn.size), (1.0, 1.0)
        if velocity in PATTERNS:
            depth, offset = np.indices(self.params.cells) + 0.5
            return 1 / PATTERNS[velocity](depth / rows, offset / columns), (1.0, 1.0)
        samples = read_velocity(velocity, self.params.shape, self.params.order, self.params.dtype)
        down, across = samples.shape
        if down < rows or across < columns:
            raise InputError(
                f"{velocity}: {down} by {across} samples are too few for {rows} by {columns} cells"
            )
        slowness = _overlaps(rows, down) @ (1 / samples) @ _overlaps(columns, across).T
        return slowness, (down / rows, across / columns)

    def action_sets(self, visit: Visit) -> Routes:
        return Routes(self.roads, any_two(self.border, visit.streams["rays"], visit.count))

    def log_form(self) -> LogForm:
        return RayForm(self)


def _overlaps(cells: int, samples: int) -> Matrix:
    """The share of each cell that each sample covers."""
    edges = np.linspace(0, samples, cells + 1)[:, None]
    return np.diff(np.clip(edges - np.arange(samples), 0, 1), axis=0) * cells / samples
