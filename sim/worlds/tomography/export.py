"""Tomography's rounds as a table of rays, which the world `rays` replays."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Matrix
from sim.worlds.log_form import LogForm
from sim.worlds.tomography.cells import CellWorld


class RayForm(LogForm):
    """A row for each cell that a ray crosses. Nodes and cells are counted from 1."""

    def __init__(self, world: CellWorld) -> None:
        super().__init__(world.names())
        self.world = world

    def rows(self, sets: Any, chosen: Matrix) -> tuple[Indices, pd.DataFrame]:
        owners, cells = chosen.nonzero()
        places = np.column_stack([sets.trips[owners], *np.divmod(cells, self.world.columns)]) + 1
        table = pd.DataFrame(places, columns=["source", "receiver", "row", "column"])
        return owners, table.assign(length=-chosen[owners, cells])

    def world_keys(self, folder: Path) -> dict[str, Any]:
        return {
            "kind": "rays",
            "ray": "round",
            "cells": [self.world.rows, self.world.columns],
            "cell_size": list(self.world.cell_size),
            "nodes_per_cell": self.world.nodes_per_cell,
        }
