"""Out-of-sample embedding by mean shift among a new row's fitted neighbours."""

from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.out_of_sample import _ROUNDS
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, offset_to, power
from unbend.core.compiler import Compiled
from unbend.core.types import Array
from unbend.formulas.forces import ONE, Forces, Parameters


def mean_shift(points: Array, neighbors: Array, weights: Array, forces: Forces) -> Array:
    require_within(neighbors, len(points))
    embedded = cp.empty((len(neighbors), points.shape[1]), np.float32)
    arrays = map(cp.ascontiguousarray, (points, neighbors, weights), ("f4", "i4", "f4"))
    shift = _shifter(forces.similarity, points.shape[1])
    shift(len(embedded), *arrays, forces.parameters, embedded)
    return embedded


@cache
def _shifter(similarity: Compiled, n_axes: int) -> Kernel:
    @Kernel
    def shift_to_mode(
        n_rows: int,
        points: Array,
        neighbors: Array,
        weights: Array,
        parameters: Parameters,
        embedded: Array,
    ) -> None:
        """Mean shift, from the neighbour of the highest density."""
        mode = cuda.local.array(n_axes, np.float32)
        offset = cuda.local.array(n_axes, np.float32)
        shift = cuda.local.array(n_axes, np.float32)
        k = neighbors.shape[1]
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            chosen, best = 0, ZERO
            for candidate in range(k):
                fetch(mode, points, neighbors[row, candidate])
                density = ZERO
                for other in range(k):
                    sq_distance = offset_to(offset, mode, points, neighbors[row, other])
                    density += weights[row, other] * similarity(sq_distance, parameters, power)
                if density >= best:
                    chosen, best = candidate, density

            fetch(mode, points, neighbors[row, chosen])
            for _ in range(_ROUNDS):
                clear(shift)
                total = ZERO
                for other in range(k):
                    sq_distance = offset_to(offset, mode, points, neighbors[row, other])
                    weight = weights[row, other] * similarity(sq_distance, parameters, power)
                    add_scaled(shift, weight, offset)
                    total += weight
                add_scaled(mode, ONE / total, shift)
            for axis in range(n_axes):
                embedded[row, axis] = mode[axis]

    return shift_to_mode
