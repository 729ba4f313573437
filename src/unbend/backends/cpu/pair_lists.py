"""Loops over a list of pairs, for losses that need the pairs in an order of their own."""

import numpy as np

from unbend.core.compiler import kernel
from unbend.core.types import Array


@kernel
def pair_distances(
    start: int, stop: int, axes: tuple[int, ...], points: Array, pairs: Array, out: Array
) -> None:
    for pair in range(start, stop):
        i, j, total = pairs[pair, 0], pairs[pair, 1], 0.0
        for axis in range(len(axes)):
            total += (points[i, axis] - points[j, axis]) ** 2
        out[pair] = np.sqrt(total)


@kernel
def add_pair_forces(
    axes: tuple[int, ...], points: Array, pairs: Array, slopes: Array, out: Array
) -> None:
    """Adds slope times offset to a pair's first point, and takes it from the second."""
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        for axis in range(len(axes)):
            force = slopes[pair] * (points[i, axis] - points[j, axis])
            out[i, axis] += force
            out[j, axis] -= force
