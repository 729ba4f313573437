"""Which index suits some encoded rows."""

import numpy as np

from unbend.core.devices import is_on_gpu
from unbend.core.tables import spread_sample
from unbend.core.types import Array, Table
from unbend.metrics.encodings import Encoding, NormEncoding, SparseEncoding
from unbend.metrics.precomputed import Precomputed
from unbend.neighbors.duplicates import equal_rows
from unbend.neighbors.indexes import (
    FlatIndex,
    Index,
    MatrixIndex,
    PairIndex,
    SparseIndex,
    TreeIndex,
)
from unbend.neighbors.ivf import FEWEST_PROBES, approximate_index, ivf_index

MAX_FLAT_ROWS = 8192
MAX_TREE_FEATURES = 4
_SURROUNDING_LISTS = 24  # in so few dimensions, they hold nearly every neighbour


def build_index(
    encoding: Encoding, rows: Table, numbers: Array, k: int, rng: np.random.Generator
) -> Index:
    """Of `rows`, which have these `numbers` in the whole table."""
    if isinstance(encoding.metric, Precomputed):
        return MatrixIndex(numbers)
    if isinstance(encoding, SparseEncoding):
        index = SparseIndex(rows, encoding.term, encoding.is_share)
        index.require_time()
        return index
    if not isinstance(encoding, NormEncoding):
        encoding.metric.require_time(len(rows) ** 2, rows)
        return PairIndex(rows, encoding.metric)
    if len(rows) <= max(MAX_FLAT_ROWS, 16 * k):
        return FlatIndex(rows, encoding.term)
    is_narrow = rows.shape[1] <= MAX_TREE_FEATURES
    if is_on_gpu(rows):  # which has neither a k-d tree nor a shortlist
        fewest = _SURROUNDING_LISTS if is_narrow else FEWEST_PROBES
        return ivf_index(rows, encoding.term, k, rng, fewest)
    if is_narrow and not _mostly_duplicates(rows):
        return TreeIndex(rows, encoding.term)
    return approximate_index(rows, encoding.term, k, rng)


def _mostly_duplicates(rows: Array) -> bool:
    """A k-d tree cannot split a heap of duplicates, and would compare all pairs in it."""
    sample = rows[spread_sample(len(rows), 4096)]
    largest_heap = np.bincount(equal_rows(sample).inverse).max()
    return largest_heap > 4 and largest_heap * len(rows) > 4096 * len(sample)
