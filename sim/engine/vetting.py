"""What a user's world says of itself, checked before the first round so that no run is lost to it."""

from numbers import Real

import numpy as np

from sim.core.errors import InputError
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Domain
from sim.geometry.prior import Prior
from sim.worlds.base import World


def vet(world: World) -> None:
    """The world's own data may have taken one of these names by accident."""

    def require(holds: object, name: str, meaning: str) -> None:
        if not holds:
            raise InputError(
                f"{type(world).__name__}: `{name}` must be {meaning}. If yours is something else, rename it"
            )

    dim = world.dim
    for name in ("names", "places", "blind_spots", "shelve", "at_cap"):
        require(callable(getattr(world, name)), name, "a method")
    require(len(set(world.names())) == len(world.names()) == dim, "names()", f"{dim} different names")
    require(isinstance(world.domain, Domain), "domain", "sim.Ball(), sim.Box() or sim.Simplex()")
    require(isinstance(world.prior, Prior | None), "prior", "a sim.Prior")
    require(
        world.diameter is None or (isinstance(world.diameter, Real) and world.diameter >= 0),
        "diameter",
        "a bound on the distance between two actions",
    )
    require(
        world.units is None or (np.shape(world.units) == (dim,) and np.min(world.units) > 0),
        "units",
        f"{dim} positive scales, one for each coordinate",
    )
    require(world.numeraire in (None, *range(dim)), "numeraire", "the index of a coordinate")
    require(not isinstance(world.notes, str), "notes", "a list of remarks for the user")
    require(
        isinstance(world.blind_spots(), BlindSpots | None), "blind_spots()", "sim.BlindSpots(self.dim, rows)"
    )
