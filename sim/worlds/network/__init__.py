"""The `network` world."""

from sim.worlds.network.world import Network

__all__ = ["Network"]
