"""How large the error on each weight is beside the others: the variances of random coefficients."""

from dataclasses import dataclass

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.state import stored
from sim.learners.bayes.constants import SHAPE_DOUBT


@stored("bayes.shape")
@dataclass
class ErrorShape:
    """A variance is the prior's second moment, times a power of the weight's square, times its own factor.

    They are found by Fisher scoring. The power starts at 1 for costs, of which a large one is misjudged by
    more than a small one, and otherwise at 0.
    """

    usual_power: float
    power: float
    own: Vector  # The logarithms of the factors,
    variety: float  # and their variance.
    scores: Matrix  # Sums, over rounds, of the score for each log variance and of its square.

    @classmethod
    def of(cls, dim: int, positive: bool) -> ErrorShape:
        return cls(float(positive), float(positive), np.zeros(dim), SHAPE_DOUBT**2, np.zeros((2, dim)))

    def step(self, squares: Vector, from_all_rounds: bool) -> Vector:
        """Use up the scores. Returns the variances, which like `squares` are relative to the prior's moments.

        Scores `from_all_rounds` are weighed against the prior, and others against the rounds before them.
        """
        score, information = self.scores
        logs = np.log(squares / squares.mean() + 0.02)
        logs -= logs.mean()
        of_power = score @ logs + from_all_rounds * (self.usual_power - self.power) / SHAPE_DOUBT**2
        power = float(np.clip(self.power + of_power / (information @ logs**2 + SHAPE_DOUBT**-2), 0, 1))
        of_own = score - information * logs * (power - self.power) - from_all_rounds * self.own / self.variety
        precision = information + 1 / self.variety
        self.power, self.own = power, self.own + (of_own / precision).clip(-1.5, 1.5)
        self.own -= self.own.mean()
        self.variety = (self.own @ self.own + SHAPE_DOUBT**2) / ((information / precision).sum() + 1)
        score[:] = 0.0
        variances = np.exp(power * logs + self.own)
        return variances / variances.mean()
