"""Where a new row belongs on a finished map, given weights on its fitted neighbours."""

import math
from functools import cache

import numpy as np

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.lane_memory import gather, load, scatter
from unbend.backends.cpu.lanes import SINGLE, WIDTH, depth, sum_depth, zeros
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array
from unbend.formulas.forces import Forces, Parameters, blend, exact_power

_ROUNDS = 12


def densest_point(points: Array, neighbors: Array, weights: Array, forces: Forces) -> Array:
    """For each row, the spot that is closest to most of its neighbours' weight.

    Their mean would fall between groups whenever the neighbours lie in two.
    """
    require_within(neighbors, len(points))
    n_rows = len(neighbors)
    slots = np.arange(-(-n_rows // WIDTH) * WIDTH, dtype=np.int32).reshape(-1, WIDTH)
    in_lanes = [
        table.take(slots, axis=0, mode="clip").transpose(0, 2, 1).copy()
        for table in (neighbors, weights)
    ]
    placed = np.empty((slots.size, points.shape[1]), np.float32)
    points = np.require(points, np.float32, ["C", "W"])
    axes = depth(points.shape[1])
    _climber(forces.similarity)(axes, points, *in_lanes, forces.parameters, slots, placed)
    return placed[:n_rows]


@cache
def _climber(similarity: Compiled) -> Compiled:
    @kernel
    def climb(
        axes: tuple[int, ...],
        points: Array,
        neighbors: Array,
        weights: Array,
        parameters: Parameters,
        slots: Array,
        placed: Array,
    ) -> None:
        """Mean shift, from the neighbour of the highest density."""
        k = neighbors.shape[1]
        for rows in range(len(slots)):
            spot, best = zeros(axes), zeros(SINGLE)
            for candidate in range(k):
                own, support = gather(points, neighbors, (rows, candidate), axes), zeros(SINGLE)
                for other in range(k):
                    offset = gather(points, neighbors, (rows, other), axes) - own
                    q = similarity(sum_depth(offset * offset), parameters, exact_power)
                    support += load(weights, (rows, other), SINGLE) * q
                spot = blend(own, spot, 0.5 + math.copysign(0.5, support - best))
                best = max(best, support)

            for _ in range(_ROUNDS):
                shift, total = zeros(axes), zeros(SINGLE)
                for other in range(k):
                    offset = gather(points, neighbors, (rows, other), axes) - spot
                    q = similarity(sum_depth(offset * offset), parameters, exact_power)
                    pull = load(weights, (rows, other), SINGLE) * q
                    shift += pull * offset
                    total += pull
                spot += shift / total
            scatter(placed, slots, rows, spot)

    return climb
