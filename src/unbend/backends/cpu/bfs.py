"""Breadth-first search from 64 sets of rows at once, one bit each."""

from typing import Any

import numpy as np

from unbend.backends.cpu.graphs import edges_of
from unbend.backends.cpu.simd import first_lane
from unbend.core.compiler import kernel
from unbend.core.types import Array

N_SEARCHES = 64
_ALL = -1


def count_hops(graph: Any, sources: Array) -> Array:
    """`hops[i, s]` is the number of edges from row i to the nearest of `sources[:, s]`."""
    n_rows = graph.shape[0]
    seen, arriving = np.zeros((2, n_rows), np.int64)
    np.bitwise_or.at(seen, sources, 1 << np.arange(N_SEARCHES, dtype=np.int64))
    frontier, following = np.empty((2, n_rows + 1), np.int32)
    first = np.flatnonzero(seen)
    frontier[: len(first)] = first
    hops = np.zeros((n_rows, N_SEARCHES), np.float32)
    _search(*edges_of(graph), seen, arriving, frontier, len(first), following, hops)
    return hops


@kernel
def _search(
    indptr: Array,
    indices: Array,
    seen: Array,
    arriving: Array,
    frontier: Array,
    size: int,
    following: Array,
    hops: Array,
) -> None:
    level = 0
    while size:
        level += 1
        n_touched = 0
        if size < len(seen) // 8:
            for place in range(size):
                row = frontier[place]
                for edge in range(indptr[row], indptr[row + 1]):
                    target = np.uint32(indices[edge])
                    if arriving[target] == 0:
                        following[n_touched] = target
                        n_touched += 1
                    arriving[target] |= seen[row]
        else:  # a wide frontier is found faster by reading every row in order
            for row in range(len(seen)):
                bits = seen[row]
                if bits != _ALL:
                    for edge in range(indptr[row], indptr[row + 1]):
                        bits |= seen[np.uint32(indices[edge])]
                    arriving[row] = bits
                    following[n_touched] = row
                    n_touched += 1

        size = 0
        for place in range(n_touched):
            row = following[place]
            new = arriving[row] & ~seen[row]
            arriving[row] = 0
            seen[row] |= new
            frontier[size] = row
            size += new != 0
            while new:
                hops[row, first_lane(new)] = level
                new &= new - 1
