"""Distances from any rows to landmarks, which are chosen rows of a fitted table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse

from unbend.core.devices import rows_that_fit, uses_gpu
from unbend.core.errors import InputError
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Table
from unbend.core.validation import require_memory
from unbend.metrics.base import Metric
from unbend.metrics.matrix import square_matrix
from unbend.metrics.precomputed import Precomputed

_MATCH = 1e-5  # of a row's mean distance: any nearer, and it is that fitted row
_CLOSE = 1e-2  # of the distance to the next nearest


@dataclass(frozen=True, eq=False)
class Landmarks:
    metric: Metric
    points: Array  # see `Metric.as_landmarks`

    def __len__(self) -> int:
        return len(self.points)

    def at(self, chosen: Array | slice) -> "Landmarks":
        return Landmarks(self.metric, self.points[chosen])

    def distances(self, rows: Table) -> Array:
        """From prepared rows, as a fresh float64 array in which NaN is unknown."""
        return self.metric.between(rows, self.points)

    def apply(self, function: Callable[[Array], Array], rows: Table, width: int) -> Array:
        """Stack `function(distances)` over blocks of rows, on all threads."""
        require_memory(
            8 * rows.shape[0] * width, "Out-of-sample embedding", "Transform them in batches."
        )
        result = np.empty((rows.shape[0], width))

        def work(start: int, stop: int) -> None:
            result[start:stop] = function(self.distances(rows[start:stop]))

        if uses_gpu():  # it takes larger blocks, from this thread alone
            size = min(rows_that_fit(24 * len(self)), 1 + 2**24 // len(self))
            for start in range(0, len(result), size):
                work(start, min(start + size, len(result)))
        else:
            for_blocks(work, len(result), 1 + 2**17 // len(self))
        return result

    def matrix(self, rows: Table) -> Array:
        """All distances among the rows that are the landmarks. It may be the user's own array."""
        size, is_given = len(self), isinstance(self.metric, Precomputed)
        if is_given and isinstance(rows, np.ndarray) and rows.shape[1] == size:
            return rows
        need = (16 if scipy.sparse.issparse(rows) else 8) * size**2
        require_memory(
            need, f"A matrix of all pairs of {size:,} rows", "Use landmarks, or a sample."
        )
        if not is_given:
            return square_matrix(self.metric, rows)
        matrix = self.apply(lambda distances: distances, rows, size)
        np.fill_diagonal(matrix, 0)
        return np.fmin(matrix, matrix.T) if scipy.sparse.issparse(rows) else matrix


def keep_fitted_places(placed: Array, distances: Array, fitted: Array) -> Array:
    """Move each row that matches a landmark to that landmark's place in `fitted`."""
    known = np.isfinite(distances)
    if not known.any(axis=1).all():
        raise InputError("A row has no known distance to the fitted rows. Drop it, or supply one.")
    nearest = np.where(known, distances, np.inf).argmin(axis=1)
    typical = distances.mean(axis=1, where=known)
    least = distances[np.arange(len(nearest)), nearest]
    matches = least <= _MATCH * typical
    for row in np.flatnonzero(matches & (least > 0)):  # far rows may have swollen the mean
        others = distances[row, known[row] & (distances[row] > least[row])]
        matches[row] = not len(others) or least[row] <= _CLOSE * others.min()
    placed[matches] = fitted[nearest[matches]]
    return placed
