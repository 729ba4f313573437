"""From a spot on a finished map back to a row of the data."""

from typing import Any

import numpy as np

from unbend.core.tables import dense_rows, rows_per_block
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.core.validation import require_memory
from unbend.graph.affinities import perplexity_weights
from unbend.metrics.base import Metric
from unbend.metrics.encodings import NormEncoding, SparseEncoding
from unbend.metrics.norms import Cosine, Norm
from unbend.neighbors.search import Searcher, index_map

_NEIGHBORS, _PERPLEXITY = 24, 8


def is_invertible(metric: Metric) -> bool:
    """Whether the search holds the rows, or their directions, and a mean of them is a row too."""
    keeps_rows = isinstance(metric, Norm) and type(metric).convert is Metric.convert
    return keeps_rows or type(metric) is Cosine


def rows_at(spots: Array, fitted: Array, searcher: Searcher) -> Array:
    """For each spot, a weighted mean of the rows that lie around it on the map `fitted`."""
    index: Any = searcher.index
    metric = searcher.encoding.metric
    stored = index.points
    require_memory(16 * len(spots) * stored.shape[1], "The answer", "Invert the spots in batches.")
    around, weights = _surroundings(spots, fitted)
    rows = np.zeros((len(spots), stored.shape[1]))

    def work(start: int, stop: int) -> None:
        for picked, shares in zip(around[start:stop].T, weights[start:stop].T, strict=True):
            rows[start:stop] += shares[:, None] * dense_rows(stored, picked)

    for_blocks(work, len(rows), rows_per_block(stored))
    if isinstance(searcher.encoding, NormEncoding | SparseEncoding) and (
        units := searcher.encoding.units
    ):
        rows *= units.size
        rows += units.centre
    if isinstance(metric, Cosine):  # its last column marks rows of zeros
        lengths = np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
        rows = rows[:, :-1] / np.where(lengths > 1e-5, lengths, np.inf)
    return rows


def _surroundings(spots: Array, fitted: Array) -> tuple[Array, Array]:
    k = min(_NEIGHBORS, len(fitted))
    found = index_map(fitted, k).for_new(spots, k)
    weights = perplexity_weights(found.distances, min(_PERPLEXITY, k / 2)).astype(np.float64)
    weights[found.distances[:, 0] == 0] = np.arange(k) == 0  # a fitted spot gives its own row
    return found.indices, weights / weights.sum(axis=1, keepdims=True)
