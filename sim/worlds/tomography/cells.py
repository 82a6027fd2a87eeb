"""The grid of cells that simulated and recorded rays share."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sim.core import limits
from sim.core.arrays import Matrix, Vector
from sim.core.params import Dimension, Params, Positive, complaint
from sim.geometry.domains import Box
from sim.geometry.prior import Prior
from sim.worlds.base import BlockWorld
lazy from sim.worlds.tomography.rays import ray_grid


class CellKeys(Params):
    cells: tuple[Dimension, Dimension] = (8, 8)
    """The rows (of depth) and columns of cells."""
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


class CellWorld(BlockWorld):
    """Its objective is each cell's slowness, row by row."""

    domain = Box()

    def lay_out(self, cell_size: tuple[float, float]) -> None:
        self.rows, self.columns = self.params.cells
        self.dim, self.cell_size = self.rows * self.columns, cell_size
        self.nodes_per_cell = self.params.nodes_per_cell or (
            3 if self.dim <= 32**2 else 2 if self.dim <= 48**2 else 1
        )
        self.roads, self.border = ray_grid(self.rows, self.columns, self.nodes_per_cell, *cell_size)
        self.prior = Prior(np.ones(self.dim), 0.2, 0.25 * _smooth_patterns(self.rows, self.columns))

    def names(self) -> list[str]:
        return [f"cell {row + 1},{column + 1}" for row in range(self.rows) for column in range(self.columns)]

    def places(self) -> dict[str, Vector]:
        row, column = np.divmod(np.arange(self.dim, dtype=float), self.columns)
        return {"row": row, "column": column}


def _smooth_patterns(rows: int, columns: int, waves: int = 12) -> Matrix:
    """Cosine waves, the shorter the weaker, with a mean variance of one in each cell."""
    down, across = (
        np.cos(np.pi * np.outer(np.arange(min(count, waves)), np.arange(count) + 0.5) / count)
        for count in (rows, columns)
    )
    frequencies = np.add.outer(np.arange(len(down)) ** 2, np.arange(len(across)) ** 2).reshape(-1, 1)
    patterns = (np.kron(down, across) / (1 + frequencies / 4) ** 0.75)[1:]
    return patterns / np.sqrt((patterns**2).sum(axis=0).mean())
