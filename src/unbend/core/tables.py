"""Reading dense and sparse tables alike, a block of rows at a time."""

import math
from collections.abc import Callable

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from unbend.core.devices import arrays_like, for_row_blocks, to_gpu, to_host, uses_gpu
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Table
from unbend.core.validation import require_gpu_memory, require_memory

_BYTES_PER_VALUE = 48  # on a GPU: a block in float64, and a few temporaries of its size


def dense_rows(table: Table, rows: slice | Array) -> Array:
    """A fresh C-ordered float64 copy, so that the input's layout cannot change any sum."""
    n_rows = len(range(table.shape[0])[rows] if isinstance(rows, slice) else rows)
    _require_room((n_rows, table.shape[1]), np.float64)
    block = to_host(table[rows])
    if scipy.sparse.issparse(block):
        return block.astype(np.float64, copy=False).toarray(order="C")
    return np.array(block, np.float64, order="C")


def gpu_rows(table: Table, rows: slice) -> Array:
    """`dense_rows` on the GPU. They travel in their own type, and are widened there."""
    block = to_gpu(table[rows])
    return arrays_like(block).array(block, np.float64, order="C")


def rows_per_block(table: Table) -> int:
    return 1 + 2**17 // table.shape[1]


def map_rows(function: Callable[[Array], Array], table: Table, dtype: DTypeLike) -> Array:
    """Stack `function(block)` over dense blocks of rows, which it may overwrite."""
    row_shape = function(dense_rows(table, slice(1))).shape[1:]
    _require_room((table.shape[0], *row_shape), dtype)
    result = np.empty((table.shape[0], *row_shape), dtype)

    def work(start: int, stop: int) -> None:
        result[start:stop] = function(dense_rows(table, slice(start, stop)))

    for_blocks(work, table.shape[0], rows_per_block(table))
    return result


def map_rows_on_device(
    function: Callable[[Array], Array], table: Table, dtype: DTypeLike, *, fetch: bool = False
) -> Array:
    """`map_rows` on the current device, where the result stays unless it is to be fetched."""
    if not uses_gpu():
        return map_rows(function, table, dtype)
    first = function(gpu_rows(table, slice(1)))
    shape = (table.shape[0], *first.shape[1:])
    if fetch:
        _require_room(shape, dtype)
    else:
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        require_gpu_memory(n_bytes, f"A table of shape {shape}", "Use fewer rows or columns.")
    result = (np if fetch else arrays_like(first)).empty(shape, dtype)

    def work(start: int, stop: int) -> None:
        block = function(gpu_rows(table, slice(start, stop)))
        result[start:stop] = to_host(block) if fetch else block

    for_row_blocks(True, work, table.shape[0], 0, _BYTES_PER_VALUE * table.shape[1])
    return result


def spread_sample(n_rows: int, size: int) -> Array:
    """Up to `size` rows in order, with no period that the data could share, and no seed."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def _require_room(shape: tuple[int, ...], dtype: DTypeLike) -> None:
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    require_memory(n_bytes, f"A dense table of shape {shape}", "Use fewer rows or columns.")
