"""Distances from queries to the rows of the IVF lists that they probe.

Panels and keys are laid out as on the CPU, so an index moves between devices as it is. While a
candidate buffer is being filled, it is a heap with the farthest row on top.
"""

from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.candidates import _EMPTY, NO_ROW, unpack
from unbend.backends.cpu.scan import Panels
from unbend.backends.cpu.simd import WIDTH
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import clear
from unbend.core.compiler import Compiled, formula
from unbend.core.types import Array

_BUSY = 2**16  # threads, at which a GPU is about full
_MOST_COPIED = 2**24  # values, where queries are repeated to reach that
_INFINITY = np.float32(np.inf)


def pack_panels(points: Array, order: Array, list_sizes: Array) -> Panels:
    starts = cp.zeros(len(list_sizes) + 1, np.int64)
    starts[1:] = cp.cumsum((list_sizes + (WIDTH - 1)) // WIDTH)
    ends, places = cp.cumsum(list_sizes), cp.arange(len(order))
    shift = starts[:-1] * WIDTH - (ends - list_sizes)
    rows = cp.full(int(starts[-1]) * WIDTH, NO_ROW, np.int32)
    rows[places + shift[cp.searchsorted(ends, places, side="right")]] = order.astype(np.int32)
    rows = rows.reshape(-1, WIDTH)
    values = cp.empty((len(rows), points.shape[1], WIDTH), np.float32)
    _fill_panels(rows.size, cp.ascontiguousarray(points), rows, values)
    return Panels(values, rows, starts)


@Kernel
def _fill_panels(n_places: int, points: Array, rows: Array, values: Array) -> None:
    for place in range(cuda.grid(1), n_places, cuda.gridsize(1)):
        panel, lane = place // WIDTH, place % WIDTH
        row = rows[panel, lane]
        for feature in range(points.shape[1]):
            values[panel, feature, lane] = _INFINITY if row == NO_ROW else points[row, feature]


def scan(
    term: Compiled,
    panels: Panels,
    queries: Array,
    probes: Array,
    k: int,
    max_panels: int,
    so_far: Array | None = None,
) -> Array:
    """A launch takes one list a query, sorted so that a warp's threads read the same panels."""
    require_same(panels.values.shape[1], queries.shape[1])
    require_within(probes, len(panels.starts) - 1)
    buffers = cp.full((len(queries), k), _EMPTY, np.int64)
    if so_far is not None:
        buffers[:] = so_far[:, ::-1]  # keys in descending order are a heap
    by_feature = cp.ascontiguousarray(queries.T)
    for lists in cp.ascontiguousarray(probes.T, np.int32):
        order = cp.argsort(lists)
        visits = by_feature.take(order, axis=1), lists[order], order
        _scanner(term)(len(order), *panels, max_panels, *visits, buffers)
    _sort_heaps(len(buffers), buffers)
    return buffers


def scan_everything(term: Compiled, panels: Panels, queries: Array, k: int) -> tuple[Array, Array]:
    """Few queries would leave the GPU idle, so each is then given a thread per slab of rows."""
    require_same(panels.values.shape[1], queries.shape[1])
    n_queries, n_panels = len(queries), len(panels.rows)
    most = min(_BUSY // n_queries, _MOST_COPIED // queries.size, n_panels * WIDTH // (8 * k))
    n_slabs = max(1, min(most, n_panels))
    starts = cp.arange(n_slabs + 1) * n_panels // n_slabs
    threads = cp.arange(n_slabs * n_queries)
    slabs, asked = (threads // n_queries).astype(np.int32), threads % n_queries
    visits = cp.ascontiguousarray(queries.T).take(asked, axis=1), slabs, asked * n_slabs + slabs
    buffers = cp.full((len(threads), k), _EMPTY, np.int64)
    _scanner(term)(len(threads), panels.values, panels.rows, starts, n_panels, *visits, buffers)
    if n_slabs > 1:
        return unpack(cp.sort(buffers.reshape(n_queries, -1), axis=1), k)
    _sort_heaps(n_queries, buffers)
    return unpack(buffers, k)


@cache
def _scanner(term: Compiled) -> Kernel:
    @Kernel
    def scan_lists(
        n_visits: int,
        values: Array,
        rows: Array,
        starts: Array,
        max_panels: int,
        by_feature: Array,
        lists: Array,
        owners: Array,
        heaps: Array,
    ) -> None:
        sums = cuda.local.array(WIDTH, np.float32)
        for visit in range(cuda.grid(1), n_visits, cuda.gridsize(1)):
            first, owner = starts[lists[visit]], owners[visit]
            farthest = heaps[owner, 0]
            for panel in range(first, min(starts[lists[visit] + 1], first + max_panels)):
                clear(sums)
                for feature in range(values.shape[1]):
                    own = by_feature[feature, visit]
                    for lane in range(WIDTH):
                        sums[lane] += term(values[panel, feature, lane] - own)
                for lane in range(WIDTH):
                    bits = np.int64(np.float32(sums[lane]).view(np.int32))
                    key = bits << 32 | np.int64(rows[panel, lane])
                    if key < farthest:
                        _replace_top(heaps, owner, heaps.shape[1], key)
                        farthest = heaps[owner, 0]

    return scan_lists


@formula
def _replace_top(heaps: Array, heap: int, size: int, key: int) -> None:
    place, child = 0, 1
    while child < size:
        if child + 1 < size and heaps[heap, child + 1] > heaps[heap, child]:
            child += 1
        if heaps[heap, child] <= key:
            break
        heaps[heap, place] = heaps[heap, child]
        place, child = child, 2 * child + 1
    heaps[heap, place] = key


@Kernel
def _sort_heaps(n_heaps: int, heaps: Array) -> None:
    for heap in range(cuda.grid(1), n_heaps, cuda.gridsize(1)):
        for size in range(heaps.shape[1] - 1, 0, -1):
            last = heaps[heap, size]
            heaps[heap, size] = heaps[heap, 0]
            _replace_top(heaps, heap, size, last)
