"""Menus and segments as a log of listed choices."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Matrix
from sim.sets.segments import Segments
from sim.worlds.log_form import LogForm


class ChoiceForm(LogForm):
    def rows(self, sets: Any, chosen: Matrix) -> tuple[Indices, pd.DataFrame]:
        if isinstance(sets, Segments):
            options, owners = np.hstack([sets.ends, -sets.ends]), sets.rounds.repeat(2)
        else:
            options, owners = sets.options, sets.rounds.repeat(np.diff(sets.starts))
        options = options.reshape(-1, sets.dim)
        (alike,) = (options == chosen[owners]).all(axis=1).nonzero()
        flags = np.bincount(alike[owners[alike].searchsorted(sets.rounds)], minlength=len(owners))
        return owners, pd.DataFrame(options, columns=self.names).assign(chosen=flags)

    def world_keys(self, folder: Path) -> dict[str, Any]:
        keys = {"situation": "round", "chosen": "chosen", "features": self.names}
        return keys | {"standardize": False, "ties": "listed"}
