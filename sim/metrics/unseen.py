"""Hidden directions, found by asking the sets themselves, for a world that does not declare its own."""

import numpy as np

from sim.core.arrays import Vector
from sim.geometry.blind_spots import BlindSpots
from sim.sets.base import ActionSet, ActionSets, RoundError

LARGEST_DIMENSION = 500  # The search takes O(n³) time,
MOST_NUMBERS = 2**24  # and n² numbers for each agent.


def is_sought(dim: int, agents: int) -> bool:
    return dim <= LARGEST_DIMENSION and agents * dim**2 <= MOST_NUMBERS


class UnseenDirections:
    """An orthonormal `basis` of the directions along which no set has varied yet. None if it is unknown.

    A set is flat along all of them if it has no width along a random one of them, which takes two questions.
    """

    def __init__(self, dim: int, positive: bool, rng: np.random.Generator, agents: int) -> None:
        self.dim, self.positive, self.rng = dim, positive, rng
        self.basis = np.eye(dim) if is_sought(dim, agents) else None

    def add(self, sets: ActionSets) -> None:
        try:
            for index in range(len(sets) if self.basis is not None and len(self.basis) else 0):
                while self._narrows(sets[index]):
                    pass
        except RoundError:  # An oracle may refuse a question that no agent or learner would put.
            self.basis = None

    def _narrows(self, offer: ActionSet) -> bool:
        if self.basis is None or not len(self.basis):
            return False
        if self.positive:  # Costs cannot be turned round, so widely scattered ones stand in.
            probes = np.exp(2 * self.rng.standard_normal((4, self.dim)))
        else:
            probes = np.outer([1, -1], self.rng.standard_normal(len(self.basis)) @ self.basis)
        answers = offer.argmax_each(probes)
        steps = (answers[1:] - answers[0]) @ self.basis.T
        widest: Vector = steps[abs(steps).max(axis=1).argmax()]
        if (length := np.linalg.norm(widest)) <= 1e-7 * abs(answers).max():
            return False
        # A Householder reflection turns the new direction into the first row, which is dropped.
        widest[0] += np.copysign(length, widest[0])
        self.basis = (self.basis - np.outer(2 * widest / (widest @ widest), widest @ self.basis))[1:]
        return True

    def blind_spots(self) -> BlindSpots | None:
        return None if self.basis is None else BlindSpots(self.dim, self.basis)
