"""Segments and menus: the worlds whose few options are drawn afresh in each round."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sim.core import limits
from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, vector_kernel
from sim.core.params import Dimension, Name, complaint
from sim.geometry.blind_spots import BlindSpots
from sim.sets.menus import Menus
from sim.sets.segments import Segments
from sim.worlds.base import WORLDS, BlockWorld, Visit, World
from sim.worlds.log_form import LogForm
from sim.worlds.synthetic.features import MOST_FEATURES, Feature, Features, check_features
lazy from sim.worlds.synthetic.export import ChoiceForm


@vector_kernel
def on_sphere(rng: np.random.Generator, count: int, dim: int) -> Matrix:
    """Numba draws the same normals as NumPy, in a third of the time."""
    rows = np.empty((count, dim))
    for row in rows:
        for i in range(dim):
            row[i] = rng.standard_normal()
        shrink = 1 / np.sqrt(dot(row, row))
        for i in range(dim):
            row[i] *= shrink
    return rows


@WORLDS.register("segments")
class SegmentWorld(BlockWorld):
    """A choice between v and −v, with v uniform on the unit sphere."""

    class Params(World.Params):
        dim: Dimension = 20
        """The dimension n."""

    diameter = 2.0

    def start(self) -> None:
        self.dim = self.params.dim

    def action_sets(self, visit: Visit) -> Segments:
        return Segments(on_sphere(visit.streams["ends"], visit.count, self.dim))

    def log_form(self) -> LogForm:
        return ChoiceForm(self.names())


@WORLDS.register("menu")
class MenuWorld(BlockWorld):
    """A choice among options that are uniform on the unit sphere, or have named features."""

    class Params(World.Params):
        dim: Dimension | None = None
        """The dimension n of the sphere. By default 20."""
        options: Annotated[int, Field(ge=1)] = 10
        """The number of options on each menu."""
        features: Annotated[dict[Name, Feature], Field(min_length=1, max_length=MOST_FEATURES)] | None = None
        """In place of the sphere: each feature's name, and how it is drawn for each option."""

        @property
        def width(self) -> int:
            return len(self.features) if self.features else self.dim or 20

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if self.features:
                check_features(self.features, self.options)
            if self.dim not in (None, self.width):
                raise complaint(("dim",), "give `dim` or `features`, not both")
            if self.width * self.options > limits.NUMBERS_PER_ROUND:
                raise complaint(
                    ("options",), f"options times dim may be at most {limits.NUMBERS_PER_ROUND:,}"
                )
            return self

    def start(self) -> None:
        keys = self.params
        self.dim, self.rows_per_round = keys.width, keys.options
        self.features = Features(keys.features, keys.options) if keys.features else None
        self.diameter = None if self.features else 2.0
        self.feature_deviations = self.features.deviations if self.features else 1.0

    def action_sets(self, visit: Visit) -> Menus:
        if self.features:
            options = self.features.draw(visit.streams, visit.count)
        else:
            options = on_sphere(visit.streams["options"], visit.count * self.params.options, self.dim)
        return Menus(options, np.arange(visit.count + 1) * self.params.options)

    def log_form(self) -> LogForm:
        return ChoiceForm(self.names())

    def random_objective(self, rng: np.random.Generator) -> Vector:
        """All features matter about equally, whatever their units."""
        return super().random_objective(rng) / self.feature_deviations

    def names(self) -> Sequence[str]:
        return list(self.params.features or super().names())

    def blind_spots(self) -> BlindSpots:
        return self.features.blind_spots if self.features else BlindSpots(self.dim)
