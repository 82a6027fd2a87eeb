from math import sqrt

from sim.core.arrays import Vector
from sim.core.kernels import ROUNDING, dot, kernel
from sim.core.params import Chance, Dimension
from sim.sets.segments import Segments
from sim.worlds.base import WORLDS, AdaptiveWorld, Visit, World
from sim.worlds.context_keys import Context

_TILT = 1e-6


@WORLDS.register("adversary")
class AdversaryWorld(AdaptiveWorld):
    """Sees the estimate, and offers a choice between v and −v that the learner only just gets wrong.

    ⟨ĉ, v⟩ is just below zero and ⟨c*, v⟩ is above it. Once ĉ points along c* there is no such v, and it
    offers a random one. Each learner gets rounds of its own.
    """

    class Params(World.Params):
        context: Context | None = None
        """Not for this world, whose rounds depend on the learner."""
        dim: Dimension = 20
        """The dimension n."""
        blend: Chance = 0.5
        """From 0, the v that costs the learner most, to 1, a random one, which reveals less."""

    diameter = 2.0

    def start(self) -> None:
        self.dim = self.params.dim

    def against(self, visit: Visit, objective: Vector, estimate: Vector) -> Segments:
        noise = visit.streams["ends"].standard_normal(self.dim)
        # −v comes first, so that a learner with no preference gets it wrong too.
        return Segments(-_trap(objective, estimate, noise, self.params.blend)[None])


@kernel
def _trap(objective: Vector, estimate: Vector, noise: Vector, blend: float) -> Vector:
    truth, held = _unit(objective), _unit(estimate)
    costly, aligned = _across(truth, held), dot(truth, held) > 0
    if aligned and dot(costly, costly) < ROUNDING**2:
        return _unit(noise)
    random = _unit(_across(noise, held))
    side = blend if dot(random, costly) >= 0 else -blend
    end = _unit((1 - blend) * _unit(costly) + side * random)
    return _unit(end - (_TILT * dot(end, costly) if aligned else _TILT) * held)


@kernel
def _across(vector: Vector, axis: Vector) -> Vector:
    """The part at right angles to a unit axis. The second pass removes what rounding left of the rest."""
    for _ in range(2):
        vector = vector - dot(vector, axis) * axis
    return vector


@kernel
def _unit(vector: Vector) -> Vector:
    return vector / (sqrt(dot(vector, vector)) or 1.0)
