"""Out-of-sample embedding. Each new row is placed on its own, and the map does not move."""

import numpy as np

from unbend.backends.primitives import mean_shift
from unbend.core.devices import beside, for_row_blocks, to_device, to_host, uses_gpu
from unbend.core.types import Array, Neighbors
from unbend.formulas.forces import Forces
from unbend.graph.affinities import perplexity_weights

PLACEMENT_NEIGHBORS = 15
_PERPLEXITY = 5
_MATCH = 1e-3  # a row this much nearer to one fitted row than to the rest is that row


def place_among(neighbors: Neighbors, fitted: Array, forces: Forces) -> Array:
    """`forces` give the map's own similarity."""
    n_rows, k = neighbors.indices.shape
    placed, points = np.empty((n_rows, fitted.shape[1]), fitted.dtype), to_device(fitted)

    def work(start: int, stop: int) -> None:
        indices = beside(points, neighbors.indices[start:stop])
        distances = beside(points, neighbors.distances[start:stop])
        known = np.isfinite(distances)
        farthest = np.where(known, distances, 0).max(axis=1, keepdims=True)
        weights = perplexity_weights(np.minimum(distances, farthest), min(_PERPLEXITY, k / 2))
        indices = np.where(known, indices, indices[:, :1])
        placed[start:stop] = to_host(mean_shift(points, indices, weights * known, forces))

    for_row_blocks(uses_gpu(), work, n_rows, 2048, 96 * k)
    return keep_matches(placed, neighbors, fitted)


def keep_matches(placed: Array, neighbors: Neighbors, fitted: Array) -> Array:
    """Move each row that matches a fitted row to that row's place."""
    farthest = np.nan_to_num(neighbors.distances, posinf=0).max(axis=1)
    matches = neighbors.distances[:, 0] <= _MATCH * farthest
    placed[matches] = fitted[neighbors.indices[matches, 0]]
    return placed
