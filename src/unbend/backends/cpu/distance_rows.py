"""Whole rows of a distance matrix: in float32 SIMD lanes, in float64, or by any formula."""

import math
from functools import cache
from typing import Any

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.backends.cpu.simd import N_SUMS, SINGLE, TILE, WIDTH, zeros
from unbend.backends.cpu.simd_memory import aligned, load, repeat_column, store
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array

_CACHED_VECTORS = 2048  # a run of panels stays in cache while every group reads it
_GROUP = 8  # queries that read a feature while it is in cache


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


def double_rows(term: Compiled, columns: Array, queries: Array, width: int | None = None) -> Array:
    """Sums of `term` to the first `width` rows of a table, whose transpose is `columns`.

    They are in float64, for tables so small that every rank counts.
    """
    result = np.zeros((len(queries), columns[:, :width].shape[1]))
    _adder(term)(*(np.require(part, np.float64, ["C", "W"]) for part in (columns, queries)), result)
    return result


@cache
def _adder(term: Compiled) -> Compiled:
    @kernel
    def add_terms(columns: Array, queries: Array, result: Array) -> None:
        n_in_fours = len(columns) // 4 * 4  # four features share each load and store of the sums
        for first in range(0, len(queries), _GROUP):
            group = range(first, min(first + _GROUP, len(queries)))
            for f in range(0, n_in_fours, 4):
                a, b, c, d = columns[f], columns[f + 1], columns[f + 2], columns[f + 3]
                for query in group:
                    x, sums = queries[query], result[query]
                    p, q, r, s = x[f], x[f + 1], x[f + 2], x[f + 3]
                    for i in range(len(sums)):
                        sums[i] += term(a[i] - p) + term(b[i] - q) + term(c[i] - r) + term(d[i] - s)
            for f in range(n_in_fours, len(columns)):
                for query in group:
                    a, p, sums = columns[f], queries[query, f], result[query]
                    for i in range(len(sums)):
                        sums[i] += term(a[i] - p)

    return add_terms


def row_pairs(metric: Compiled, a: Array, b: Array, setting: Any = None) -> Array:
    """`metric(a[i], b[j], setting)` for each i and j, on the calling thread."""
    require_same(a.shape[1], b.shape[1], *np.shape(setting))
    result = np.empty((len(a), len(b)))
    a, b = (np.require(rows, np.float64, ["C", "W"]) for rows in (a, b))
    _pair_loop(metric)(a, b, setting, result)
    return result


@cache
def _pair_loop(metric: Compiled) -> Compiled:
    @kernel
    def fill_pairs(a: Array, b: Array, setting: Any, result: Array) -> None:
        for i in range(len(a)):
            for j in range(len(b)):
                result[i, j] = metric(a[i], b[j], setting)

    return fill_pairs
