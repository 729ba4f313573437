"""Search among distances that the user supplies, as a matrix or as a function."""

from collections.abc import Callable

import numpy as np
import scipy.sparse
from scipy.spatial.distance import cdist

from unbend.core.errors import InputError
from unbend.core.types import Array, Table
from unbend.stages.neighbors.indexes import Index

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


class FunctionIndex(Index):
    dtype = np.float64

    def __init__(self, points: Array, function: Callable[[Array, Array], float]) -> None:
        self.points, self.function = points, function

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        distances = cdist(queries, self.points, self.function)
        if (distances < -1e-6).any():
            raise InputError(
                f"The metric returned {np.nanmin(distances):g}; a distance cannot be negative."
            )
        return smallest_per_row(np.maximum(distances, 0), k)

    def work_per_query(self) -> int:
        return len(self.points) * _SELECTION_WORK * 2**6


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
