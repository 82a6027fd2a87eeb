"""The `tomography` world, and `rays`, which replays its export."""

from sim.worlds.tomography.recorded import RecordedRays
from sim.worlds.tomography.world import Tomography

__all__ = ["RecordedRays", "Tomography"]
