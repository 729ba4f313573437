"""Exact search among rows that are nearly all zeros, such as TF-IDF. They are never made dense."""

import numpy as np

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.overlaps import Compressed, nearest_by_overlap
from unbend.core.compiler import Compiled
from unbend.core.types import Array, Table
from unbend.metrics.base import require_time
from unbend.metrics.sparse import SparseRows
from unbend.neighbors.indexes import WORK_PER_NANOSECOND, Index

_WORK_PER_ENTRY = 6  # in units of the dense scan's differences


class SparseIndex(SparseRows, Index):
    def __init__(self, points: Table, term: Compiled, is_share: bool) -> None:
        super().__init__(points, term, is_share)
        self.columns = Compressed.of(points.tocsc())

    def search_block(self, queries: Table, k: int) -> tuple[Array, Array]:
        """float32 finds the rows, but the distances between near ones cancel, and are redone."""
        require_same(self.points.shape[1], queries.shape[1])
        found = nearest_by_overlap(self.term, self.is_share, self.columns, self.sizes, queries, k)
        require_within(found, len(self.sizes))
        raw = self.raw_distances(queries, found).astype(np.float32)
        order = np.lexsort((found, raw))
        return np.take_along_axis(found, order, axis=1), np.take_along_axis(raw, order, axis=1)

    def work_per_query(self) -> int:
        return _WORK_PER_ENTRY * (len(self.sizes) + self.points.nnz // 2)

    def require_time(self) -> None:
        require_time(
            len(self.sizes) * self.work_per_query() / WORK_PER_NANOSECOND,
            f"A search among sparse rows compares every pair of the {len(self.sizes):,}",
            "Use a sample of the rows, or reduce the columns by PCA first.",
        )
