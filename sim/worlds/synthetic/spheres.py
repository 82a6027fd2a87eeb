"""The two synthetic worlds whose options are uniform on the unit sphere."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sim.core import limits
from sim.core.arrays import Matrix
from sim.core.kernels import dot, vector_kernel
from sim.core.params import Dimension, complaint
from sim.sets.menus import Menus
from sim.sets.segments import Segments
from sim.worlds.base import WORLDS, BlockWorld, Visit, World
from sim.worlds.log_form import LogForm


def on_sphere(rng: np.random.Generator, count: int, dim: int) -> Matrix:
    return _normalized(rng.standard_normal((count, dim)))


@vector_kernel
def _normalized(rows: Matrix) -> Matrix:
    for row in range(len(rows)):
        shrink = 1 / np.sqrt(dot(rows[row], rows[row]))
        for i in range(rows.shape[1]):
            rows[row, i] *= shrink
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
        from sim.worlds.synthetic.export import ChoiceForm

        return ChoiceForm(self.names())


@WORLDS.register("menu")
class MenuWorld(BlockWorld):
    """A choice among points uniform on the unit sphere."""

    class Params(World.Params):
        dim: Dimension = 20
        """The dimension n."""
        options: Annotated[int, Field(ge=1)] = 10
        """The number of points on each menu."""

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if self.dim * self.options > limits.NUMBERS_PER_ROUND:
                raise complaint(
                    ("options",), f"options times dim may be at most {limits.NUMBERS_PER_ROUND:,}"
                )
            return self

    diameter = 2.0

    def start(self) -> None:
        self.dim = self.params.dim
        self.rows_per_round = self.params.options

    def action_sets(self, visit: Visit) -> Menus:
        options = on_sphere(visit.streams["options"], visit.count * self.params.options, self.dim)
        return Menus(options, np.arange(visit.count + 1) * self.params.options)

    def log_form(self) -> LogForm:
        from sim.worlds.synthetic.export import ChoiceForm

        return ChoiceForm(self.names())
