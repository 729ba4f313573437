"""A function of two rows as a metric: the user's own, or one of SciPy's."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.metrics.base import Metric

_ROUNDING = 1e-6
_NANOSECONDS_PER_CALL = 3000


class Function(Metric):
    def __init__(self, function: Callable[[Array, Array], float] | str) -> None:
        self.function = function

    def between(self, a: Array, b: Array) -> Array:
        distances = cdist(a, b, self.function)
        if (distances < -_ROUNDING).any():
            raise InputError(
                f"The metric returned {np.nanmin(distances):g}; a distance cannot be negative."
            )
        distances[cdist(a, b, "chebyshev") == 0] = 0  # the function may round, as a cosine does
        return np.maximum(distances, 0)

    def nanoseconds_per_pair(self, rows: Array) -> float:
        return _NANOSECONDS_PER_CALL * callable(self.function) + super().nanoseconds_per_pair(rows)


class OfPresence(Function):
    """One of SciPy's metrics for booleans. Any value but zero is true."""

    takes_scaling = False
    nanoseconds_per_column = 3.0

    def convert(self, rows: Array) -> Array:
        return (rows != 0).astype(np.float64)
