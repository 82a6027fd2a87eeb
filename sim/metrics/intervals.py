"""The 95% interval of a mean over replications."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def margin(deviation: Any, count: Any) -> Any:
    """Half the width of Student's interval for a mean. NaN with one replication."""
    return stdtrit(count - 1, (1 + LEVEL) / 2) * deviation / np.sqrt(np.maximum(count, 1))
