"""A shop's rounds as a log of baskets."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Matrix
from sim.core.wording import inert
from sim.sets.baskets import in_millionths
from sim.worlds.log_form import LogForm


class BasketForm(LogForm):
    def rows(self, sets: Any, chosen: Matrix) -> tuple[Indices, pd.DataFrame]:
        owners, per_unit = sets.rounds.repeat(sets.dim), in_millionths(1)
        columns = {
            "product": list(map(inert, self.names)) * len(sets),
            "price": sets.prices.ravel() / per_unit,
            "budget": sets.budgets[owners] / per_unit,
            "available": sets.available.ravel(),
            "bought": chosen.ravel().astype(np.int64),
        }
        return owners, pd.DataFrame(columns)

    def world_keys(self, folder: Path) -> dict[str, Any]:
        keys = {"situation": "round", "alternative": "product", "chosen": "bought", "ties": "listed"}
        return keys | {column: column for column in ("price", "budget", "available")}
