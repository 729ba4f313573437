"""How wide each row's neighbourhood is, which densMAP carries over from the data to the map."""

from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.types import Array, Neighbors
from unbend.graph.affinities import fuzzy_affinities
from unbend.neighbors.on_map import index_map


def log_radii(graph: Any, neighbors: Neighbors) -> Array:
    """The log of the mean squared length of each row's edges, by their weights in `graph`."""
    n_rows, k = neighbors.indices.shape
    unit = float(neighbors.distances.max()) or 1  # so that squares cannot overflow
    squares = (neighbors.distances.astype(np.float64).ravel() / unit) ** 2
    listed = scipy.sparse.csr_array(
        (squares, neighbors.indices.flatten(), np.arange(0, n_rows * k + 1, k)), graph.shape
    )
    means = listed.maximum(listed.T).multiply(graph) @ np.ones(n_rows) / (graph @ np.ones(n_rows))
    # A row among its duplicates counts as the densest, and not as infinitely dense.
    return np.log(np.maximum(means, means[means > 0].min(initial=1))) + 2 * np.log(unit)


def log_radii_on_map(coordinates: Array, k: int) -> Array:
    """The same, from the map's own `k` neighbours."""
    searcher = index_map(coordinates, k)
    found = searcher.among_stored(searcher.encoding.encode(coordinates), k)
    return log_radii(fuzzy_affinities(found), found)
