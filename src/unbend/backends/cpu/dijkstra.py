"""Shortest paths from a group of sources, by Dijkstra's algorithm."""

from typing import Any

import numpy as np

from unbend.backends.cpu.graphs import edges_of
from unbend.backends.cpu.simd import ALL_LANES, SINGLE, WIDTH, lanes_at_most
from unbend.backends.cpu.simd_memory import aligned, load, store
from unbend.core.compiler import formula, kernel
from unbend.core.types import Array


class PathFinder:
    """For a symmetric CSR graph of edge lengths. Lengths are float32; no path is infinity."""

    def __init__(self, graph: Any) -> None:
        self.n_rows = graph.shape[0]
        self.edges = (*edges_of(graph), graph.data.astype(np.float32, copy=False))

    def from_one(self, source: int) -> tuple[Array, Array]:
        """The length of the path to each row, and the rows that it reaches, nearest first."""
        lengths = np.full(self.n_rows, np.inf, np.float32)
        settled = np.empty(self.n_rows, np.int32)
        heap = np.empty(len(self.edges[1]) + 2, np.int64)
        count = _dijkstra(*self.edges, int(source), lengths, lengths.view(np.int32), heap, settled)
        return lengths, settled[:count]

    def from_near_ones(self, sources: Array) -> Array:
        """Lengths of shape (n_sources, n_rows), from up to `WIDTH` sources in one component.

        Paths from nearby sources run alike, so the order in which Dijkstra settles rows for one
        suits the others nearly as well, and a few sweeps in that order settle all of them at once.
        """
        return self._swept(sources, self.from_one(sources[0])[1])

    def from_far_ones(self, sources: Array) -> Array:
        """The same for sources anywhere. Their paths run both ways, and so must the sweeps."""
        order = self.from_one(sources[0])[1]
        return self._swept(sources, np.concatenate([order, order[::-1]]))

    def _swept(self, sources: Array, order: Array) -> Array:
        lengths = aligned((self.n_rows, WIDTH))
        lengths.fill(np.inf)
        lengths[sources, np.arange(len(sources))] = 0
        stale = np.ones(self.n_rows, np.bool_)
        _sweep(*self.edges, order, stale, lengths)
        return lengths.T[: len(sources)]


@kernel
def _dijkstra(
    indptr: Array,
    indices: Array,
    data: Array,
    source: int,
    lengths: Array,
    length_bits: Array,
    heap: Array,
    settled: Array,
) -> int:
    """A heap entry is a length's bits above a row number. Outdated ones are skipped."""
    lengths[source], heap[1], size, count = 0, source, 1, 0
    while size:
        row, bits = np.uint32(heap[1] & 0xFFFFFFFF), heap[1] >> 32
        _pop(heap, size)
        size -= 1
        if bits == length_bits[row]:
            settled[count] = row
            count += 1
            for edge in range(indptr[row], indptr[row + 1]):
                other, length = np.uint32(indices[edge]), lengths[row] + data[edge]
                if length < lengths[other]:
                    lengths[other] = length
                    size += 1
                    _sift_up(heap, size, np.int64(length_bits[other]) << 32 | np.int64(other))
    return count


@formula
def _sift_up(heap: Array, place: int, entry: int) -> None:
    while place > 1 and heap[place >> 1] > entry:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = entry


@formula
def _pop(heap: Array, size: int) -> None:
    """Sink the hole to the bottom, which has no branch to mispredict, and refill it from there."""
    place = 1
    while 2 * place < size:
        child = 2 * place + (heap[2 * place + 1] < heap[2 * place])
        heap[place] = heap[child]
        place = child
    _sift_up(heap, place, heap[size])


@kernel
def _sweep(
    indptr: Array, indices: Array, data: Array, order: Array, stale: Array, lengths: Array
) -> None:
    changed = True
    while changed:
        changed = False
        for row in order:
            if stale[row]:
                stale[row] = False
                shortest = before = load(lengths, row, SINGLE)
                for edge in range(indptr[row], indptr[row + 1]):
                    shortest = min(shortest, load(lengths, indices[edge], SINGLE) + data[edge])
                # A lane that is still infinite gives NaN, which the comparison in `max` drops.
                if lanes_at_most(max(before - shortest, 0), np.float32(0)) != ALL_LANES:
                    store(lengths, row, shortest)
                    changed = True
                    for edge in range(indptr[row], indptr[row + 1]):
                        stale[np.uint32(indices[edge])] = True
