"""The worlds of the papers: spheres, top-k selections, a contextual grid, and hard instances."""

from sim.worlds.synthetic import adversary, lattice, lower_bound, spheres, top_k

__all__ = ["adversary", "lattice", "lower_bound", "spheres", "top_k"]
