"""The `program` world."""

from sim.worlds.program.world import Program

__all__ = ["Program"]
