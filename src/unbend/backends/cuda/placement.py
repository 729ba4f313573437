"""Where a new row belongs on a finished map, given weights on its fitted neighbours."""

from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.placement import _ROUNDS
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, measure
from unbend.core.compiler import formula
from unbend.core.types import Array, Number
from unbend.formulas.forces import ONE, closeness


def densest_point(points: Array, neighbors: Array, weights: Array, a: float, b: float) -> Array:
    """For each row, the spot that is closest to most of its neighbours' weight."""
    require_within(neighbors, len(points))
    placed = cp.empty((len(neighbors), points.shape[1]), np.float32)
    _climber(points.shape[1])(
        len(placed),
        cp.ascontiguousarray(points, np.float32),
        cp.ascontiguousarray(neighbors, np.int32),
        cp.ascontiguousarray(weights, np.float32),
        float(a),
        float(b),
        placed,
    )
    return placed


@cache
def _climber(n_axes: int) -> Kernel:
    @Kernel
    def climb(
        n_rows: int,
        points: Array,
        neighbors: Array,
        weights: Array,
        a: float,
        b: float,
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
                    support += weights[row, other] * _closeness(sq_distance, a, b)
                if support >= best:
                    chosen, best = candidate, support

            fetch(spot, points, neighbors[row, chosen])
            for _ in range(_ROUNDS):
                clear(shift)
                total = ZERO
                for other in range(k):
                    sq_distance = measure(offset, spot, points, neighbors[row, other])
                    pull = weights[row, other] * _closeness(sq_distance, a, b)
                    add_scaled(shift, pull, offset)
                    total += pull
                add_scaled(spot, ONE / total, shift)
            for axis in range(n_axes):
                placed[row, axis] = spot[axis]

    return climb


@formula
def _closeness(sq_distance: Number, a: Number, b: Number) -> Number:
    """The curve takes a logarithm, which zero does not have."""
    return closeness(sq_distance, a, b) if sq_distance > ZERO else ONE
