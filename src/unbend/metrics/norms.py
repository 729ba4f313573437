"""Metrics that are a norm of the difference between two converted rows."""

from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse
from scipy.spatial.distance import cdist

from unbend.backends.cpu.distance_rows import row_pairs
from unbend.backends.primitives import dot_rows, row_sums
from unbend.core.errors import InputError
from unbend.core.tables import dense_rows
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Table
from unbend.core.validation import as_table, plain, require_rows
from unbend.formulas.dissimilarities import minkowski
from unbend.linalg.graded import RESOLVED, RootMoments, jacobi_svd
from unbend.linalg.principal_axes import Moments
from unbend.linalg.rounding import are_rounding, constant_columns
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


class Standardized(Norm):
    """`V` holds each column's variance, as in SciPy. A column without any is left out."""

    def __init__(self, V: Any = None) -> None:
        self.V = V

    def learn(self, X: Table) -> None:
        require_rows(X.shape[0], 2, "The metric 'seuclidean'")
        variances = (
            _variances(X, self.column_names) if self.V is None else np.asarray(plain(self.V), float)
        )
        if variances.shape != X.shape[1:] or not (variances >= 0).all():
            raise InputError(
                f"V must hold one variance, 0 or more, for each of {X.shape[1]} columns."
            )
        self.weights = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))

    def convert(self, rows: Array) -> Array:
        return rows * self.weights


class Mahalanobis(Norm):
    """`VI` is the inverse of the covariance, as in SciPy. A direction without any is left out."""

    def __init__(self, VI: Any = None) -> None:
        self.VI = VI

    def learn(self, X: Table) -> None:
        require_rows(X.shape[0], 2, "The metric 'mahalanobis'")
        with serial_blas:
            if self.VI is None:
                self.directions = _whitening(X, self.column_names)
            else:
                self.directions = _root(self.VI, X.shape[1])

    def convert(self, rows: Array) -> Array:
        return dot_rows(rows, self.directions)


def _variances(X: Table, names: Any) -> Array:
    rows = dense_rows(X, slice(None))
    rows -= rows[0].copy()  # so that an offset costs no digits
    return np.where(_constant(X, names), 0, rows.var(axis=0, ddof=1))


def _constant(X: Table, names: Any) -> Array:
    extremes = [X.min(axis=0), X.max(axis=0)]
    if scipy.sparse.issparse(X):
        extremes = [row.toarray() for row in extremes]
    return constant_columns(np.vstack(extremes), names)


def _whitening(X: Table, names: Any) -> Array:
    covariance, varies = Moments.of(X).scatter / (X.shape[0] - 1), ~_constant(X, names)
    varies &= covariance.diagonal() > 0
    # Through the correlations, so that a column in small units is not taken for rounding.
    deviations = np.sqrt(np.where(varies, covariance.diagonal(), np.inf))
    values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    is_flat = values <= RESOLVED * values[-1]
    if np.count_nonzero(~is_flat) < min(np.count_nonzero(varies), X.shape[0] - 1):
        # Columns are collinear, or an outlier or a shared trend makes them seem so.
        moments = RootMoments.of(X)
        values, directions = jacobi_svd(moments.root / deviations / (X.shape[0] - 1) ** 0.5)
        is_flat = are_rounding(directions, values, moments.mean / deviations, X.dtype)
        vectors = directions.T
    values = np.where(is_flat, np.inf, values)
    return np.ascontiguousarray((vectors / np.sqrt(values)).T / deviations)


def _root(inverse: Any, side: int) -> Array:
    inverse = as_table(inverse).astype(np.float64)
    if inverse.shape != (side, side):
        raise InputError(f"VI has shape {inverse.shape}, but the rows need {(side, side)}.")
    values, vectors = np.linalg.eigh((inverse + inverse.T) / 2)
    if values[0] < -1e-6 * values[-1]:
        raise InputError("VI has a negative eigenvalue. Give the inverse of a covariance matrix.")
    return np.ascontiguousarray((vectors * np.sqrt(np.maximum(values, 0))).T)


# Those whose `convert` also takes CuPy's arrays.
GPU_NORMS = Euclidean, SquaredEuclidean, Manhattan, Minkowski, Cosine, Correlation
