"""The two halves of a batch epoch, which k-means shares. Rows have no gaps here."""

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.scan import pack_panels, scan_everything
from unbend.core.compiler import Compiled
from unbend.core.devices import to_host
from unbend.core.types import Array


def nearest_codes(term: Compiled, codes: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The winners, the runners-up, and the winners' sums of `term`. Ties go to the first code."""
    one_cell = cp.full(1, len(codes), np.int64)
    panels = pack_panels(cp.asarray(codes), cp.arange(len(codes)), one_cell)
    cells, sums = scan_everything(term, panels, rows, min(2, len(codes)))
    return cells[:, 0].copy(), cells[:, -1].copy(), sums[:, 0].copy()


def add_to_cells(rows: Array, winners: Array, sums: Array, counts: Array) -> None:
    """Add each row's values, and ones for them, to its cell's totals on the host.

    Each cell's go in the rows' order. A row whose winner is -1 does not count.
    """
    totals = cp.array(sums, np.float64, order="C")
    counts += to_host(_add(rows, cp.asarray(winners), totals))[:, None]
    sums[:] = totals.get()


def cell_means(rows: Array, winners: Array) -> Array:
    totals = cp.zeros((int(winners.max()) + 1, rows.shape[1]), np.float64)
    counts = _add(rows, winners, totals)
    filled = cp.flatnonzero(counts)
    return (totals[filled] / counts[filled][:, None]).astype(np.float32)


def _add(rows: Array, winners: Array, totals: Array) -> Array:
    """Gives the number of rows in each cell."""
    order = cp.argsort(winners)
    starts = cp.searchsorted(winners[order], cp.arange(len(totals) + 1, dtype=winners.dtype))
    _add_runs(totals.size, cp.ascontiguousarray(rows), order, starts, totals)
    return starts[1:] - starts[:-1]


@Kernel
def _add_runs(n_totals: int, rows: Array, order: Array, starts: Array, totals: Array) -> None:
    for item in range(cuda.grid(1), n_totals, cuda.gridsize(1)):
        cell, feature = item // totals.shape[1], item % totals.shape[1]
        total = totals[cell, feature]
        for place in range(starts[cell], starts[cell + 1]):
            total += rows[order[place], feature]
        totals[cell, feature] = total
