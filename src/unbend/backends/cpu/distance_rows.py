"""Whole rows of a distance matrix, for work that reads every pair once and keeps none."""

import math
from functools import cache

import numpy as np

from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.simd import N_SUMS, SINGLE, TILE, WIDTH, zeros
from unbend.backends.cpu.simd_memory import load, repeat_column, store
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array

_CACHED_VECTORS = 2048  # a run of panels stays in cache while every group reads it


def distance_rows(term: Compiled, panels: Array, queries: Array, width: int, root: bool) -> Array:
    """Sums of `term`, or their roots, to the first `width` rows of `panels`, which has 16 each.

    So that no store runs past the end of a row, the last panel must hold the last sixteen rows.
    """
    result = np.empty((len(queries), width), np.float32)
    scratch = np.empty(N_SUMS, np.int32), aligned((N_SUMS, WIDTH))
    _filler(term)(panels, queries, root, result, *scratch)
    return result


@cache
def _filler(term: Compiled) -> Compiled:
    @kernel
    def fill_rows(
        panels: Array, queries: Array, root: bool, result: Array, group: Array, tile: Array
    ) -> None:
        width, run = result.shape[1], 1 + _CACHED_VECTORS // queries.shape[1]
        n_panels, n_groups = -(-width // WIDTH), -(-len(queries) // N_SUMS)
        for step in range(-(-n_panels // run) * n_groups):
            start, first = step // n_groups * run, step % n_groups * N_SUMS
            size = min(N_SUMS, len(queries) - first)
            for member in range(N_SUMS):
                group[member] = first + min(member, size - 1)

            for panel in range(start, min(start + run, n_panels)):
                sums = zeros(TILE)
                for feature in range(queries.shape[1]):
                    others = load(panels, (panel, feature), SINGLE)
                    sums += term(others - repeat_column(queries, group, feature, TILE))
                store(tile, 0, math.sqrt(sums) if root else sums)
                column = min(panel * WIDTH, width - WIDTH)
                for member in range(size):
                    store(result, (first + member, column), load(tile, member, SINGLE))

    return fill_rows
