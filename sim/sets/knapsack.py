"""The bounded knapsack problem, solved exactly with no table over the budget.

It is dynamic programming over an expanding core (after Pisinger's minimal algorithm, 1997). Start from
the greedy basket, and let r be the value for money of the first product that did not fit. Dropping or
adding a unit of another product forfeits |value − r·price| of the fractional optimum. Try such changes,
the least forfeit first, keeping only the baskets that no other dominates and that could still win.
If those grow too many, set them aside, go on from the greedy basket with the remaining changes, and pair
each new basket with the best of them that fits (meeting in the middle: Horowitz and Sahni, 1974).
"""

from math import gcd

import numpy as np

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.errors import RunError
from sim.core.kernels import kernel
from sim.core.limits import KNAPSACK_STATES

# The columns of a change: a lot of some units of a product, negative if they are dropped.
PRODUCT, UNITS, COST, VALUE, FORFEIT = range(5)
MOST_LIVE = KNAPSACK_STATES // 8
_TOO_HARD = (
    f"the best basket cannot be found among {KNAPSACK_STATES:,} partial ones: too many products give "
    "nearly the same value for money. Round the prices more coarsely, or offer fewer products"
)


@kernel
def fill(
    prices: Vector, budget: float, available: Indices, values: Vector, basket: Vector, most_live: int
) -> None:
    """Write the best basket, setting partial ones aside past `most_live`. Money is whole, up to 10¹⁵."""
    merits, ranked, count = np.empty(len(prices)), np.empty(len(prices), np.int64), 0
    for product in range(len(prices)):
        basket[product], merits[product], ranked[count] = 0.0, values[product] / prices[product], product
        count += (values[product] > 0) & (available[product] > 0) & (prices[product] <= budget)
    split, left = _greedy(prices, budget, available, merits, ranked[:count])
    for product in ranked[:split]:
        basket[product] = available[product]
    if split < count:
        product = ranked[split]
        basket[product] = left // prices[product]
        left -= basket[product] * prices[product]
        changes, left = _changes(prices, left, available, values, basket, ranked[:count], split)
        margin = 1e-13 * merits[product] * (budget + prices[product])
        _improve(changes, left, merits[product], margin, basket, most_live)


