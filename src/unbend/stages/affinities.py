"""From neighbours and their distances to a symmetric graph of weights."""

import math
from typing import Any

import numpy as np

from unbend.backends.cpu.bandwidths import decaying_weights
from unbend.backends.cpu.graphs import symmetrize
from unbend.core.errors import notify
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Neighbors
from unbend.stages.neighbors.distinct import DistinctRows


def fuzzy_affinities(neighbors: Neighbors) -> Any:
    """UMAP's graph: the probability that at least one of two rows links to the other."""
    return symmetrize(neighbors.indices, fuzzy_weights(neighbors.distances), overlap=1.0)


def neighborhood_size(perplexity: float) -> int:
    return math.ceil(3 * perplexity)


def neighbors_for_perplexity(
    rows: DistinctRows, perplexity: float, rng: np.random.Generator
) -> tuple[Neighbors, float]:
    """Three neighbours for each unit of perplexity, and the perplexity that they can support."""
    neighbors = rows.neighbors(min(len(rows) - 1, neighborhood_size(perplexity)), rng)
    k = neighbors.indices.shape[1]
    if max(k, 3) < 3 * perplexity:
        notify(
            f"With {len(rows):,} distinct rows and {k} neighbours each, "
            f"perplexity={max(1, k / 3):.3g} was used, not {perplexity:g}."
        )
    return neighbors, min(perplexity, max(1, k / 3))


def perplexity_affinities(neighbors: Neighbors, perplexity: float) -> Any:
    """t-SNE's joint probabilities, times the number of rows: an average row adds up to 1."""
    weights = perplexity_weights(neighbors.distances, perplexity)
    weights /= 2
    return symmetrize(neighbors.indices, weights, overlap=0.0)


def fuzzy_weights(distances: Array) -> Array:
    """1 at the nearest neighbour, decaying so that k neighbours add up to log2(k + 1)."""
    return _calibrate(distances, 1, np.log2(distances.shape[1] + 1), by_entropy=False)


def perplexity_weights(distances: Array, perplexity: float) -> Array:
    """Each row's Gaussian probabilities over its neighbours, at the given perplexity."""
    weights = _calibrate(distances, 2, np.log2(perplexity), by_entropy=True)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _calibrate(distances: Array, power: int, target: float, by_entropy: bool) -> Array:
    weights = np.empty(distances.shape, np.float32)

    def work(start: int, stop: int) -> None:
        # Measured against the row's own farthest neighbour, so that units cannot overflow.
        gaps = _relative(distances[start:stop]) ** power
        weights[start:stop] = decaying_weights(_relative(gaps - gaps[:, :1]), target, by_entropy)

    for_blocks(work, len(weights), 1 + 2**17 // distances.shape[1])
    return weights


def _relative(ascending: Array) -> Array:
    largest = ascending[:, -1:]
    return ascending / np.where(largest > 0, largest, 1)
