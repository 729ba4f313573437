"""Tables that hold distances already."""

import numpy as np
import scipy.sparse

from unbend.core.types import Array, Table
from unbend.core.validation import as_distance_matrix, without_negatives
from unbend.metrics.base import Metric


class Precomputed(Metric):
    """A row holds its distances to the fitted rows. NaN, or no sparse entry, is unknown."""

    takes_missing, takes_scaling, has_coordinates = True, False, False

    def prepare(self, X: Table) -> Table:
        return without_negatives(X)

    def prepare_fitted(self, X: Table) -> Table:
        return as_distance_matrix(X)

    def as_landmarks(self, rows: Table) -> Array:
        """The numbers of their columns."""
        return np.arange(rows.shape[0])

    def between(self, a: Table, b: Array) -> Array:
        if not scipy.sparse.issparse(a):
            return a.take(b, axis=1).astype(np.float64, order="C", copy=False)
        entries = a[:, b].tocoo()
        distances = np.full(entries.shape, np.nan)
        distances[entries.row, entries.col] = entries.data
        return distances


def by_way_of_a_third(matrix: Array) -> Array:
    """Each pair's shortest way in two steps. By the triangle inequality, none beats one step."""
    shortest = np.full(matrix.shape, np.inf)
    for there, on in zip(matrix.T, matrix, strict=True):
        np.fmin(shortest, there[:, None] + on, out=shortest)
    return shortest
