"""A simulator and toolkit for online inverse linear optimization."""

# Each name loads on first use, so that a program pays only for the libraries that it needs.
lazy from sim.analysis.results import Results, load
lazy from sim.behaviours.base import Behaviour
lazy from sim.core.errors import InputError, RunError
lazy from sim.core.params import InputFile
lazy from sim.data.readers.networks import read_network
lazy from sim.fitting.fit import Fit, load_fit
lazy from sim.geometry.blind_spots import BlindSpots
lazy from sim.geometry.domains import Ball, Box, Simplex
lazy from sim.geometry.prior import Prior
lazy from sim.learners.base import Learner
lazy from sim.learners.create import learner
lazy from sim.learners.saving.reading import load_learner
lazy from sim.metrics.cone import cone_volume
lazy from sim.operators.base import Operator
lazy from sim.sets.baskets import Basket
lazy from sim.sets.menus import Menu
lazy from sim.sets.routes import Paths, Roads
lazy from sim.sets.top_k import TopK
lazy from sim.study.export import export
lazy from sim.study.replay import fit
lazy from sim.study.run import run
lazy from sim.study.simulation import Simulation
lazy from sim.study.stress import stress
lazy from sim.ui.reporting import report
lazy from sim.worlds.base import World

__version__ = "0.2.0"
__all__ = [
    "Ball",
    "Basket",
    "Behaviour",
    "BlindSpots",
    "Box",
    "Fit",
    "InputError",
    "InputFile",
    "Learner",
    "Menu",
    "Operator",
    "Paths",
    "Prior",
    "Results",
    "Roads",
    "RunError",
    "Simplex",
    "Simulation",
    "TopK",
    "World",
    "cone_volume",
    "export",
    "fit",
    "learner",
    "load",
    "load_fit",
    "load_learner",
    "read_network",
    "report",
    "run",
    "stress",
]
