"""Where a new row belongs on a finished map, given weights on its fitted neighbours."""

from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.placement import _ROUNDS
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, measure, power
from unbend.core.compiler import Compiled
from unbend.core.types import Array
from unbend.formulas.forces import ONE, Forces, Parameters


def densest_point(points: Array, neighbors: Array, weights: Array, forces: Forces) -> Array:
    """For each row, the spot that is closest to most of its neighbours' weight."""
    require_within(neighbors, len(points))
    placed = cp.empty((len(neighbors), points.shape[1]), np.float32)
    arrays = map(cp.ascontiguousarray, (points, neighbors, weights), ("f4", "i4", "f4"))
    _climber(forces.similarity, points.shape[1])(len(placed), *arrays, forces.parameters, placed)
    return placed


@cache
def _climber(similarity: Compiled, n_axes: int) -> Kernel:
    @Kernel
    def climb(
        n_rows: int,
        points: Array,
        neighbors: Array,
        weights: Array,
        parameters: Parameters,
        placed: Array,
    ) -> None:
        """Start at the best-supported neighbour, then keep moving to the mean of those nearby."""
        spot = cuda.local.array(n_axes, np.float32)
        offset = cuda.local.array(n_axes, np.float32)
        shift = cuda.local.array(n_axes, np.float32)
        k = neighbors.shape[1]
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            chosen, best = 0, ZERO
            for candidate in range(k):
                fetch(spot, points, neighbors[row, candidate])
                support = ZERO
                for other in range(k):
                    sq_distance = measure(offset, spot, points, neighbors[row, other])
                    support += weights[row, other] * similarity(sq_distance, parameters, power)
                if support >= best:
                    chosen, best = candidate, support

            fetch(spot, points, neighbors[row, chosen])
            for _ in range(_ROUNDS):
                clear(shift)
                total = ZERO
                for other in range(k):
                    sq_distance = measure(offset, spot, points, neighbors[row, other])
                    pull = weights[row, other] * similarity(sq_distance, parameters, power)
                    add_scaled(shift, pull, offset)
                    total += pull
                add_scaled(spot, ONE / total, shift)
            for axis in range(n_axes):
                placed[row, axis] = spot[axis]

    return climb
