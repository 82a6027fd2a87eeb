"""The worlds of the papers: spheres, top-k selections, and hard instances."""

from sim.worlds.synthetic import adversary, lower_bound, spheres, top_k

__all__ = ["adversary", "lower_bound", "spheres", "top_k"]
