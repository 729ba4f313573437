"""Metrics that are a norm of the difference between two converted rows."""

from numbers import Real

import numpy as np
from scipy.spatial.distance import cdist

from unbend.backends.cpu.row_pairs import row_pairs
from unbend.backends.primitives import row_sums
from unbend.core.errors import InputError
from unbend.core.types import Array, Table
from unbend.formulas.dissimilarities import minkowski
from unbend.metrics.base import Metric

_SCIPY_NORMS = {1: "cityblock", 2: "euclidean", np.inf: "chebyshev"}


class Norm(Metric):
    """`factor * norm(convert(x) - convert(y), p) ** power`. With p of 1 or 2, search is fast."""

    p: float = 2
    factor = 1.0

    def between(self, a: Array, b: Array) -> Array:
        if self.p in _SCIPY_NORMS:
            norms = cdist(a, b, _SCIPY_NORMS[self.p])
        else:
            norms = row_pairs(minkowski, a, b, self.p)
        return norms if self.power == self.factor == 1 else self.factor * norms**self.power


def is_euclidean(metric: Metric) -> bool:
    """Whether it rests on the Euclidean norm, which PCA is made to keep."""
    return isinstance(metric, Norm) and metric.p == 2


class Euclidean(Norm):
    p = 2


class SquaredEuclidean(Norm):
    power = 2


class PartialEuclidean(Norm):
    """A SOM's, which compares a row with its codebook vectors by the values that the row has."""

    takes_missing = True


class Manhattan(Norm):
    p = 1


class Chebyshev(Norm):
    p = np.inf


class Minkowski(Norm):
    def __init__(self, p: float = 2) -> None:
        if not isinstance(p, Real) or not p > 0:
            raise InputError(f"p must be a number above 0; got {p!r}.")
        self.p = float(p)
        self.nanoseconds_per_column = 1 if p in _SCIPY_NORMS else 20

    def check(self, X: Table) -> None:
        if np.log10(X.shape[1]) / self.p > 100:  # a distance is up to n_columns ** (1 / p)
            raise InputError(f"With p={self.p:g} the distances would overflow. Raise p.")


class Cosine(Norm):
    """Between rows of unit length, one minus the cosine is half the squared distance."""

    power = 2
    factor = 0.5

    def convert(self, rows: Array) -> Array:
        """A zero row points along an extra axis of its own, at right angles to every other row."""
        largest = np.abs(rows).max(axis=1, keepdims=True)
        rows = np.hstack([rows / np.where(largest > 0, largest, 1), largest == 0])
        return rows / np.sqrt(row_sums(rows * rows))


class Correlation(Cosine):
    def convert(self, rows: Array) -> Array:
        rows -= rows[:, :1].copy()  # so that a constant row becomes exactly zero
        return super().convert(rows - row_sums(rows) / rows.shape[1])


# Those whose `convert` also takes CuPy's arrays.
GPU_NORMS = Euclidean, SquaredEuclidean, Manhattan, Minkowski, Cosine, Correlation
