"""A simulator and toolkit for online inverse linear optimization."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that each program pays only for the libraries that it needs.
_HOMES = {
    "Ball": "geometry.domains",
    "Basket": "sets.baskets",
    "Behaviour": "behaviours.base",
    "Box": "geometry.domains",
    "Fit": "study.fit",
    "InputError": "core.errors",
    "Learner": "learners.base",
    "Menu": "sets.menus",
    "Paths": "sets.routes",
    "Prior": "geometry.prior",
    "Results": "analysis.results",
    "Roads": "sets.routes",
    "RunError": "core.errors",
    "Simplex": "geometry.domains",
    "TopK": "sets.top_k",
    "World": "worlds.base",
    "cone_volume": "metrics.cone",
    "export": "study.export",
    "fit": "study.fit",
    "learner": "learners.create",
    "load": "analysis.results",
    "load_learner": "learners.storage",
    "read_network": "data.readers.networks",
    "run": "study.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sim' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"sim.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
