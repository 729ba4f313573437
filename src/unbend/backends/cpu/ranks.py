"""Ranks within rows of distances. They are counted, which vectorises, and never sorted."""

import numpy as np

from unbend.core.compiler import formula, kernel
from unbend.core.types import Array

_CHUNK = 64  # values that one vectorised test can rule out


def nearest_in_rows(distances: Array, own: Array, k: int) -> Array:
    """The columns of each row's `k` least values, less its `own`. Ties go by column."""
    # Deal each row into buckets. With k + 1 minima at or below a bound, nothing above it counts.
    minima = np.full((len(distances), 256 * (1 + k // 64)), np.inf, distances.dtype)
    _bucket_minima(distances, minima)
    bounds = np.nextafter(np.partition(minima, k)[:, k], np.inf)
    columns = np.zeros((len(distances), k), np.intp)
    _nearest_in_rows(distances, own, bounds, columns, np.empty(k, distances.dtype))
    return columns


@kernel
def _bucket_minima(distances: Array, minima: Array) -> None:
    for query in range(len(distances)):
        lows = minima[query]
        for start in range(0, distances.shape[1], len(lows)):
            dealt = distances[query, start : start + len(lows)]
            for bucket in range(len(dealt)):
                lows[bucket] = min(lows[bucket], dealt[bucket])


@kernel
def _nearest_in_rows(
    distances: Array, own: Array, bounds: Array, columns: Array, least: Array
) -> None:
    for query in range(len(distances)):
        row, found = distances[query], columns[query]
        for place in range(len(least)):
            least[place], found[place] = bounds[query], -1
        for start in range(0, len(row), _CHUNK):
            chunk = row[start : start + _CHUNK]
            if _count_below(chunk, least[-1], or_equal=False):
                for offset in range(len(chunk)):
                    if chunk[offset] < least[-1] and start + offset != own[query]:
                        _insert(least, found, chunk[offset], start + offset)


@formula
def _insert(values: Array, columns: Array, value: float, column: int) -> None:
    place = len(values) - 1
    while place and values[place - 1] > value:
        values[place], columns[place] = values[place - 1], columns[place - 1]
        place -= 1
    values[place], columns[place] = value, column


def excess_ranks(distances: Array, own: Array, columns: Array, reach: Array) -> Array:
    """How far beyond k each of a row's k `columns` ranks in it; 0 for those within its `reach`."""
    excess = np.zeros(columns.shape, np.intp)
    _excess_ranks(distances, own, columns, reach.astype(np.float64), excess)
    return excess


@kernel
def _excess_ranks(
    distances: Array, own: Array, columns: Array, reach: Array, excess: Array
) -> None:
    for query in range(len(distances)):
        row = distances[query]
        for place in range(columns.shape[1]):
            column = columns[query, place]
            if row[column] > reach[query]:
                before = _count_below(row[:column], row[column], or_equal=True)
                after = _count_below(row[column:], row[column], or_equal=False)
                itself = row[own[query]] < row[column]
                excess[query, place] = before + after - itself + 1 - columns.shape[1]


def mid_ranks(values: Array) -> Array:
    """Twice each value's rank in its row, less one. Equal values share theirs."""
    ranks = np.zeros(values.shape, np.int32)
    _mid_ranks(np.ascontiguousarray(values), ranks)
    return ranks


@kernel
def _mid_ranks(values: Array, ranks: Array) -> None:
    for query in range(len(values)):
        row, found = values[query], ranks[query]
        for other in row:
            for i in range(len(row)):
                found[i] += np.int32(other < row[i]) + np.int32(other <= row[i])


@formula
def _count_below(values: Array, limit: float, or_equal: bool) -> int:
    count = np.int32(0)
    for i in range(len(values)):
        count = np.int32(count + (values[i] <= limit if or_equal else values[i] < limit))
    return int(count)


def row_products(a: Array, b: Array) -> Array:
    """Each row's sums of a a, a b and b b, in float64."""
    sums = np.empty((len(a), 3))
    _row_products(a, b, sums)
    return sums


@kernel
def _row_products(a: Array, b: Array, sums: Array) -> None:
    for query in range(len(a)):
        aa = ab = bb = 0.0
        for i in range(a.shape[1]):
            x, y = np.float64(a[query, i]), np.float64(b[query, i])
            aa, ab, bb = aa + x * x, ab + x * y, bb + y * y
        sums[query, 0], sums[query, 1], sums[query, 2] = aa, ab, bb
