"""Array types, and the checks that turn users' numbers into them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.core.errors import InputError

# Each is distinct, so that a kernel can be compiled from its annotations.
type Vector = NDArray[np.float64]
type Matrix = NDArray[np.float64]
type Indices = NDArray[np.int64]
type IndexMatrix = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Sparse = Any  # A scipy.sparse array; SciPy ships no types.


def as_floats(values: ArrayLike, what: str) -> NDArray[np.float64]:
    """The one memory layout that the kernels are compiled for."""
    try:
        return np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers, in rows of one length: {error}") from None


def as_vector(values: ArrayLike, dim: int, what: str) -> Vector:
    vector = as_floats(values, what)
    if vector.shape != (dim,):
        raise InputError(f"{what} must have {dim} numbers, but has shape {vector.shape}")
    return vector


def require_finite(values: NDArray[np.float64], what: str) -> NDArray[np.float64]:
    if not np.isfinite(values).all():
        raise InputError(f"{what} holds NaN or infinity")
    return values


def unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """A vector, or each row, at length one. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1.0)
