"""Exact search among rows that are nearly all zeros, such as TF-IDF. They are never made dense."""

from collections.abc import Callable

import numpy as np
import scipy.sparse

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.overlaps import Compressed, exact_gaps, nearest_by_overlap, own_overlaps
from unbend.core.compiler import Compiled
from unbend.core.types import Array, Table
from unbend.metrics.base import Metric, require_time
from unbend.metrics.counts import Hellinger, Jaccard
from unbend.metrics.norms import Cosine, Euclidean, Manhattan, Minkowski
from unbend.neighbors.indexes import WORK_PER_NANOSECOND, Index

# Up to here a dense copy is not much larger than the table or its graph, and has a faster search.
_MAX_DENSE_COLUMNS, _MAX_COLUMNS_PER_ENTRY = 256, 16
_WORK_PER_ENTRY = 6  # in units of the dense scan's differences


class SparseIndex(Index):
    """With `is_share`, a gap counts as a share of the two rows' union."""

    def __init__(self, points: Table, term: Compiled, is_share: bool) -> None:
        self.points, self.term, self.is_share = points, term, is_share
        self.rows, self.columns = Compressed.of(points), Compressed.of(points.tocsc())
        self.sizes = own_overlaps(term, points)

    def search_block(self, queries: Table, k: int) -> tuple[Array, Array]:
        """float32 finds the rows, but the gaps between near ones cancel, and are taken again."""
        require_same(self.points.shape[1], queries.shape[1])
        found = nearest_by_overlap(self.term, self.is_share, self.columns, self.sizes, queries, k)
        require_within(found, len(self.sizes))
        raw = self.gaps(queries, found).astype(np.float32)
        order = np.lexsort((found, raw))
        return np.take_along_axis(found, order, axis=1), np.take_along_axis(raw, order, axis=1)

    def gaps(self, queries: Table, chosen: Array) -> Array:
        return exact_gaps(self.term, self.is_share, self.rows, self.sizes, queries, chosen)

    def work_per_query(self) -> int:
        return _WORK_PER_ENTRY * (len(self.sizes) + self.points.nnz // 2)

    def require_time(self) -> None:
        require_time(
            len(self.sizes) * self.work_per_query() / WORK_PER_NANOSECOND,
            f"A search among sparse rows compares every pair of the {len(self.sizes):,}",
            "Use a sample of the rows, or reduce the columns by PCA first.",
        )


def stays_sparse(X: Table, measure: Metric | None) -> bool:
    if not scipy.sparse.issparse(X) or type(measure) not in CONVERSIONS:
        return False
    most = max(_MAX_DENSE_COLUMNS, _MAX_COLUMNS_PER_ENTRY * X.nnz / X.shape[0])
    return X.shape[1] > most and getattr(measure, "p", 2) in (1, 2)


def _divided(rows: Table, divisors: Array) -> Table:
    rows.data /= np.repeat(divisors, np.diff(rows.indptr))
    return rows


def _directions(rows: Table) -> Table:
    """As `Cosine.convert`, with its extra axis for rows of zeros."""
    largest = abs(rows).max(axis=1).toarray().ravel()
    rows = _divided(rows, largest)
    rows = _divided(rows, np.sqrt(rows.power(2).sum(axis=1)))
    return scipy.sparse.hstack([rows, scipy.sparse.csr_array(largest[:, None] == 0)], "csr")


# Each metric's `convert`, for a float64 CSR array with no stored zero, which it may overwrite.
CONVERSIONS: dict[type, Callable[[Table], Table]] = {
    **dict.fromkeys((Euclidean, Manhattan, Minkowski), lambda rows: rows),
    Cosine: _directions,
    Hellinger: lambda rows: _divided(rows, rows.sum(axis=1)).sqrt(),
    Jaccard: lambda rows: rows.sign(),
}
