"""The loss that classical scaling minimises."""

import numpy as np
from scipy.spatial.distance import cdist

from unbend.core.threads import for_blocks
from unbend.core.types import Array


def strain(distances: Array, points: Array) -> float:
    """The root mean square of -J (D^2 - E^2) J / 2, where J centres and E is measured on `points`.

    `distances` lead from every row to some of the rows, which their zeros identify.
    """
    landmarks = points[distances.argmin(axis=0)]
    unit = float(distances.max())  # fourth powers would overflow

    def misfits(rows: slice) -> Array:
        given = np.divide(distances[rows], unit, dtype=np.float64)
        errors = (given**2 - (cdist(points[rows], landmarks) / unit) ** 2) / 2
        return errors - errors.mean(axis=1, keepdims=True)

    block_size = 1 + 2**18 // len(landmarks)
    n_blocks = -(-len(points) // block_size)
    squares, column_sums = np.empty(n_blocks), np.empty((n_blocks, len(landmarks)))

    def work(start: int, stop: int) -> None:
        errors, block = misfits(slice(start, stop)), start // block_size
        squares[block], column_sums[block] = (errors**2).sum(), errors.sum(axis=0)

    for_blocks(work, len(points), block_size)
    column_means = column_sums.sum(axis=0) / len(points)
    return unit**2 * float(max(squares.sum() / distances.size - (column_means**2).mean(), 0)) ** 0.5
