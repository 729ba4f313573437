"""Principal axes whose variances differ by more than a covariance matrix can hold.

A covariance squares the condition number, so one huge column or cell drowns the other axes.
"""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import scipy.linalg
from scipy.linalg.lapack import dgejsv

from unbend.core.tables import dense_rows, rows_per_block
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Table
from unbend.core.validation import require_memory

RESOLVED = 1e-10  # of the largest eigenvalue; a smaller one has under six correct digits


@dataclass(frozen=True, eq=False)
class RootMoments:
    """`Moments` by tall-and-skinny QR, which squares nothing. It is slower, and on the host."""

    n_rows: int
    mean: Array
    root: Array  # root.T @ root is the scatter

    @classmethod
    def of(cls, X: Table) -> "RootMoments":
        size = min(X.shape[0], max(4 * X.shape[1], rows_per_block(X)))
        require_memory(48 * size * X.shape[1], "PCA of such unequal columns", "Standardise them.")

        def of_block(start: int) -> "RootMoments":
            rows = dense_rows(X, slice(start, start + size))
            mean = rows[0] + (rows - rows[0]).mean(axis=0)  # exact for a constant column
            return cls(len(rows), mean, _triangle(rows - mean))

        with serial_blas:
            return reduce(operator.add, map(of_block, range(0, X.shape[0], size)))

    def __add__(self, other: "RootMoments") -> "RootMoments":
        n_rows, shift = self.n_rows + other.n_rows, other.mean - self.mean
        between = shift * (self.n_rows * other.n_rows / n_rows) ** 0.5
        with serial_blas:
            root = _triangle(np.vstack([self.root, other.root, between]))
        return RootMoments(n_rows, self.mean + shift * (other.n_rows / n_rows), root)


def _triangle(rows: Array) -> Array:
    return np.asarray(np.linalg.qr(rows, "r"))


def jacobi_svd(matrix: Array) -> tuple[Array, Array]:
    """Squared singular values, and right vectors as rows, accurate whatever the columns' units.

    The preconditioned Jacobi SVD of Drmač and Veselić (2008).
    """
    with serial_blas:
        if matrix.shape[0] < matrix.shape[1]:  # LAPACK takes only tall ones
            # Householder QR keeps the digits of small rows if the large ones come first.
            order = np.argsort(-np.abs(matrix).max(axis=0), kind="stable")
            basis = scipy.linalg.qr(matrix.T[order], mode="economic", pivoting=True)[0]
            basis = basis[np.argsort(order)]
            squares, rotation = jacobi_svd(matrix @ basis)
            return squares, rotation @ basis.T
        # joba=2 pivots both rows and columns; and jobp=0 adds no noise.
        values, _, right, work, _, _ = dgejsv(matrix, joba=2, jobp=0)
    return (values * (work[0] / work[1])) ** 2, right.T