@kernel
def _greedy(
    prices: Vector, left: float, available: Indices, merits: Vector, ranked: Indices
) -> tuple[int, float]:
    """By quickselect, move the best products that fit whole to the front, followed by the next best.

    Returns how many fit, and the money left.
    """
    low, high = 0, len(ranked)
    while low < high:
        pivot = ranked[(low + high) // 2]
        ranked[(low + high) // 2], middle, cost = ranked[high - 1], low, 0.0
        for at in range(low, high - 1):
            product = ranked[at]
            better = (merits[product] > merits[pivot]) | (
                (merits[product] == merits[pivot]) & (product < pivot)
            )
            ranked[at], ranked[middle] = ranked[middle], product
            middle, cost = middle + better, cost + better * available[product] * prices[product]
        ranked[high - 1] = ranked[middle]
        ranked[middle] = pivot
        if cost > left:
            high = middle
        elif cost + available[pivot] * prices[pivot] > left:
            return middle, left - cost
        else:
            low, left = middle + 1, left - cost - available[pivot] * prices[pivot]
    return low, left


@kernel
def _changes(
    prices: Vector,
    left: float,
    available: Indices,
    values: Vector,
    basket: Vector,
    ranked: Indices,
    split: int,
) -> tuple[Matrix, float]:
    """The lots of 1, 2, 4, ... units that could improve the basket, and the money that they can use."""
    rate = values[ranked[split]] / prices[ranked[split]]
    near, forfeits = np.empty(len(ranked), np.int64), np.empty(len(ranked))
    count, room, coin, dearest = 0, 1, 0, 0.0
    for turn in range(2 * len(ranked)):  # Outwards from the split, so that drops and additions alternate.
        rank = split + turn // 2 if turn % 2 == 0 else split - 1 - turn // 2
        if 0 <= rank < len(ranked):
            product = ranked[rank]
            # The least forfeit is not zero, so that where all products tie, small lots come first.
            forfeit = max(abs(values[product] - rate * prices[product]), 1e-15 * rate * prices[ranked[split]])
            if forfeit < rate * left and prices[product] > 0:
                near[count], forfeits[count], count = product, forfeit, count + 1
                coin, dearest = gcd(int(prices[product]), coin), max(dearest, prices[product])
                room += 1 if available[product] == 1 else min(available[product], 128)
    changes, lots = np.empty((room, 5)), 0
    left -= left % max(coin, 1)
    for at, product in enumerate(near[:count]):
        # Of more changes than this, some would cost nothing together, and could be undone at no loss.
        most = np.floor(min(2 * dearest / coin, rate * left / forfeits[at]))
        for sign, units in ((1, available[product] - basket[product]), (-1, basket[product])):
            units, size = min(units, most), 1.0
            while units > 0:
                size = min(size, units)
                changes[lots, PRODUCT], changes[lots, UNITS] = product, sign * size
                changes[lots, COST], changes[lots, VALUE] = (
                    sign * size * prices[product],
                    sign * size * values[product],
                )
                changes[lots, FORFEIT] = size * forfeits[at]
                lots, units, size = lots + 1, units - size, 2 * size
    return changes[:lots], left


@kernel
def _improve(
    changes: Matrix, left: float, rate: float, margin: float, basket: Vector, most_live: int
) -> None:
    """Make the changes that add the most value, by more than `margin`, at a cost of at most `left`."""
    order = _by_forfeit(changes)
    # Among the changes still to come: the best value for money to add, the worst to drop, the least forfeit.
    outlook, gain, loss, forfeit = np.empty((len(order), 3)), 0.0, np.inf, np.inf
    for step in range(len(order) - 1, -1, -1):
        outlook[step, 0], outlook[step, 1], outlook[step, 2] = gain, loss, forfeit
        lot = order[step]
        merit, forfeit = changes[lot, VALUE] / changes[lot, COST], changes[lot, FORFEIT]
        gain, loss = (max(gain, merit), loss) if changes[lot, COST] > 0 else (gain, min(loss, merit))

    # A state is the cost and the value of its changes, and its place on the trail, which lists them.
    states, merged, trail = np.empty((64, 3)), np.empty((64, 3)), np.empty((256, 2), np.int32)
    states[0, 0], states[0, 1], states[0, 2] = 0.0, 0.0, -1.0
    aside, aside_forfeit, has_met = states[:1].copy(), 0.0, False
    live, steps, work, best, best_aside, best_value = 1, 0, 0, -1, -1, 0.0
    for step, lot in enumerate(order):
        if live > most_live and not has_met:
            aside, aside_forfeit, has_met = states[:live].copy(), np.inf, True
            for at in range(live):
                aside_forfeit = min(aside_forfeit, rate * aside[at, 0] - aside[at, 1])
            outlook[:, :2] = rate  # A partner may spend money or free it, so only forfeits give a bound.
            states[0, 0], states[0, 1], states[0, 2], live = 0.0, 0.0, -1.0, 1
        work += live + len(aside)
        if (has_met and live > MOST_LIVE) or steps > KNAPSACK_STATES or work > 20 * KNAPSACK_STATES:
            raise RunError(_TOO_HARD)
        if len(merged) < 2 * live:
            merged = np.empty((3 * live, 3))
        if len(trail) < steps + live:
            trail = _grown(trail, steps, min(2 * (steps + live), KNAPSACK_STATES + live))

        # Merge, by cost, the states that leave this lot alone with those that change it.
        same, changed, kept, partner, richest = 0, 0, 0, len(aside) - 1, -np.inf
        while same < live or changed < live:
            is_new = same == live or (
                changed < live and states[changed, 0] + changes[lot, COST] < states[same, 0]
            )
            at = changed if is_new else same
            same, changed = same + (not is_new), changed + is_new
            cost = states[at, 0] + is_new * changes[lot, COST]
            value, place = states[at, 1] + is_new * changes[lot, VALUE], int(states[at, 2])
            if value <= richest + margin:
                continue
            richest, spare = value, left - cost
            while partner >= 0 and aside[partner, 0] > spare:
                partner -= 1
            wins = partner >= 0 and value + aside[partner, 1] > best_value + margin
            hope = value + min(spare * outlook[step, 0 if spare >= 0 else 1], spare * rate - outlook[step, 2])
            if wins or hope - aside_forfeit > best_value + margin:
                if is_new:
                    trail[steps, 0], trail[steps, 1] = place, lot
                    place, steps = steps, steps + 1
                if wins:
                    best, best_aside, best_value = place, int(aside[partner, 2]), value + aside[partner, 1]
                merged[kept, 0], merged[kept, 1], merged[kept, 2] = cost, value, place
                kept += 1
        states, merged, live = merged, states, kept
        if not live:
            break
    for place in (best, best_aside):
        while place >= 0:
            place, lot = trail[place, 0], trail[place, 1]
            basket[int(changes[lot, PRODUCT])] += changes[lot, UNITS]


@kernel
def _by_forfeit(changes: Matrix) -> Indices:
    """A stable merge sort. Numba's argsort takes as long to compile as the search itself."""
    count, width = len(changes), 1
    order, merged = np.empty(count, np.int64), np.empty(count, np.int64)
    for at in range(count):
        order[at] = at
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            low, high = start, middle
            for at in range(start, stop):
                if high == stop or (
                    low < middle and changes[order[low], FORFEIT] <= changes[order[high], FORFEIT]
                ):
                    merged[at], low = order[low], low + 1
                else:
                    merged[at], high = order[high], high + 1
        order, merged, width = merged, order, 2 * width
    return order


@kernel
def _grown(trail: np.ndarray, used: int, size: int) -> np.ndarray:
    larger = np.empty((size, 2), trail.dtype)
    for step in range(used):
        larger[step, 0], larger[step, 1] = trail[step, 0], trail[step, 1]
    return larger
