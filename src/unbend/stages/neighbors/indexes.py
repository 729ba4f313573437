"""Exact ways to find the stored rows nearest to a query.

Every index gives a query the same answer in any batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from unbend.backends.cpu.scan import Panels, pack_panels, scan
from unbend.backends.cpu.shortlist import NO_ROW, unpack
from unbend.core.compiler import Compiled
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Table
from unbend.formulas.metrics import squared

WORK_PER_NANOSECOND = 50
_ROWS_IN_CACHE = 128
_WORK_PER_BLOCK = 2**31  # some hundredths of a second, so that Ctrl-C gets in


class Index(ABC):
    recall = 1.0
    dtype: Any = np.float32

    @abstractmethod
    def search_block(self, queries: Table, k: int) -> tuple[Array, Array]:
        """Row numbers and their space's raw distances, nearest first, on the calling thread."""

    @abstractmethod
    def work_per_query(self) -> int:
        """Roughly the number of differences that could be taken in the same time."""

    def fast_order(self) -> Array | None:
        """The order in which the stored rows are best taken as queries, if it matters."""
        return None

    def search(
        self,
        queries: Table,
        k: int,
        order: Array | None = None,
        advance: Callable[[int], None] = lambda steps: None,
    ) -> tuple[Array, Array]:
        """`search_block`, on all threads."""
        n_queries = queries.shape[0]
        indices, raw = np.empty((n_queries, k), np.int32), np.empty((n_queries, k), self.dtype)

        def work(start: int, stop: int) -> None:
            rows = slice(start, stop) if order is None else order[start:stop]
            indices[rows], raw[rows] = self.search_block(queries[rows], k)
            advance(stop - start)

        affordable = _WORK_PER_BLOCK // self.work_per_query()
        for_blocks(work, n_queries, max(32, min(affordable, n_queries // 8, 4096)))
        return indices, raw


class FlatIndex(Index):
    """Compares each query with every row."""

    def __init__(self, points: Array, term: Compiled) -> None:
        self.term = term
        rows = np.arange(len(points))
        self.panels = pack_panels(points, rows, np.bincount(rows // _ROWS_IN_CACHE))

    @property
    def points(self) -> Array:
        return points_in(self.panels)

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        return scan_everything(self.term, self.panels, queries, k)

    def work_per_query(self) -> int:
        return self.panels.values.size


class TreeIndex(Index):
    """A k-d tree, which beats all else in a handful of dimensions."""

    def __init__(self, points: Array, term: Compiled) -> None:
        self.term, self.power = term, 2 if term is squared else 1
        self.tree = KDTree(points, balanced_tree=False, compact_nodes=False)

    @property
    def points(self) -> Array:
        return self.tree.data.astype(np.float32)

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        distances, indices = self.tree.query(queries, range(1, k + 1), p=self.power)
        raw = (distances**self.power).astype(np.float32)
        by_distance_then_row = np.lexsort((indices, raw))
        return np.take_along_axis(indices, by_distance_then_row, axis=1), raw

    def work_per_query(self) -> int:
        return 2**19

    def fast_order(self) -> Array:
        return self.tree.indices


def points_in(panels: Panels) -> Array:
    """The rows again, in their own order."""
    panel, lane = np.nonzero(panels.rows != NO_ROW)
    order = np.argsort(panels.rows[panel, lane])
    return panels.values[panel[order], :, lane[order]]


def scan_everything(term: Compiled, panels: Panels, queries: Array, k: int) -> tuple[Array, Array]:
    cells = np.arange(len(panels.starts) - 1, dtype=np.int32)
    probes = np.broadcast_to(cells, (len(queries), len(cells)))
    return unpack(scan(term, panels, queries, probes, k, len(panels.rows)), k)
