"""Tables that hold distances already."""

from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.row_names import columns_in_row_order
from unbend.core.types import Array, Table
from unbend.core.validation import as_distance_matrix, mirror_triangle, without_negatives
from unbend.metrics.base import Metric
from unbend.metrics.misreadings import notify_if_affinities


class Precomputed(Metric):
    """A row holds its distances to the fitted rows. NaN, or no sparse entry, is unknown."""

    takes_missing, takes_scaling, has_coordinates = True, False, False
    reads_distances = True

    def read(self, X: Any, *, reset: bool = True) -> Table:
        table = super().read(columns_in_row_order(X) if reset else X, reset=reset)
        if reset or table.shape[0] > 2:  # new rows that form a triangle are the fitted ones
            table = mirror_triangle(table)
        if reset:
            notify_if_affinities(table)
        return table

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
