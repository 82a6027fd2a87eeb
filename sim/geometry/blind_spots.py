"""The directions along which no offered set varies, which no choice can reveal."""

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import splu

from sim.core.arrays import Flags, Matrix, Sparse, Vector
from sim.core.errors import InputError


class BlindSpots:
    """Directions that no choice reveals: the span of the independent rows of `basis`, dense or sparse."""

    def __init__(self, dim: int, basis: Matrix | Sparse | None = None) -> None:
        self.count: int = 0 if basis is None else np.shape(basis)[0]
        self.identifiable: Flags = np.ones(dim, np.bool_)  # The coordinates with no part in the span.
        if self.count:
            self.basis = sparse.csr_array(basis, dtype=float)
            if self.basis.shape != (self.count, dim):
                raise InputError(f"each hidden direction must be a row of {dim} numbers")
            try:
                self._gram = splu((self.basis @ self.basis.T).tocsc())
            except RuntimeError:
                raise InputError("the hidden directions must be independent") from None
            weights = abs(self.basis).sum(axis=0)
            self.identifiable = weights <= 1e-6 * weights.max()

    @classmethod
    def along(cls, unseen: Flags, also: Vector | None = None) -> BlindSpots:
        """The span of the flagged coordinates, and of one more direction."""
        rows = [sparse.eye_array(len(unseen), format="csr")[unseen]] if unseen.any() else []
        rows += [] if also is None else [sparse.csr_array(also[None])]
        return cls(len(unseen), sparse.vstack(rows) if rows else None)

    def remove(self, vectors: Matrix) -> Matrix:
        """Each row without its part in the span."""
        if not self.count:
            return vectors
        return vectors - (self.basis.T @ self._gram.solve(self.basis @ vectors.T)).T
