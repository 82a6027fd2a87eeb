"""Problems whose agent errs on each option, and the textbook filter for them."""

import numpy as np

import sim

LOGIT = {"kind": "logit", "level": 1}
TRAVEL = {"minutes": {"uniform": [10, 60]}, "fare": {"uniform": [1, 12]}, "changes": {"integers": [0, 2]}}
FLAGS = {"price": {"uniform": [1, 15]}, "minutes": {"uniform": [10, 70]}, "flag": {"flag": 0.3}}
_NORMAL = np.random.default_rng(7).normal(size=20)


class LogitFilter:
    """Add the round's Hessian to a precision matrix, and take one Newton step. It is told the true model."""

    def __init__(self, dim):
        self.weights, self.precision = np.zeros(dim), np.eye(dim)

    def predict(self):
        return self.weights

    def observe(self, offer, action):
        options = offer.sets.options[offer.sets.starts[offer.index] : offer.sets.starts[offer.index + 1]]
        values = options @ self.weights
        chances = np.exp(values - values.max())
        chances /= chances.sum()
        centred = options - chances @ options
        self.precision += centred.T * chances @ centred
        self.weights = self.weights + np.linalg.solve(self.precision, action - chances @ options)


class OtherErrors(sim.Behaviour):
    """Student's errors on each option, heavy-tailed for few degrees of freedom and normal for many."""

    class Params(sim.Behaviour.Params):
        freedom: float = 3

    def act(self, offer, objective, rng):
        options = offer.sets.options[offer.sets.starts[offer.index] : offer.sets.starts[offer.index + 1]]
        return options[np.argmax(options @ objective + rng.standard_t(self.params.freedom, len(options)))]


def _menu(options, features, objective, behaviour=LOGIT):
    world = {"kind": "menu", "options": options, "features": features}
    return world, {"objective": list(map(float, objective)), "behaviour": behaviour}


def _twenty(feature):
    return {f"x{index}": feature for index in range(20)}


# `bayes` was tuned on these families, with other seeds and other objectives of 20 weights.
TUNED = {
    "travel": _menu(4, TRAVEL, [-0.1, -0.4, -0.8]),
    "travel, fare × 10⁴": _menu(4, TRAVEL | {"fare": TRAVEL["fare"] | {"scale": 1e4}}, [-0.1, -0.4e-4, -0.8]),
    "flags": _menu(10, FLAGS, [-0.2, -0.05, 0.5]),
    "flags, 100 options": _menu(100, FLAGS, [-0.2, -0.05, 0.5]),
    "sparse": _menu(8, _twenty({"flag": 0.15}), _NORMAL),
    "sphere": _menu(10, _twenty({"normal": [0, 20**-0.5]}), 6 * _NORMAL / np.linalg.norm(_NORMAL)),
}

_SKEWED = {"price": {"lognormal": [40, 0.8]}, "stops": {"poisson": 1.2}, "stars": {"integers": [1, 5]}}
_CORRELATED = TRAVEL | {"fare": {"normal": [15, 0.5], "plus": {"minutes": -0.2}}}
_BRANDS = {f"brand {brand}": {"constant": np.eye(6)[brand].tolist()} for brand in range(1, 6)}
_SHELF = {"price": {"uniform": [1, 4]}, "display": {"flag": 0.02}} | _BRANDS

# And never on these.
UNTUNED = {
    "skewed prices and counts": _menu(6, _SKEWED, [-0.03, -0.5, 0.4]),
    "a correlated pair": _menu(3, _CORRELATED, [-0.1, -0.4, -0.8]),
    "constants and a rare flag": _menu(6, _SHELF, [-1, 2, 0.5, -0.5, 1, 0.2, -1]),
    "skewed, normal errors": _menu(6, _SKEWED, [-0.03, -0.5, 0.4], {"kind": OtherErrors, "freedom": 1000}),
    "constants, heavy tails": _menu(6, _SHELF, [-1, 2, 0.5, -0.5, 1, 0.2, -1], {"kind": OtherErrors}),
}
