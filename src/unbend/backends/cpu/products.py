"""A matrix product whose rows do not depend on their batch, as those of BLAS do."""

import numpy as np

from unbend.core.compiler import kernel
from unbend.core.types import Array


def dot_rows(rows: Array, directions: Array) -> Array:
    """`rows @ directions.T`, in float64."""
    products = np.empty((len(rows), len(directions)))
    _dot_rows(*(np.require(a, np.float64, ["C", "W"]) for a in (rows, directions)), products)
    return products


@kernel
def _dot_rows(rows: Array, directions: Array, products: Array) -> None:
    for row in range(rows.shape[0]):
        for direction in range(directions.shape[0]):
            total = 0.0
            for feature in range(rows.shape[1]):
                total += rows[row, feature] * directions[direction, feature]
            products[row, direction] = total
