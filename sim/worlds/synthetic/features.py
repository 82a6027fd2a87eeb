"""The named features of a menu's options, each with its own distribution and units."""

from functools import cached_property
from math import exp, expm1, sqrt
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
lazy from scipy.linalg import null_space

from sim.core.arrays import Matrix, Vector
from sim.core.errors import did_you_mean
from sim.core.params import Chance, Name, Params, complaint
from sim.core.streams import Streams
from sim.geometry.blind_spots import BlindSpots

MOST_FEATURES = 2000
DISTRIBUTIONS = ("uniform", "integers", "normal", "lognormal", "poisson", "flag", "constant")

Amount = Annotated[float, Field(ge=-1e15, le=1e15)]
Size = Annotated[float, Field(ge=0, le=1e15)]
Whole = Annotated[int, Field(ge=-(10**15), le=10**15)]


class Feature(Params):
    """One feature of a menu's options. Give one distribution; `plus` and `scale` go with any."""

    uniform: tuple[Amount, Amount] | None = None
    """The least and the most."""
    integers: tuple[Whole, Whole] | None = None
    """The least and the most of some equally likely whole numbers."""
    normal: tuple[Amount, Size] | None = None
    """The mean and the standard deviation."""
    lognormal: tuple[Size, Annotated[float, Field(ge=0, le=5)]] | None = None
    """For a skewed price: the median, and the standard deviation of the logarithm."""
    poisson: Size | None = None
    """The mean of a count."""
    flag: Chance | None = None
    """The chance of 1 rather than 0."""
    constant: list[Amount] | None = None
    """A fixed value for each option in turn, such as [0, 1, 0] for a constant of the second."""
    plus: dict[Name, Amount] = Field(default={})
    """Multiples of features listed earlier to add, which correlates it with them."""
    scale: Amount = 1
    """A factor on the whole, for a change of units."""

    @model_validator(mode="after")
    def _has_one_distribution(self) -> Self:
        given = [key for key in DISTRIBUTIONS if getattr(self, key) is not None]
        if len(given) != 1:
            raise complaint((), f"give exactly one of {', '.join(DISTRIBUTIONS)}")
        if (ends := self.uniform or self.integers) and ends[0] > ends[1]:
            raise complaint((given[0],), "give the lower value first")
        return self

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Matrix:
        """Before `plus` and `scale`: a row for each round, and a column for each option."""
        if self.uniform:
            return rng.uniform(*self.uniform, shape)
        if self.integers:
            return rng.integers(*self.integers, shape, endpoint=True).astype(float)
        if self.normal:
            return rng.normal(*self.normal, shape)
        if self.lognormal:
            return self.lognormal[0] * rng.lognormal(0, self.lognormal[1], shape)
        if self.poisson is not None:
            return rng.poisson(self.poisson, shape).astype(float)
        if self.flag is not None:
            return (rng.random(shape) < self.flag).astype(float)
        return np.broadcast_to(np.array(self.constant), shape)

    @property
    def deviation(self) -> float:
        """The standard deviation of a draw."""
        if self.uniform:
            return (self.uniform[1] - self.uniform[0]) / sqrt(12)
        if self.integers:
            return sqrt(((self.integers[1] - self.integers[0] + 1) ** 2 - 1) / 12)
        if self.normal:
            return self.normal[1]
        if self.lognormal:
            median, spread = self.lognormal
            return median * sqrt(expm1(spread**2) * exp(spread**2))
        return sqrt(self.poisson or 0 if self.flag is None else self.flag * (1 - self.flag))


def check_features(features: dict[str, Feature], options: int) -> None:
    earlier: set[str] = set()
    for name, feature in features.items():
        if feature.constant is not None and len(feature.constant) != options:
            raise complaint(("features", name, "constant"), f"give a value for each of the {options} options")
        for other in feature.plus.keys() - earlier:
            message = f"no feature listed earlier is called '{other}'. {did_you_mean(other, earlier)}"
            raise complaint(("features", name, "plus"), message)
        earlier.add(name)


class Features:
    """An option's features are its independent draws times a `mixing` matrix."""

    def __init__(self, features: dict[str, Feature], options: int) -> None:
        self.features, self.options = features, options
        self.mixing = np.eye(len(features))
        columns = dict(zip(features, self.mixing.T, strict=True))
        for name, feature in features.items():
            for other, multiple in feature.plus.items():
                columns[name] += multiple * columns[other]
            columns[name] *= feature.scale

    def draw(self, streams: Streams, rounds: int) -> Matrix:
        """The options of some rounds, one after another."""
        columns: dict[str, Matrix] = {}
        for name, feature in self.features.items():
            own = feature.draw(streams[f"feature {name}"], (rounds, self.options))
            added = sum(multiple * columns[other] for other, multiple in feature.plus.items())
            columns[name] = feature.scale * (own + added)
        return np.column_stack([column.ravel() for column in columns.values()])

    @cached_property
    def _variation(self) -> Matrix:
        """A square root of the covariance among the options of one menu."""
        features = self.features.values()
        constants = np.array([each.constant or np.zeros(self.options) for each in features]).T
        drawn = np.diag([each.deviation * (self.options > 1) for each in features])
        return np.vstack([drawn, (constants - constants.mean(axis=0)) / sqrt(self.options)]) @ self.mixing

    @cached_property
    def deviations(self) -> Vector:
        """Of each feature among the options, or 1 if it never varies."""
        lengths = np.linalg.norm(self._variation, axis=0)
        return np.where(lengths > 0, lengths, 1.0)

    @cached_property
    def blind_spots(self) -> BlindSpots:
        unseen = null_space(np.linalg.qr(self._variation / self.deviations, mode="r"), rcond=1e-9).T
        return BlindSpots(len(self.features), np.where(abs(unseen) > 1e-9, unseen, 0) / self.deviations)
