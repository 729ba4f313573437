"""The triangle inequality."""

import numpy as np

from unbend.core.types import Array


def by_way_of_a_third(matrix: Array) -> Array:
    """Each pair's shortest way in two steps. Among points in space, none beats the direct one."""
    shortest = np.full(matrix.shape, np.inf)
    for there, on in zip(matrix.T, matrix, strict=True):
        np.fmin(shortest, there[:, None] + on, out=shortest)
    return shortest
