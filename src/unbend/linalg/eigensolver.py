"""The ends of the spectrum of a large symmetric matrix that is known only by its products."""

from collections.abc import Callable

import numpy as np

from unbend.core.types import Array

_SPARE_VECTORS = 6
_MAX_ROUNDS = 60


def krylov_eigenpairs(
    multiply: Callable[[Array], Array], size: int, n_wanted: int, tolerance: float, n_rough: int = 0
) -> tuple[Array, Array]:
    """Ritz values, descending, and the vectors of the `n_wanted` largest and of the smallest.

    Block Lanczos: reading the matrix is the cost, and one reading serves a block of vectors.
    Residuals end below `tolerance` times the largest value, or its square root for the last
    `n_rough` of the wanted and for the smallest, unless `multiply` rounds more coarsely than that.
    """
    block = np.random.default_rng(0).standard_normal((size, n_wanted + _SPARE_VECTORS))
    basis = products = np.empty((size, 0))
    limits = np.full(n_wanted + 1, tolerance**0.5)
    limits[: n_wanted - n_rough] = tolerance
    for _ in range(min(_MAX_ROUNDS, size // block.shape[1])):
        for _ in range(2):  # once loses orthogonality where the matrix has low rank
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = multiply(block)
        products = np.hstack([products, block])

        projected = basis.T @ products
        rounding = np.linalg.norm(projected - projected.T)  # no further round would undo this
        values, rotation = np.linalg.eigh(projected)
        ends = [*range(-1, -n_wanted - 1, -1), 0]
        vectors = basis @ rotation[:, ends]
        residuals = np.linalg.norm(products @ rotation[:, ends] - vectors * values[ends], axis=0)
        if (residuals <= limits * np.abs(values).max() + rounding).all():
            break
    return values[::-1], vectors
