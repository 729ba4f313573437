"""A function of two rows as a metric: the user's own, or one of SciPy's."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from unbend.core.errors import InputError, notify
from unbend.core.tables import dense_rows, spread_sample
from unbend.core.types import Array, Table
from unbend.metrics.base import Metric

_ROUNDING = 1e-6
_TRIAL_ROWS = 200  # each is compared with the one before, in both directions
_NANOSECONDS_PER_CALL = 3000


class Function(Metric):
    is_averaged = False  # over the two directions, which were seen to differ

    def __init__(self, function: Callable[[Array, Array], float] | str) -> None:
        self.function = function

    def learn(self, X: Table) -> None:
        if not callable(self.function):
            return
        rows = dense_rows(X, spread_sample(X.shape[0], _TRIAL_ROWS))[:, None]
        pairs = list(zip(rows, np.roll(rows, 1, axis=0), strict=True))
        there = np.ravel([cdist(a, b, self.function) for a, b in pairs if (a != b).any()])
        back = np.ravel([cdist(b, a, self.function) for a, b in pairs if (a != b).any()])
        rounding = _ROUNDING * np.abs(there).max(where=np.isfinite(there), initial=0)
        self.is_averaged = not np.allclose(there, back, 1e-4, rounding, equal_nan=True)
        if self.is_averaged:
            notify("The metric is not symmetric, so its two values for each pair were averaged.")

    def between(self, a: Array, b: Array) -> Array:
        distances = cdist(a, b, self.function)
        if self.is_averaged:
            distances = distances / 2 + cdist(b, a, self.function).T / 2
        if (distances < -_ROUNDING).any():
            raise InputError(
                f"The metric returned {np.nanmin(distances):g}; a distance cannot be negative."
            )
        distances[cdist(a, b, "chebyshev") == 0] = 0  # the function may round, as a cosine does
        return np.maximum(distances, 0)

    def nanoseconds_per_pair(self, rows: Array) -> float:
        n_calls = callable(self.function) + self.is_averaged
        return _NANOSECONDS_PER_CALL * n_calls + super().nanoseconds_per_pair(rows)


class OfPresence(Function):
    """One of SciPy's metrics for booleans. Any value but zero is true."""

    takes_scaling = False
    nanoseconds_per_column = 3.0

    def convert(self, rows: Array) -> Array:
        return (rows != 0).astype(np.float64)
