import re
from collections.abc import Callable
from math import sqrt
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator, ValidationError, ValidationInfo, model_validator

from sim.core import limits
from sim.core.arrays import Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.core.params import Dimension, Positive, complaint, locate, problems
from sim.data.readers.grids import read_velocity
from sim.geometry.domains import Box
from sim.geometry.prior import Prior
from sim.sets.routes import Routes, any_two
from sim.worlds.base import WORLDS, BlockWorld, Visit, World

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
class Tomography(BlockWorld):
    """Seismic rays from border to border, which take the fastest way through cells of hidden slowness."""

    class Params(World.Params):
        cells: tuple[Dimension, Dimension] = (8, 8)
        """The rows (of depth) and columns of cells."""
        velocity: Annotated[Any, PlainValidator(_pattern_or_file, Pattern | str)] = "anomaly"
        """`anomaly`, `layered`, `checkerboard`, `random`, or a text, .npy or raw file of velocities."""
        shape: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
        """The rows and columns of a file that is one long run of values."""
        dtype: Annotated[str, AfterValidator(_is_number_type)] | None = None
        """The type of the numbers in a raw binary file, such as float32, or '>f4' if big-endian."""
        order: Literal["columns", "rows"] | None = None
        """Whether such a file goes down one column after another, as by default, or along the rows."""
        cell_size: tuple[Positive, Positive] | None = None
        """The height and width of a cell. By default cells are unit squares, or a file's samples are."""
        nodes_per_cell: Annotated[int, Field(ge=1, le=20)] | None = None
        """The nodes along each side of a cell. By default 3, and fewer above 1,024 cells."""

        @model_validator(mode="after")
        def _fits(self) -> Self:
            count = self.cells[0] * self.cells[1]
            if not 2 <= count <= limits.DIMENSION:
                raise complaint(("cells",), f"there must be between 2 and {limits.DIMENSION:,} cells")
            if 8 * count * (self.nodes_per_cell or 1) ** 2 > limits.GRAPH_LINKS:
                raise complaint(
                    ("nodes_per_cell",), f"the grid would have more than {limits.GRAPH_LINKS:,} links"
                )
            return self

    domain = Box()

    def start(self) -> None:
        from sim.worlds.tomography.rays import ray_grid

        self.rows, self.columns = self.params.cells
        self.dim = self.rows * self.columns
        slowness, size = self._model()
        self.objective = slowness.ravel()
        nodes_per_cell = self.params.nodes_per_cell or (
            3 if self.dim <= 32**2 else 2 if self.dim <= 48**2 else 1
        )
        self.roads, self.border = ray_grid(
            self.rows, self.columns, nodes_per_cell, *(self.params.cell_size or size)
        )
        self.prior = Prior(np.ones(self.dim), 0.2, 0.25 * _smooth_patterns(self.rows, self.columns))

    def _model(self) -> tuple[Matrix, tuple[float, float]]:
        """The slowness of each cell, and a cell's natural size."""
        velocity = self.params.velocity
        if velocity == "random":
            return self.streams["slowness"].uniform(0.5, 1.5, self.params.cells) / sqrt(self.dim), (1.0, 1.0)
        if velocity in PATTERNS:
            depth, offset = np.indices(self.params.cells) + 0.5
            return 1 / PATTERNS[velocity](depth / self.rows, offset / self.columns), (1.0, 1.0)
        samples = read_velocity(velocity, self.params.shape, self.params.order, self.params.dtype)
        down, across = samples.shape
        if down < self.rows or across < self.columns:
            raise InputError(
                f"{velocity}: {down} by {across} samples are too few for {self.rows} by {self.columns} cells"
            )
        slowness = _overlaps(self.rows, down) @ (1 / samples) @ _overlaps(self.columns, across).T
        return slowness, (down / self.rows, across / self.columns)

    def action_sets(self, visit: Visit) -> Routes:
        return Routes(self.roads, any_two(self.border, visit.streams["rays"], visit.count))

    def names(self) -> list[str]:
        return [f"cell {row + 1},{column + 1}" for row in range(self.rows) for column in range(self.columns)]

    def places(self) -> dict[str, Vector]:
        row, column = np.divmod(np.arange(self.dim, dtype=float), self.columns)
        return {"row": row, "column": column}


def _overlaps(cells: int, samples: int) -> Matrix:
    """The share of each cell that each sample covers."""
    edges = np.linspace(0, samples, cells + 1)[:, None]
    return np.diff(np.clip(edges - np.arange(samples), 0, 1), axis=0) * cells / samples


def _smooth_patterns(rows: int, columns: int, waves: int = 12) -> Matrix:
    """Cosine waves, the shorter the weaker, with a mean variance of one in each cell."""
    down, across = (
        np.cos(np.pi * np.outer(np.arange(min(count, waves)), np.arange(count) + 0.5) / count)
        for count in (rows, columns)
    )
    frequencies = np.add.outer(np.arange(len(down)) ** 2, np.arange(len(across)) ** 2).reshape(-1, 1)
    patterns = (np.kron(down, across) / (1 + frequencies / 4) ** 0.75)[1:]
    return patterns / np.sqrt((patterns**2).sum(axis=0).mean())
