"""The matrix A = λI + Σ g gᵀ of the second-order learners, kept as its inverse."""

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.kernels import dot, vector_kernel


@vector_kernel
def apply(symmetric: Matrix, vector: Vector) -> Vector:
    """symmetric @ vector, skipping the zeros of the vector: most of a route or a basket."""
    image = np.zeros(len(vector))
    for i in range(len(vector)):
        weight = vector[i]
        if weight != 0:
            for j in range(len(vector)):
                image[j] += weight * symmetric[i, j]
    return image


@vector_kernel
def add_outer(symmetric: Matrix, weight: float, vector: Vector) -> None:
    """symmetric += weight · vector vectorᵀ, which stays symmetric to the last bit."""
    root, sign = vector * np.sqrt(abs(weight)), np.sign(weight)
    for i in range(len(root)):
        factor = sign * root[i]
        if factor != 0:
            for j in range(len(root)):
                symmetric[i, j] += factor * root[j]


@vector_kernel
def add_curvature(inverse: Matrix, gradient: Vector) -> Vector:
    """A ← A + g gᵀ by Sherman and Morrison's formula. Returns the new A⁻¹g."""
    image = apply(inverse, gradient)
    shrink = 1 / (1 + dot(gradient, image))
    add_outer(inverse, -shrink, image)
    return shrink * image
