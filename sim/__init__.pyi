# The public names. Type checkers read this file, and so does the lazy loading in __init__.py.

from .analysis.results import Results as Results
from .analysis.results import load as load
from .behaviours.base import Behaviour as Behaviour
from .core.errors import InputError as InputError
from .core.errors import RunError as RunError
from .core.params import InputFile as InputFile
from .data.readers.networks import read_network as read_network
from .fitting.fit import Fit as Fit
from .fitting.fit import load_fit as load_fit
from .geometry.blind_spots import BlindSpots as BlindSpots
from .geometry.domains import Ball as Ball
from .geometry.domains import Box as Box
from .geometry.domains import Simplex as Simplex
from .geometry.prior import Prior as Prior
from .learners.base import Learner as Learner
from .learners.create import learner as learner
from .learners.saving.reading import load_learner as load_learner
from .metrics.cone import cone_volume as cone_volume
from .operators.base import Operator as Operator
from .sets.baskets import Basket as Basket
from .sets.menus import Menu as Menu
from .sets.routes import Paths as Paths
from .sets.routes import Roads as Roads
from .sets.top_k import TopK as TopK
from .study.export import export as export
from .study.replay import fit as fit
from .study.run import run as run
from .study.simulation import Simulation as Simulation
from .study.stress import stress as stress
from .ui.reporting import report as report
from .worlds.base import World as World

__version__: str
