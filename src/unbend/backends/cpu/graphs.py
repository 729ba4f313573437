"""From lists of neighbours to a symmetric graph, and its connected components."""

from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.compiler import formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array


def edges_of(graph: Any) -> tuple[Array, Array]:
    """A CSR matrix's offsets and columns in fixed types, since each type costs a compilation."""
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)


def symmetrize(indices: Array, weights: Array, overlap: float) -> Any:
    """The CSR matrix `W + W.T - overlap * W * W.T`. Weights must be positive."""
    n_rows, k = indices.shape
    offsets = np.arange(0, n_rows * k + 1, k)
    by_column = weights.ravel(), indices.ravel(), offsets
    incoming = scipy.sparse.csc_matrix(by_column, (n_rows, n_rows)).tocsr()
    both_ways = (indices, weights, *edges_of(incoming), incoming.data, overlap)

    def merge(start: int, stop: int, *outputs: Array) -> None:
        _merge(start, stop, *both_ways, np.zeros(n_rows, np.float32), *outputs)

    indptr, block_size = np.zeros(n_rows + 1, np.int64), max(4096, n_rows // 64)
    for_blocks(merge, n_rows, block_size, indptr, np.empty(0, np.int32), np.empty(0, np.float32))
    np.cumsum(indptr, out=indptr)
    columns, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    for_blocks(merge, n_rows, block_size, indptr, columns, data)
    return scipy.sparse.csr_matrix((data, columns, indptr), (n_rows, n_rows))


@kernel
def _merge(
    start: int,
    stop: int,
    indices: Array,
    weights: Array,
    in_starts: Array,
    in_sources: Array,
    in_weights: Array,
    overlap: float,
    unmatched: Array,
    indptr: Array,
    columns: Array,
    data: Array,
) -> None:
    """Given no room for the edges, it only counts each row's, into `indptr`."""
    counting = len(data) == 0
    for row in range(start, stop):
        for edge in range(in_starts[row], in_starts[row + 1]):
            unmatched[np.uint32(in_sources[edge])] = in_weights[edge]

        place = 0 if counting else indptr[row]
        for rank in range(indices.shape[1]):
            other, weight = np.uint32(indices[row, rank]), weights[row, rank]
            if not counting:
                columns[place] = other
                data[place] = weight + unmatched[other] - overlap * (weight * unmatched[other])
            unmatched[other] = 0
            place += 1

        for edge in range(in_starts[row], in_starts[row + 1]):
            other = np.uint32(in_sources[edge])
            if not counting and unmatched[other] > 0:
                columns[place], data[place] = other, unmatched[other]
            place += unmatched[other] > 0
            unmatched[other] = 0
        if counting:
            indptr[row + 1] = place


def label_components(graph: Any) -> Array:
    """For each row, the first row of its connected component."""
    roots = np.arange(graph.shape[0], dtype=np.int32)
    _union_find(*edges_of(graph), roots)
    return roots


@formula
def _root(parents: Array, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _union_find(indptr: Array, indices: Array, parents: Array) -> None:
    for row in range(len(parents)):
        own = _root(parents, row)
        for edge in range(indptr[row], indptr[row + 1]):
            if parents[np.uint32(indices[edge])] != own:
                other = _root(parents, np.int64(indices[edge]))
                parents[max(own, other)] = min(own, other)
                own = min(own, other)
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
