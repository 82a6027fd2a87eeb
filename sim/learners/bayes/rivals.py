"""Finding the rivals that an action only just beat: the facets of its normal cone that matter now."""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import ROUNDING, dot, vector_kernel
from sim.learners.bayes.gaussian import Full, Gaussian
from sim.learners.bayes.noise import Noise
from sim.sets.base import ActionSet

FEWEST_FACETS, MOST_FACETS = 3, 12  # Of those that a set lists.
MOST_RIVALS = 32  # Of those found by asking the oracle,
MOST_RIVALS_IF_LARGE = 8  # and where the covariance is structured.
PROBES = 3  # Asked of the oracle at a time, beside the wide one.
WIDENING = 1.5  # Probes reach a little past the belief, to meet the cuts at its edge.
WIDENING_IF_LARGE = 0.7  # A structured covariance is too wide along the cuts as it is.
WIDE_LEVEL = 0.5
POOL = 64


class Rivals:
    """Cuts have unit variance under noise of level 1, so the units of the actions drop out here."""

    def __init__(self, sizes: Vector, positive: bool, rng: np.random.Generator) -> None:
        self.sizes = sizes  # The variance of each coordinate's noise at level 1.
        self.positive = positive
        self.rng = rng
        # Pools of draws from the belief and of noise. Their lengths differ, so their pairs keep changing.
        self.deviations = self.noises = np.empty((0, len(sizes)))
        self.probes_made = 0
        self.fresh_for = 0

    def cuts(
        self,
        offer: ActionSet,
        action: Vector,
        gradient: Vector,
        gaussian: Gaussian,
        noise: Noise,
        age: int,
        reach: float,
    ) -> Matrix:
        """The action minus each rival, the most threatening first. The Gaussian has seen `age` rounds."""
        found = offer.facets(action)
        if found is not None:
            return _most_threatening(found, gaussian.mean, self.sizes, MOST_FACETS, reach)
        self._refresh(gaussian, age)
        return _most_threatening(
            self._search(offer, action, gradient, gaussian, noise),
            gaussian.mean,
            self.sizes,
            MOST_RIVALS,
            np.inf,
        )

    def follow_costs(self, gaussian: Gaussian) -> None:
        """A large cost is misjudged by more than a small one."""
        squares = gaussian.mean**2 + np.maximum(gaussian.variances(), 0)
        shares = squares / squares.mean() + 0.02
        self.sizes = shares * (self.sizes.mean() / shares.mean())

    def _refresh(self, gaussian: Gaussian, age: int) -> None:
        if not len(self.noises):
            self.noises = self.rng.standard_normal((POOL + 3, len(self.sizes)))
        self.fresh_for = min(self.fresh_for - 1, age // 10)
        if self.fresh_for <= 0:
            widening = WIDENING if isinstance(gaussian, Full) else WIDENING_IF_LARGE
            self.deviations = widening * gaussian.deviations(self.rng, min(POOL, 16 + age))
            self.fresh_for = min(age // 10, 100)

    def _search(
        self, offer: ActionSet, action: Vector, gradient: Vector, gaussian: Gaussian, noise: Noise
    ) -> Matrix:
        """Ask the oracle about objectives that fit the cuts so far, until it gives the agent's answer.

        One probe is wider than the rest, so that even an easy round counts against high noise.
        """
        cuts, images = np.empty(
            (2, MOST_RIVALS if isinstance(gaussian, Full) else MOST_RIVALS_IF_LARGE, len(action))
        )
        levels = noise.typical_levels(PROBES)
        levels = np.append(levels, max(WIDE_LEVEL, 2 * levels[-1]))
        known, count = 0, _add_cuts(cuts, 0, action, (action + gradient)[None], self.sizes)
        while count < len(cuts):
            if count > known:
                images[known:count], known = gaussian.images(cuts[known:count]), count
            probes = _probes(
                gaussian.mean, self.deviations, self.noises, self.probes_made, levels, self.sizes
            )
            self.probes_made += len(levels)
            _steer(probes, levels, cuts[:count], images, self.sizes, self.positive)
            answers = offer.argmax_each(probes)
            close = _add_cuts(cuts, count, action, answers[:-1], self.sizes)
            count = _add_cuts(cuts, close, action, answers[-1:], self.sizes)
            if close == known:
                break
        return cuts[:count]


@vector_kernel
def _overlap(left: Vector, right: Vector, sizes: Vector) -> float:
    total = 0.0
    for i in range(len(sizes)):
        total += left[i] * right[i] * sizes[i]
    return total


@vector_kernel
def _most_threatening(found: Matrix, mean: Vector, sizes: Vector, most: int, reach: float) -> Matrix:
    """At most so many, at unit length. If none is broken, only a few of those with a margin past `reach`."""
    margins, lengths = np.empty(len(found)), np.empty(len(found))
    for j in range(len(found)):
        lengths[j] = np.sqrt(_overlap(found[j], found[j], sizes))
        margins[j] = dot(found[j], mean) / lengths[j]
    cuts, tie = (
        np.empty((min(most, len(found)), len(mean))),
        ROUNDING * np.sqrt(dot(mean, mean) / sizes.sum()),
    )
    for row in range(len(cuts)):
        least = 0
        for j in range(len(found)):  # Near ties go by position, so that rounding cannot reorder them.
            if margins[j] < margins[least] - tie:
                least = j
        if margins[least] < 0:
            reach = np.inf
        if row >= FEWEST_FACETS and margins[least] > reach:
            return cuts[:row]
        margins[least], shrink = np.inf, 1 / lengths[least]
        for i in range(len(mean)):
            cuts[row, i] = shrink * found[least, i]
    return cuts


@vector_kernel
def _probes(
    mean: Vector, deviations: Matrix, noises: Matrix, made: int, levels: Vector, sizes: Vector
) -> Matrix:
    probes = np.empty((len(levels), len(mean)))
    for row, level in enumerate(levels):
        lap, deviation = divmod(made + row, len(deviations))
        sign, noise = (1.0 if lap % 2 else -1.0), (made + row) % len(noises)
        for i in range(len(mean)):
            probes[row, i] = (
                mean[i] + sign * deviations[deviation, i] + level * np.sqrt(sizes[i]) * noises[noise, i]
            )
    return probes


@vector_kernel
def _steer(
    probes: Matrix, levels: Vector, cuts: Matrix, images: Matrix, sizes: Vector, positive: bool
) -> None:
    """Move each probe to just inside the cuts that it breaks, the way that conditioning would."""
    for row, level in enumerate(levels):
        probe = probes[row]
        for _ in range(4):
            moved = False
            for j in range(len(cuts)):
                short = -dot(cuts[j], probe)
                if short > 0:
                    variance = max(dot(cuts[j], images[j]), 0.0) + level**2
                    inside = min(short, 1.5 * variance / (np.sqrt(variance) + short))
                    step, moved = (short + inside) / variance, True
                    for i in range(len(probe)):
                        probe[i] += step * (images[j, i] + level**2 * sizes[i] * cuts[j, i])
            if not moved:
                break
        if positive:
            for i in range(len(probe)):
                probe[i] = max(probe[i], 0.0)


@vector_kernel
def _add_cuts(cuts: Matrix, count: int, action: Vector, rivals: Matrix, sizes: Vector) -> int:
    """Write the cuts that are new after the first `count`, while there is room. Returns the new count."""
    for rival in rivals:
        if count == len(cuts):
            break
        cut = cuts[count]
        for i in range(len(action)):
            gap = action[i] - rival[i]
            cut[i] = gap if abs(gap) > ROUNDING * abs(action[i]) else 0.0
        length = np.sqrt(_overlap(cut, cut, sizes))
        if length != 0:
            for i in range(len(cut)):
                cut[i] /= length
            is_new = True
            for j in range(count):
                is_new &= _overlap(cuts[j], cut, sizes) < 1 - ROUNDING
            count += is_new
    return count
