"""What the constraints of a program suggest about its objective."""

import numpy as np

from sim.core.arrays import Sparse, Vector
from sim.geometry.prior import Prior

LARGEST_PATTERNS = 10**5  # In entries. The rows of a larger program would cost more than they tell.


def prior_of(matrix: Sparse, units: Vector) -> Prior:
    """Columns may matter about equally over their ranges, or cost about the same for each unit.

    By duality, a column is also worth what it uses of each row at that row's price, so rows are patterns.
    """
    spread = np.maximum(units / np.median(units), 1)
    rows, columns = matrix.shape
    if rows * len(units) > LARGEST_PATTERNS:
        return Prior(np.zeros(len(units)), spread)
    uses = np.pad(matrix.toarray(), [(0, 0), (0, len(units) - columns)]) * units / spread
    uses = uses[np.count_nonzero(uses, axis=1) > 1]
    sizes = np.sqrt((uses**2).sum(axis=1) / np.count_nonzero(uses, axis=1))
    return Prior(np.zeros(len(units)), spread, uses / sizes[:, None] * spread)
