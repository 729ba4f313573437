"""Search by reading every distance: from the user's matrix, or under a metric with no index."""

import numpy as np
import scipy.sparse

from unbend.core.types import Array, Table
from unbend.metrics.base import Metric
from unbend.neighbors.indexes import WORK_PER_NANOSECOND, Index

_SELECTION_WORK = 2**9  # per distance, in units of the scan kernel's differences


class MatrixIndex(Index):
    """A query is a row of distances, of which `columns` are those to the stored rows.

    NaN, or an entry that a sparse matrix lacks, is unknown. It comes last, as infinity.
    """

    dtype = np.float64

    def __init__(self, columns: Array) -> None:
        self.columns = columns

    def search_block(self, queries: Table, k: int) -> tuple[Array, Array]:
        if queries.shape[1] > len(self.columns):
            queries = queries[:, self.columns]
        return smallest_per_row(queries, k)

    def work_per_query(self) -> int:
        return len(self.columns) * _SELECTION_WORK


class PairIndex(Index):
    dtype = np.float64

    def __init__(self, points: Array, metric: Metric) -> None:
        self.points, self.metric = points, metric

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        return smallest_per_row(self.metric.between(queries, self.points), k)

    def work_per_query(self) -> int:
        nanoseconds = len(self.points) * self.metric.nanoseconds_per_pair(self.points)
        return int(nanoseconds * WORK_PER_NANOSECOND)


def smallest_per_row(distances: Table, k: int) -> tuple[Array, Array]:
    if scipy.sparse.issparse(distances):
        entries = distances.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        kth = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        rows, columns = np.nonzero(distances <= np.nan_to_num(kth, nan=np.inf))
        values = distances[rows, columns]

    order = np.lexsort((columns, values, rows))
    rows, columns, values = rows[order], columns[order], values[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept = (ranks < k) & ~np.isnan(values)
    indices = np.full((distances.shape[0], k), -1, np.int32)
    smallest = np.full(indices.shape, np.inf)
    indices[rows[kept], ranks[kept]] = columns[kept]
    smallest[rows[kept], ranks[kept]] = values[kept]
    return indices, smallest
