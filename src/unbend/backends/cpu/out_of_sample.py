"""Out-of-sample embedding by mean shift among a new row's fitted neighbours."""

import math
from functools import cache

import numpy as np

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.simd import SINGLE, WIDTH, depth, sum_depth, zeros
from unbend.backends.cpu.simd_memory import gather, load, scatter
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array
from unbend.formulas.forces import Forces, Parameters, blend, exact_power

_ROUNDS = 12


def mean_shift(points: Array, neighbors: Array, weights: Array, forces: Forces) -> Array:
    """For each row, the mode of its neighbours' weighted kernel density.

    Their mean would fall between groups whenever the neighbours lie in two.
    """
    require_within(neighbors, len(points))
    n_rows = len(neighbors)
    slots = np.arange(-(-n_rows // WIDTH) * WIDTH, dtype=np.int32).reshape(-1, WIDTH)
    in_lanes = [
        table.take(slots, axis=0, mode="clip").transpose(0, 2, 1).copy()
        for table in (neighbors, weights)
    ]
    embedded = np.empty((slots.size, points.shape[1]), np.float32)
    points = np.require(points, np.float32, ["C", "W"])
    axes = depth(points.shape[1])
    _shifter(forces.similarity)(axes, points, *in_lanes, forces.parameters, slots, embedded)
    return embedded[:n_rows]


@cache
def _shifter(similarity: Compiled) -> Compiled:
    @kernel
    def shift_to_mode(
        axes: tuple[int, ...],
        points: Array,
        neighbors: Array,
        weights: Array,
        parameters: Parameters,
        slots: Array,
        embedded: Array,
    ) -> None:
        """Mean shift, from the neighbour of the highest density."""
        k = neighbors.shape[1]
        for rows in range(len(slots)):
            mode, best = zeros(axes), zeros(SINGLE)
            for candidate in range(k):
                own, density = gather(points, neighbors, (rows, candidate), axes), zeros(SINGLE)
                for other in range(k):
                    offset = gather(points, neighbors, (rows, other), axes) - own
                    q = similarity(sum_depth(offset * offset), parameters, exact_power)
                    density += load(weights, (rows, other), SINGLE) * q
                mode = blend(own, mode, 0.5 + math.copysign(0.5, density - best))
                best = max(best, density)

            for _ in range(_ROUNDS):
                shift, total = zeros(axes), zeros(SINGLE)
                for other in range(k):
                    offset = gather(points, neighbors, (rows, other), axes) - mode
                    q = similarity(sum_depth(offset * offset), parameters, exact_power)
                    weight = load(weights, (rows, other), SINGLE) * q
                    shift += weight * offset
                    total += weight
                mode += shift / total
            scatter(embedded, slots, rows, mode)

    return shift_to_mode
