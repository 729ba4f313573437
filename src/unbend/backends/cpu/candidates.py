"""Each query's nearest rows so far, in a candidate buffer of 64-bit keys, pruned when full.

A key is a float32 distance above a row number. Distances are never negative, so keys sort by
distance and then by row, and the outcome does not depend on the order of the offers.
"""

from typing import Any, NamedTuple

import numpy as np

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.core.compiler import formula, kernel
from unbend.core.types import Array
from unbend.formulas.metrics import squared

NO_ROW = 2**31 - 1
_FARTHEST = np.finfo(np.float32).max
_EMPTY = int(_FARTHEST.view(np.int32)) << 32 | NO_ROW


class CandidateBuffers(NamedTuple):
    keys: Array  # (n_queries, room), in no order
    as_integers: Array  # two views of them, in which a row number comes before its distance
    as_floats: Array
    counts: Array
    limits: Array  # no row beyond this distance is worth offering
    k: int


def empty_buffers(n_queries: int, k: int) -> CandidateBuffers:
    keys = np.empty((n_queries, 2 * k + 8), np.int64)
    keys[:, :k] = _EMPTY
    counts, limits = np.zeros(n_queries, np.int64), np.full(n_queries, _FARTHEST)
    views = keys.view(np.int32), keys.view(np.float32)
    return CandidateBuffers(keys, *views, counts, limits, int(k))


def refill(buffers: CandidateBuffers, keys: Array) -> None:
    """Start from what `best_keys` gave."""
    buffers.keys[:, : buffers.k] = keys
    buffers.counts[:] = buffers.k
    buffers.limits[:] = unpack(keys, buffers.k)[1][:, -1]


def best_keys(buffers: CandidateBuffers) -> Array:
    """The `k` least of each query, in order."""
    _prune_all(buffers)
    return np.sort(buffers.keys[:, : buffers.k], axis=1)


def unpack(keys: Array, k: int) -> tuple[Array, Array]:
    """Views of the row numbers and the distances. An unfilled place holds `NO_ROW`."""
    return keys.view(np.int32)[:, : 2 * k : 2], keys.view(np.float32)[:, 1 : 2 * k : 2]


@formula
def offer(buffers: CandidateBuffers, query: int, distance: float, row: int) -> None:
    """Pruning now and then is several times faster than keeping a long list sorted."""
    count = buffers.counts[query]
    buffers.as_integers[query, np.uint64(2 * count)] = row
    buffers.as_floats[query, np.uint64(2 * count + 1)] = distance
    buffers.counts[query] = count + 1
    if count + 1 == buffers.keys.shape[1]:
        _select(buffers.keys[query], count + 1, buffers.k - 1)
        buffers.counts[query] = buffers.k
        buffers.limits[query] = buffers.as_floats[query, 2 * buffers.k - 1]


@kernel
def _prune_all(buffers: CandidateBuffers) -> None:
    for query in range(len(buffers.keys)):
        if buffers.counts[query] > buffers.k:
            _select(buffers.keys[query], buffers.counts[query], buffers.k - 1)


@formula
def _select(keys: Array, high: int, cut: int) -> None:
    """Quickselect among `keys[:high]`, which are distinct. Lomuto's pass has no branch to miss."""
    low = 0
    while high - low > 1:
        middle, last = (low + high) // 2, high - 1
        a, b, c = keys[low], keys[middle], keys[last]
        pivot = max(min(a, b), min(max(a, b), c))
        keys[low if pivot == a else middle if pivot == b else last] = c
        edge = np.uint64(low)
        for place in range(np.uint64(low), np.uint64(last)):
            key = keys[place]
            keys[place], keys[edge] = keys[edge], key
            edge += np.uint64(key < pivot)
        keys[last], keys[edge] = keys[edge], pivot
        split: Any = np.int64(edge)
        low, high = split + 1 if split <= cut else low, split if split >= cut else high


def nearest_candidates(
    points: Array, queries: Array, candidates: Array, k: int
) -> tuple[Array, Array]:
    """The `k` nearest of each query's candidates, with their squared distances."""
    require_same(points.shape[1], queries.shape[1])
    require_within(candidates, len(points))
    buffers = empty_buffers(len(queries), k)
    points = np.require(points, requirements=["C", "W"])
    _rerank(points, queries, np.ascontiguousarray(candidates, np.int32), buffers)
    return unpack(best_keys(buffers), k)


@kernel
def _rerank(points: Array, queries: Array, candidates: Array, buffers: CandidateBuffers) -> None:
    for query in range(len(queries)):
        for place in range(candidates.shape[1]):
            row, total = candidates[query, place], np.float32(0)
            for feature in range(points.shape[1]):
                total += squared(queries[query, feature] - points[row, feature])
            offer(buffers, query, total, row)
