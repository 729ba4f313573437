"""Sums over all pairs, for MDS stress and exact SNE: one point against sixteen at a time."""

import math
from functools import cache

import numpy as np

from unbend.backends.cpu.simd import SINGLE, WIDTH, depth, sum_depth, zeros
from unbend.backends.cpu.simd_memory import aligned, load, repeat_point, store
from unbend.core.compiler import Compiled, formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Number

_PAIRS_PER_BLOCK = 2**20
_LOG2_E = math.log2(math.e)
_Pairs = tuple[tuple[int, ...], Array, Array, Array]  # axes, points, panels, others


def in_lanes(table: Array, fill: float) -> Array:
    """Each row cut into vectors: shape (n_rows, n_vectors, WIDTH), filled out with `fill`."""
    n_rows, n_columns = table.shape
    padded = aligned((n_rows, -(-n_columns // WIDTH) * WIDTH))
    padded[:, :n_columns], padded[:, n_columns:] = table, fill
    return padded.reshape(n_rows, -1, WIDTH)


def as_panels(points: Array, fill: float = 0) -> Array:
    return in_lanes(points.T, fill).transpose(1, 0, 2).copy()


def stress_sums(
    misfit: Compiled, points: Array, panels: Array, targets: Array, weights: Array | None
) -> tuple[Array, Array, Array]:
    """For each point, against all in `panels`: its loss, half the gradient, and its stiffness.

    `targets` and `weights` are `in_lanes`, and a negative target is unknown.
    """
    n_rows, n_axes = points.shape
    sums = aligned((n_rows, 2 + n_axes, WIDTH))
    weights = np.empty((0, 0, WIDTH), np.float32) if weights is None else weights
    arrays = (np.array(points, np.float32, order="C"), panels, targets, weights, sums)
    for_blocks(_stress_kernel(misfit), n_rows, _block_size(panels), depth(n_axes), *arrays)
    totals = (sums[..., : WIDTH // 2] + sums[..., WIDTH // 2 :]).sum(axis=2, dtype=np.float64)
    return totals[:, 0], totals[:, 2:], totals[:, 1]


def _block_size(panels: Array) -> int:
    return 1 + _PAIRS_PER_BLOCK // (len(panels) * WIDTH)


@cache
def _stress_kernel(misfit: Compiled) -> Compiled:
    @kernel
    def sum_stress(
        start: int,
        stop: int,
        axes: tuple[int, ...],
        points: Array,
        panels: Array,
        targets: Array,
        weights: Array,
        sums: Array,
    ) -> None:
        for row in range(start, stop):
            own, gradient = repeat_point(points, row, axes), zeros(axes)
            loss = stiffness = zeros(SINGLE)
            for panel in range(len(panels)):
                offset = own - load(panels, panel, axes)
                target = load(targets, (row, panel), SINGLE)
                weight = 0.5 + math.copysign(0.5, target)
                if len(weights):
                    weight = weight * load(weights, (row, panel), SINGLE)
                residual, slope, bend = misfit(sum_depth(offset * offset), target)
                loss += weight * residual * residual
                gradient += weight * slope * offset
                stiffness += weight * bend
            store(sums, (row, 0), loss)
            store(sums, (row, 1), stiffness)
            store(sums, (row, 2), gradient)

    return sum_stress


def gaussian_sums(points: Array, symmetric: bool) -> tuple[Array, Array]:
    """The logarithm of each row's normaliser, and the sum of (q_ij + q_ji)(y_i - y_j).

    Here q_ij is exp(-|y_i - y_j|^2) over the normaliser: row i's sum or, if `symmetric`, the mean
    of all rows' sums.
    """
    n_rows, n_axes = points.shape
    points = np.array(points, np.float32, order="C")
    panels = as_panels(points, fill=1e6)
    others = np.where(np.eye(WIDTH), np.float32(1e12), np.float32(0))  # puts a row far from itself
    shared = n_rows, _block_size(panels), (depth(n_axes), points, panels, others)

    nearest, totals = aligned((n_rows, WIDTH)), aligned((n_rows, WIDTH))
    for_blocks(_sum_gaussians, *shared, nearest, totals)
    logs = np.log(totals.sum(axis=1, dtype=np.float64)) - nearest[:, 0]
    if symmetric:
        logs[:] = np.logaddexp.reduce(logs) - math.log(n_rows)
    repulsive = aligned((n_rows, n_axes, WIDTH))
    for_blocks(_sum_repulsion, *shared, in_lanes(logs[None], 0)[0], repulsive)
    return logs, repulsive.sum(axis=2, dtype=np.float64)


@formula
def _sq_distances(offset: Number, row: int, panel: int, others: Array) -> Number:
    squares = sum_depth(offset * offset)
    return squares + load(others, row % WIDTH, SINGLE) if panel == row // WIDTH else squares


@kernel
def _sum_gaussians(start: int, stop: int, pairs: _Pairs, nearest: Array, totals: Array) -> None:
    """Relative to the nearest point, so that an outlier's sum cannot underflow."""
    axes, points, panels, others = pairs
    for row in range(start, stop):
        own, least = repeat_point(points, row, axes), zeros(SINGLE) + np.inf
        for panel in range(len(panels)):
            least = min(least, _sq_distances(own - load(panels, panel, axes), row, panel, others))
        store(nearest, row, least)
        for lane in range(WIDTH):
            nearest[row, 0] = min(nearest[row, 0], nearest[row, lane])

        total = zeros(SINGLE)
        for panel in range(len(panels)):
            sq_distances = _sq_distances(own - load(panels, panel, axes), row, panel, others)
            total += math.exp2(_LOG2_E * (nearest[row, 0] - sq_distances))
        store(totals, row, total)


@kernel
def _sum_repulsion(start: int, stop: int, pairs: _Pairs, logs: Array, repulsive: Array) -> None:
    axes, points, panels, others = pairs
    for row in range(start, stop):
        own, force = repeat_point(points, row, axes), zeros(axes)
        for panel in range(len(panels)):
            offset = own - load(panels, panel, axes)
            sq_distances = _sq_distances(offset, row, panel, others)
            outgoing = math.exp2(-_LOG2_E * (sq_distances + logs[row // WIDTH, row % WIDTH]))
            incoming = math.exp2(-_LOG2_E * (sq_distances + load(logs, panel, SINGLE)))
            force += (outgoing + incoming) * offset
        store(repulsive, row, force)
