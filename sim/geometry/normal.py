"""The normal distribution, truncated at zero."""

from math import erfc, exp, log, pi, sqrt

from sim.core.kernels import vector_kernel


@vector_kernel
def truncated(z: float) -> tuple[float, float, float]:
    """For a unit normal about z: the log chance that it is positive, and its mean and variance if it is."""
    if z < -25:  # The tail's series, where the formula below loses its digits.
        mean = -1 / z + 2 / z**3
        return -z * z / 2 - log((mean - z) * sqrt(2 * pi)), mean, 1 / z**2 - 6 / z**4
    chance = erfc(-z / sqrt(2)) / 2
    hazard = exp(-z * z / 2) / sqrt(2 * pi) / chance
    return log(chance), z + hazard, 1 - hazard * (z + hazard)
