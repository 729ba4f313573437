"""A histogram of distances so fine that it can stand in for sorting them.

A value's bin is the leading bits of its float32, so bins are a 30,000th of their value wide.
"""

import threading
from collections import defaultdict

import numpy as np

from unbend.core.compiler import formula, kernel
from unbend.core.types import Array

_SPARE_BITS = 8
_FIRST, _END = np.array([2.0**-22, 2.0**14], np.float32).view(np.int32) >> _SPARE_BITS
N_BINS = int(_END - _FIRST)


class Histogram:
    """Of values that are typically about 1. Any thread may add to it."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Array] = defaultdict(lambda: np.zeros(N_BINS, np.uint32))

    def add(self, values: Array, lengths: Array) -> None:
        """The first `lengths[i]` values of each row i."""
        bins = np.empty(values.shape[1], np.uint32)
        _add(_bits(values), lengths, self._by_thread[threading.get_ident()], bins)

    def filled(self) -> tuple[Array, Array]:
        """The bins that hold any value, in order, and how many each holds."""
        parts = self._by_thread.values()
        bins = np.flatnonzero(np.any([part != 0 for part in parts], axis=0))
        return bins, sum((part[bins] for part in parts), np.zeros(len(bins), np.int64))

    def nth_least(self, places: Array) -> Array:
        """Counting from 1. Beyond the last bin, it is infinite."""
        filled, counts = self.filled()
        bins = np.append(filled, N_BINS - 1)[np.searchsorted(counts.cumsum(), places)]
        middles = (2 * (bins + _FIRST) + 1 << _SPARE_BITS - 1).astype(np.int32).view(np.float32)
        return np.where(bins < N_BINS - 1, middles.astype(np.float64), np.inf)


def sum_of_products(a: Array, b: Array, lengths: Array, of_a: Array, of_b: Array) -> float:
    """Of `of_a` at the bin of a and `of_b` at that of b, over the values that `add` would take."""
    return float(_sum_of_products(_bits(a), _bits(b), lengths, of_a, of_b))


def _bits(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False).view(np.int32)


@formula
def _bin(bits: int) -> np.uint32:
    return np.uint32(min(max((bits >> _SPARE_BITS) - _FIRST, 0), N_BINS - 1))


@kernel
def _add(bits: Array, lengths: Array, counts: Array, bins: Array) -> None:
    for row in range(len(bits)):
        for i in range(lengths[row]):  # apart from the counting, this loop vectorises
            bins[i] = _bin(bits[row, i])
        for i in range(lengths[row]):
            counts[bins[i]] += 1


@kernel
def _sum_of_products(a: Array, b: Array, lengths: Array, of_a: Array, of_b: Array) -> float:
    total = 0.0
    for row in range(len(a)):
        for i in range(lengths[row]):
            total += of_a[_bin(a[row, i])] * of_b[_bin(b[row, i])]
    return total
