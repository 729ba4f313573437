"""Placing new rows on a finished map. Each is placed on its own, and the map does not move."""

import numpy as np

from unbend.backends.cpu.placement import densest_point
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Neighbors
from unbend.stages.affinities import perplexity_weights

PLACEMENT_NEIGHBORS = 15
_PERPLEXITY = 5
_MATCH = 1e-3  # a row this much nearer to one fitted row than to the rest is that row


def place_among(neighbors: Neighbors, fitted: Array, a: float, b: float) -> Array:
    """`a` and `b` give the map's own measure of closeness, 1 / (1 + a d^2b)."""
    known = np.isfinite(neighbors.distances)
    farthest = np.where(known, neighbors.distances, 0).max(axis=1, keepdims=True)
    distances = np.minimum(neighbors.distances, farthest)
    indices = np.where(known, neighbors.indices, neighbors.indices[:, :1])
    weights = perplexity_weights(distances, min(_PERPLEXITY, known.shape[1] / 2)) * known
    placed = np.empty((len(indices), fitted.shape[1]), fitted.dtype)

    def work(start: int, stop: int) -> None:
        placed[start:stop] = densest_point(fitted, indices[start:stop], weights[start:stop], a, b)

    for_blocks(work, len(placed), 2048)
    return keep_matches(placed, neighbors, fitted)


def keep_matches(placed: Array, neighbors: Neighbors, fitted: Array) -> Array:
    """Move each row that matches a fitted row to that row's place."""
    farthest = np.nan_to_num(neighbors.distances, posinf=0).max(axis=1)
    matches = neighbors.distances[:, 0] <= _MATCH * farthest
    placed[matches] = fitted[neighbors.indices[matches, 0]]
    return placed
