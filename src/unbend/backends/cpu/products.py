"""A matrix product whose rows do not depend on their batch, as those of BLAS do."""

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.core.compiler import kernel
from unbend.core.types import Array


def dot_rows(rows: Array, directions: Array) -> Array:
    """`rows @ directions.T`, in the type of `directions`."""
    require_same(rows.shape[1], directions.shape[1])
    products = np.empty((len(rows), len(directions)), directions.dtype)
    _dot_rows(*(np.require(a, directions.dtype, ["C", "W"]) for a in (rows, directions)), products)
    return products


@kernel
def _dot_rows(rows: Array, directions: Array, products: Array) -> None:
    """Four rows share each reading of a direction. Past the end, the last row stands in."""
    last = len(rows) - 1
    for a in range(0, len(rows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for direction in range(len(directions)):
            sum_a = sum_b = sum_c = sum_d = products.dtype.type(0)
            for feature in range(rows.shape[1]):
                loading = directions[direction, feature]
                sum_a += rows[a, feature] * loading
                sum_b += rows[b, feature] * loading
                sum_c += rows[c, feature] * loading
                sum_d += rows[d, feature] * loading
            products[a, direction], products[b, direction] = sum_a, sum_b
            products[c, direction], products[d, direction] = sum_c, sum_d
