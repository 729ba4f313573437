"""Breadth-first search from 64 sets of rows at once, one bit each."""

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bfs import _ALL, N_SEARCHES
from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.core.types import Array


def count_hops(graph: Graph, sources: Array) -> Array:
    n_rows = graph.shape[0]
    first = np.zeros(n_rows, np.int64)
    np.bitwise_or.at(first, sources, 1 << np.arange(N_SEARCHES, dtype=np.int64))
    seen, following = cp.asarray(first), cp.empty(n_rows, np.int64)
    hops = cp.zeros((n_rows, N_SEARCHES), np.float32)
    for level in range(1, n_rows):
        _spread(n_rows, graph.indptr, graph.indices, seen, float(level), following, hops)
        if (following == seen).all():
            break
        seen, following = following, seen
    return hops


@Kernel
def _spread(
    n_rows: int,
    indptr: Array,
    indices: Array,
    seen: Array,
    level: float,
    following: Array,
    hops: Array,
) -> None:
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        bits = seen[row]
        if bits != _ALL:
            for edge in range(indptr[row], indptr[row + 1]):
                bits |= seen[indices[edge]]
        following[row] = bits
        new = bits ^ seen[row]
        if new:
            for search in range(N_SEARCHES):
                if new >> search & 1:
                    hops[row, search] = level
