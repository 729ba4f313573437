"""Euclidean distances after the columns are put on one footing."""

from typing import Any

import numpy as np

from unbend.backends.primitives import dot_rows
from unbend.core.errors import InputError
from unbend.core.tables import dense_rows
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Table
from unbend.core.validation import as_table, require_rows
from unbend.linalg.principal_axes import Moments
from unbend.metrics.norms import Norm

_ROUNDING = 1e-12  # of the largest eigenvalue


class Standardized(Norm):
    """`V` holds each column's variance, as in SciPy. A column without any is left out."""

    def __init__(self, V: Any = None) -> None:
        self.V = V

    def learn(self, X: Table) -> None:
        require_rows(X.shape[0], 2, "The metric 'seuclidean'")
        variances = _variances(X) if self.V is None else np.asarray(self.V, np.float64)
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
            self.directions = _whitening(X) if self.VI is None else _root(self.VI, X.shape[1])

    def convert(self, rows: Array) -> Array:
        return dot_rows(rows, self.directions)


def _variances(X: Table) -> Array:
    rows = dense_rows(X, slice(None))
    rows -= rows[0].copy()  # so that a constant column becomes exactly zero
    return rows.var(axis=0, ddof=1)


def _whitening(X: Table) -> Array:
    covariance = Moments.of(X).scatter / (X.shape[0] - 1)
    # Through the correlations, so that a column in small units is not taken for rounding.
    deviations = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.inf))
    values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    values = np.where(values > _ROUNDING * values[-1], values, np.inf)
    return np.ascontiguousarray((vectors / np.sqrt(values)).T / deviations)


def _root(inverse: Any, side: int) -> Array:
    inverse = as_table(inverse).astype(np.float64)
    if inverse.shape != (side, side):
        raise InputError(f"VI has shape {inverse.shape}, but the rows need {(side, side)}.")
    values, vectors = np.linalg.eigh((inverse + inverse.T) / 2)
    if values[0] < -1e-6 * values[-1]:
        raise InputError("VI has a negative eigenvalue. Give the inverse of a covariance matrix.")
    return np.ascontiguousarray((vectors * np.sqrt(np.maximum(values, 0))).T)
