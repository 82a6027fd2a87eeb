"""A simulator and toolkit for online inverse linear optimization."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that each program pays only for the libraries it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
