"""The values that tuning tries for a key whose scale is known."""

from math import log10

from sim.learners.base import Setting


def around(value: float) -> list[float]:
    """Seven steps of ..., 0.1, 0.3, 1, 3, ..., with the nearest to `value` in the middle."""
    middle = round(2 * log10(value))
    return [float(f"{3 if half % 2 else 1}e{half // 2}") for half in range(middle - 3, middle + 4)]


def scales(setting: Setting) -> tuple[float, float, int]:
    """D, K and T, with a guess for each that the learner is not told."""
    return setting.domain.diameter(setting.dim) or 1.0, setting.diameter or 1.0, setting.horizon or 1000
