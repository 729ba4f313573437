"""Products of rows that do not depend on their batch, as those of cuBLAS do."""

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bounds import require_same
from unbend.backends.cuda.launch import Kernel
from unbend.core.types import Array


def dot_rows(rows: Array, directions: Array) -> Array:
    """`rows @ directions.T`, in the type of `directions`, which may lie on the host."""
    require_same(rows.shape[1], directions.shape[1])
    products = cp.zeros((len(rows), len(directions)), directions.dtype)
    by_feature = cp.ascontiguousarray(cp.asarray(directions).T)
    _dot_rows(products.size, cp.ascontiguousarray(rows, directions.dtype), by_feature, products)
    return products


@Kernel
def _dot_rows(n_products: int, rows: Array, by_feature: Array, products: Array) -> None:
    for item in range(cuda.grid(1), n_products, cuda.gridsize(1)):
        row, direction = item // products.shape[1], item % products.shape[1]
        total = products[row, direction]
        for feature in range(rows.shape[1]):
            total += rows[row, feature] * by_feature[feature, direction]
        products[row, direction] = total


def hash_words(words: Array, multipliers: Array) -> Array:
    """`words @ multipliers` modulo 2^64, without a copy of the words in 64 bits."""
    hashes = cp.zeros(len(words), np.uint64)
    _hash_words(len(words), cp.ascontiguousarray(words), cp.asarray(multipliers), hashes)
    return hashes


@Kernel
def _hash_words(n_rows: int, words: Array, multipliers: Array, hashes: Array) -> None:
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        total = hashes[row]
        for column in range(words.shape[1]):
            total += np.uint64(words[row, column]) * multipliers[column]
        hashes[row] = total


def row_sums(rows: Array) -> Array:
    """CuPy's own sums may be taken in another order when the number of rows changes."""
    return dot_rows(rows, cp.ones((1, rows.shape[1]), rows.dtype))
