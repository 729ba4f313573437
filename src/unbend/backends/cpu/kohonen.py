"""The two updates of a Kohonen map. NaN in a row is a gap, which neither counts nor pulls."""

import math

import numpy as np

from unbend.backends.cpu.lane_memory import load, store
from unbend.backends.cpu.lanes import WIDTH, depth, lanes_at_most, sum_depth, zeros
from unbend.backends.cpu.memory import aligned
from unbend.core.compiler import formula, kernel
from unbend.core.threads import for_shares
from unbend.core.types import Array, Number

_STACK = depth(4)  # independent sums, to hide the latency of each
_CELLS = len(_STACK) * WIDTH
_NO_PULL = np.float32(1e-8)  # float32 would round it away
_FAR = 1e9


def add_to_cells(rows: Array, winners: Array, sums: Array, counts: Array) -> None:
    """Add each row's values, and ones for them, to its cell. Each cell's go in the rows' order."""
    least = len(sums) if rows.size < 2**16 else 1
    for_shares(_add_to_cells, len(sums), least, rows, winners.astype(np.int32), sums, counts)


@kernel
def _add_to_cells(
    start: int, stop: int, rows: Array, winners: Array, sums: Array, counts: Array
) -> None:
    for row in range(len(rows)):
        cell = winners[row]
        if start <= cell < stop:
            for feature in range(rows.shape[1]):
                is_gap = math.isnan(rows[row, feature])
                sums[cell, feature] += 0.0 if is_gap else rows[row, feature]
                counts[cell, feature] += 0.0 if is_gap else 1.0


def follow_rows(
    codes: Array,
    rows: Array,
    picks: Array,
    grid_distances: Array,
    is_hard: bool,
    radii: Array,
    rates: Array,
) -> Array:
    """Move `codes` toward each picked row in turn. Gives the squared distances to the winners."""
    n_cells, n_features = codes.shape
    n_blocks = -(-n_cells // _CELLS)
    spare = n_blocks * _CELLS - n_cells
    blocks = aligned((n_blocks, n_features, _CELLS))
    blocks[:] = np.pad(codes, [(0, spare), (0, 0)]).reshape(n_blocks, _CELLS, -1).swapaxes(1, 2)
    reach = np.pad(grid_distances, [(0, 0), (0, spare)], constant_values=_FAR)
    radii = np.floor(radii) if is_hard else np.maximum(radii, 1e-3)
    scratch, least = aligned((n_blocks * _CELLS,)), np.empty(len(picks), np.float32)
    _follow(blocks, rows, picks, reach, is_hard, radii, rates, scratch, least)
    codes[:] = blocks.swapaxes(1, 2).reshape(-1, n_features)[:n_cells]
    return least


@kernel
def _follow(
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
        winner, best = 0, sq_distances[0]
        for cell in range(1, len(reach)):
            if sq_distances[cell] < best:
                winner, best = cell, sq_distances[cell]
        least[step] = best

        for block in range(len(blocks)):
            distances = load(reach, (winner, block * _CELLS), _STACK)
            pulls = rates[step] * _weights(distances, radii[step], is_hard)
            if lanes_at_most(-sum_depth(pulls), -_NO_PULL):
                for feature in range(len(row)):
                    if not math.isnan(row[feature]):
                        codes = load(blocks, (block, feature), _STACK)
                        store(blocks, (block, feature), codes + pulls * (row[feature] - codes))


@formula
def _measure(blocks: Array, row: Array, sq_distances: Array) -> None:
    for block in range(len(blocks)):
        sums = zeros(_STACK)
        for feature in range(len(row)):
            if not math.isnan(row[feature]):
                differences = load(blocks, (block, feature), _STACK) - row[feature]
                sums += differences * differences
        store(sq_distances, block * _CELLS, sums)


@formula
def _weights(distances: Number, radius: float, is_hard: bool) -> Number:
    if is_hard:  # both are whole numbers
        return min(max(radius + 1 - distances, 0), 1)
    return math.exp2(distances * distances * (-0.5 / (math.log(2) * radius * radius)))
