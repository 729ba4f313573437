"""A self-organizing map (SOM): best-matching units (BMUs), and updates. NaN is a missing value."""

import math
from functools import cache

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.backends.cpu.simd import N_SUMS, WIDTH, depth, lanes_at_most, sum_depth, zeros
from unbend.backends.cpu.simd_memory import aligned, load, store
from unbend.core.compiler import Compiled, formula, kernel
from unbend.core.threads import for_blocks, for_shares
from unbend.core.types import Array, Number

_ROW_STACK = depth(N_SUMS // 2)
_ROWS = len(_ROW_STACK) * WIDTH
_WORK_PER_BLOCK = 2**26
_UNIT_STACK = depth(4)  # independent sums, to hide the latency of each
_UNITS = len(_UNIT_STACK) * WIDTH
_NEGLIGIBLE = np.float32(1e-8)  # float32 would round it away
_FAR = 1e9


def find_bmus(term: Compiled, codebook: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The BMUs, the second BMUs, and the BMUs' sums of `term`. Ties go to the first unit.

    Rows lie in SIMD lanes, so nothing branches.
    """
    require_same(codebook.shape[1], rows.shape[1])
    found = np.empty((3, len(rows) + _ROWS), np.float32)

    def work(start: int, stop: int) -> None:
        _finder(term)(start, stop, codebook, rows, aligned((rows.shape[1], _ROWS)), found)

    for_blocks(work, len(rows), _ROWS * (1 + _WORK_PER_BLOCK // (_ROWS * codebook.size)))
    bmus, second_bmus, sums = found[:, : len(rows)]
    return bmus.astype(np.int32), second_bmus.astype(np.int32), sums


@cache
def _finder(term: Compiled) -> Compiled:
    @kernel
    def rank_units(
        start: int, stop: int, codebook: Array, rows: Array, tile: Array, found: Array
    ) -> None:
        last = len(codebook) - 1
        for first in range(start, stop, _ROWS):
            for lane in range(_ROWS):
                row = rows[min(first + lane, len(rows) - 1)]
                for feature in range(len(row)):
                    tile[feature, lane] = row[feature]

            none = zeros(_ROW_STACK)
            best = none, none, none + np.inf, none + np.inf
            for a in range(0, len(codebook), 3):  # three units share each load of the rows
                b, c = min(a + 1, last), min(a + 2, last)
                to_a = to_b = to_c = zeros(_ROW_STACK)
                for feature in range(len(tile)):
                    values = load(tile, feature, _ROW_STACK)
                    to_a += term(values - codebook[a, feature])
                    to_b += term(values - codebook[b, feature])
                    to_c += term(values - codebook[c, feature])
                best = _ranked(best, a, to_a)
                best = _ranked(best, b, to_b) if b > a else best
                best = _ranked(best, c, to_c) if c > b else best
            store(found, (0, first), best[0])
            store(found, (1, first), best[1])
            store(found, (2, first), best[2])

    return rank_units


@formula
def _ranked(best: tuple[Number, ...], unit: int, sums: Number) -> tuple[Number, ...]:
    """The two best units and their sums, after one more. A comparison is 1 or 0."""
    bmu, second_bmu, least, next_least = best
    is_first, is_second = sums < least, sums < next_least
    return (
        bmu + is_first * (unit - bmu),
        second_bmu + is_second * (unit - second_bmu) + is_first * (bmu - unit),
        min(least, sums),
        min(next_least, max(least, sums)),
    )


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
            distances = load(reach, (bmu, block * _UNITS), _UNIT_STACK)
            steps = rates[step] * _neighborhood(distances, radii[step], is_hard)
            if lanes_at_most(-sum_depth(steps), -_NEGLIGIBLE):
                for feature in range(len(row)):
                    if not math.isnan(row[feature]):
                        vectors = load(blocks, (block, feature), _UNIT_STACK)
                        store(blocks, (block, feature), vectors + steps * (row[feature] - vectors))


@formula
def _measure(blocks: Array, row: Array, sq_distances: Array) -> None:
    for block in range(len(blocks)):
        sums = zeros(_UNIT_STACK)
        for feature in range(len(row)):
            if not math.isnan(row[feature]):
                differences = load(blocks, (block, feature), _UNIT_STACK) - row[feature]
                sums += differences * differences
        store(sq_distances, block * _UNITS, sums)


@formula
def _neighborhood(distances: Number, radius: float, is_hard: bool) -> Number:
    if is_hard:  # both are whole numbers
        return min(max(radius + 1 - distances, 0), 1)
    return math.exp2(distances * distances * (-0.5 / (math.log(2) * radius * radius)))
