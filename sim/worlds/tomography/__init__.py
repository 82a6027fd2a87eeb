"""The `tomography` world."""

from sim.worlds.tomography.world import Tomography

__all__ = ["Tomography"]
