"""Where a new row belongs on a finished map, given weights on its fitted neighbours."""

import math

import numpy as np

from unbend.backends.cpu.bounds import require_within
from unbend.backends.cpu.lane_memory import gather, load, scatter
from unbend.backends.cpu.lanes import SINGLE, WIDTH, depth, sum_depth, zeros
from unbend.core.compiler import kernel
from unbend.core.types import Array
from unbend.formulas.forces import blend, closeness

_ROUNDS = 12


def densest_point(points: Array, neighbors: Array, weights: Array, a: float, b: float) -> Array:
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
    _climb(depth(points.shape[1]), points, *in_lanes, a, b, slots, placed)
    return placed[:n_rows]


@kernel
def _climb(
    axes: tuple[int, ...],
    points: Array,
    neighbors: Array,
    weights: Array,
    a: float,
    b: float,
    slots: Array,
    placed: Array,
) -> None:
    """Start at the best-supported neighbour, and move to the mean of those nearby, repeatedly."""
    k = neighbors.shape[1]
    for rows in range(len(slots)):
        spot, best = zeros(axes), zeros(SINGLE)
        for candidate in range(k):
            own, support = gather(points, neighbors, (rows, candidate), axes), zeros(SINGLE)
            for other in range(k):
                offset = gather(points, neighbors, (rows, other), axes) - own
                weight = load(weights, (rows, other), SINGLE)
                support += weight * closeness(sum_depth(offset * offset), a, b)
            spot = blend(own, spot, 0.5 + math.copysign(0.5, support - best))
            best = max(best, support)

        for _ in range(_ROUNDS):
            shift, total = zeros(axes), zeros(SINGLE)
            for other in range(k):
                offset = gather(points, neighbors, (rows, other), axes) - spot
                weight = load(weights, (rows, other), SINGLE)
                pull = weight * closeness(sum_depth(offset * offset), a, b)
                shift += pull * offset
                total += pull
            spot += shift / total
        scatter(placed, slots, rows, spot)
