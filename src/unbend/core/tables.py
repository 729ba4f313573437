"""Reading dense and sparse tables alike, a block of rows at a time."""

from collections.abc import Callable

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from unbend.core.threads import for_blocks
from unbend.core.types import Array, Table


def dense_rows(table: Table, rows: slice | Array) -> Array:
    """A fresh C-ordered float64 copy, so that the input's layout cannot change any sum."""
    block = table[rows]
    return np.array(
        block.toarray() if scipy.sparse.issparse(block) else block, np.float64, order="C"
    )


def rows_per_block(table: Table) -> int:
    return 1 + 2**17 // table.shape[1]


def map_rows(function: Callable[[Array], Array], table: Table, dtype: DTypeLike) -> Array:
    """Stack `function(block)` over dense blocks of rows, which it may overwrite."""
    row_shape = function(dense_rows(table, slice(1))).shape[1:]
    result = np.empty((table.shape[0], *row_shape), dtype)

    def work(start: int, stop: int) -> None:
        result[start:stop] = function(dense_rows(table, slice(start, stop)))

    for_blocks(work, table.shape[0], rows_per_block(table))
    return result


def spread_sample(n_rows: int, size: int) -> Array:
    """Up to `size` rows in order, with no period that the data could share, and no seed."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))
