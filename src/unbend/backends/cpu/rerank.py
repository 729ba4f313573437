"""Exact distances to a few candidates a query."""

import numpy as np

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.candidates import CandidateBuffers, best_keys, empty_buffers, offer, unpack
from unbend.core.compiler import kernel
from unbend.core.types import Array
from unbend.formulas.metrics import squared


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
