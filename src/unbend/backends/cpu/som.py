"""Batch and online updates of a self-organizing map (SOM). NaN is a missing value."""

import math

import numpy as np

from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.simd import WIDTH, depth, lanes_at_most, sum_depth, zeros
from unbend.backends.cpu.simd_memory import load, store
from unbend.core.compiler import formula, kernel
from unbend.core.threads import for_shares
from unbend.core.types import Array, Number

_STACK = depth(4)  # independent sums, to hide the latency of each
_UNITS = len(_STACK) * WIDTH
_NEGLIGIBLE = np.float32(1e-8)  # float32 would round it away
_FAR = 1e9


def add_to_units(rows: Array, bmus: Array, sums: Array, counts: Array) -> None:
    """Add each row's values, and ones for them, to its unit. Each unit's go in the rows' order."""
    least = len(sums) if rows.size < 2**16 else 1
    for_shares(_add_to_units, len(sums), least, rows, bmus.astype(np.int32), sums, counts)


@kernel
def _add_to_units(
    start: int, stop: int, rows: Array, bmus: Array, sums: Array, counts: Array
) -> None:
    for row in range(len(rows)):
        unit = bmus[row]
        if start <= unit < stop:
            for feature in range(rows.shape[1]):
                is_missing = math.isnan(rows[row, feature])
                sums[unit, feature] += 0.0 if is_missing else rows[row, feature]
                counts[unit, feature] += 0.0 if is_missing else 1.0


def online_steps(
    codebook: Array,
    rows: Array,
    picks: Array,
    grid_distances: Array,
    is_hard: bool,
    radii: Array,
    rates: Array,
) -> Array:
    """Move the codebook toward each picked row in turn. Gives squared distances to the BMUs."""
    n_units, n_features = codebook.shape
    n_blocks = -(-n_units // _UNITS)
    spare = n_blocks * _UNITS - n_units
    blocks = aligned((n_blocks, n_features, _UNITS))
    blocks[:] = np.pad(codebook, [(0, spare), (0, 0)]).reshape(n_blocks, _UNITS, -1).swapaxes(1, 2)
    reach = np.pad(grid_distances, [(0, 0), (0, spare)], constant_values=_FAR)
    radii = np.floor(radii) if is_hard else np.maximum(radii, 1e-3)
    scratch, least = aligned((n_blocks * _UNITS,)), np.empty(len(picks), np.float32)
    _train(blocks, rows, picks, reach, is_hard, radii, rates, scratch, least)
    codebook[:] = blocks.swapaxes(1, 2).reshape(-1, n_features)[:n_units]
    return least


@kernel
def _train(
    blocks: Array,
    rows: Array,
    picks: Array,
    reach: Array,
    is_hard: bool,
    radii: Array,
    rates: Array,
    sq_distances: Array,
    least: Array,
) -> None:
    for step in range(len(picks)):
        row = rows[picks[step]]
        _measure(blocks, row, sq_distances)
        bmu, best = 0, sq_distances[0]
        for unit in range(1, len(reach)):
            if sq_distances[unit] < best:
                bmu, best = unit, sq_distances[unit]
        least[step] = best

        for block in range(len(blocks)):
            distances = load(reach, (bmu, block * _UNITS), _STACK)
            steps = rates[step] * _neighborhood(distances, radii[step], is_hard)
            if lanes_at_most(-sum_depth(steps), -_NEGLIGIBLE):
                for feature in range(len(row)):
                    if not math.isnan(row[feature]):
                        vectors = load(blocks, (block, feature), _STACK)
                        store(blocks, (block, feature), vectors + steps * (row[feature] - vectors))


@formula
def _measure(blocks: Array, row: Array, sq_distances: Array) -> None:
    for block in range(len(blocks)):
        sums = zeros(_STACK)
        for feature in range(len(row)):
            if not math.isnan(row[feature]):
                differences = load(blocks, (block, feature), _STACK) - row[feature]
                sums += differences * differences
        store(sq_distances, block * _UNITS, sums)


@formula
def _neighborhood(distances: Number, radius: float, is_hard: bool) -> Number:
    if is_hard:  # both are whole numbers
        return min(max(radius + 1 - distances, 0), 1)
    return math.exp2(distances * distances * (-0.5 / (math.log(2) * radius * radius)))
