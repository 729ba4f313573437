"""Distances among rows that are nearly all zeros, such as TF-IDF. They are never made dense."""

from collections.abc import Callable

import numpy as np
import scipy.sparse

from unbend.backends.cpu.overlaps import Compressed, exact_distances, own_overlaps
from unbend.core.compiler import Compiled
from unbend.core.types import Array, Table
from unbend.metrics.base import Metric
from unbend.metrics.counts import Hellinger, Jaccard
from unbend.metrics.norms import (
    Cosine,
    Euclidean,
    Manhattan,
    Minkowski,
    PartialEuclidean,
    SquaredEuclidean,
)

# Up to here a dense copy is not much larger than the table or its graph, and has a faster search.
_MAX_DENSE_COLUMNS, _MAX_COLUMNS_PER_ENTRY = 256, 16


class SparseRows:
    """With `is_share`, a distance counts as a share of the two rows' union."""

    def __init__(self, points: Table, term: Compiled, is_share: bool) -> None:
        self.points, self.term, self.is_share = points, term, is_share
        self.rows, self.sizes = Compressed.of(points), own_overlaps(term, points)

    def raw_distances(self, queries: Table, chosen: Array) -> Array:
        return exact_distances(self.term, self.is_share, self.rows, self.sizes, queries, chosen)


def stays_sparse(X: Table, metric: Metric) -> bool:
    if not scipy.sparse.issparse(X) or type(metric) not in CONVERSIONS:
        return False
    most = max(_MAX_DENSE_COLUMNS, _MAX_COLUMNS_PER_ENTRY * X.nnz / X.shape[0])
    return X.shape[1] > most and getattr(metric, "p", 2) in (1, 2)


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
    **dict.fromkeys(
        (Euclidean, PartialEuclidean, SquaredEuclidean, Manhattan, Minkowski), lambda rows: rows
    ),
    Cosine: _directions,
    Hellinger: lambda rows: _divided(rows, rows.sum(axis=1)).sqrt(),
    Jaccard: lambda rows: rows.sign(),
}
