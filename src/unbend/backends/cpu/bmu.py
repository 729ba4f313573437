"""Each row's two best-matching units (BMUs). Rows lie in SIMD lanes, so nothing branches."""

from functools import cache

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.simd import N_SUMS, WIDTH, depth, zeros
from unbend.backends.cpu.simd_memory import load, store
from unbend.core.compiler import Compiled, formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Number

_STACK = depth(N_SUMS // 2)
_ROWS = len(_STACK) * WIDTH
_WORK_PER_BLOCK = 2**26


def find_bmus(term: Compiled, codebook: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The BMUs, the second BMUs, and the BMUs' sums of `term`. Ties go to the first unit."""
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

            none = zeros(_STACK)
            best = none, none, none + np.inf, none + np.inf
            for a in range(0, len(codebook), 3):  # three units share each load of the rows
                b, c = min(a + 1, last), min(a + 2, last)
                to_a = to_b = to_c = zeros(_STACK)
                for feature in range(len(tile)):
                    values = load(tile, feature, _STACK)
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
