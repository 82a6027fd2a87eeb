"""Problems whose agent errs on each option, and the textbook filter for them."""

import numpy as np


def _menu(options, features, objective=None):
    world = {"kind": "menu", "options": options, "features": features}
    return world, objective


def _alike(count, feature):
    return {f"x{index}": feature for index in range(count)}


def _normal(count, scale=1.0, length=None):
    """A function from the replication's seed to an objective."""

    def draw(seed):
        objective = scale * np.random.default_rng(seed).normal(size=count)
        return objective * (length / np.linalg.norm(objective) if length else 1)

    return draw


TRAVEL = {"minutes": {"uniform": [10, 60]}, "fare": {"uniform": [1, 12]}, "changes": {"integers": [0, 2]}}
FLAGS = {"price": {"uniform": [1, 15]}, "minutes": {"uniform": [10, 70]}, "flag": {"flag": 0.3}}
