"""Each column's mean and spread, as sums that blocks of rows can add up."""

from dataclasses import dataclass

import numpy as np

from unbend.core.types import Array


@dataclass(frozen=True, eq=False)
class ColumnTotals:
    n_rows: int
    counts: Array  # of the values that are not missing
    means: Array
    squares: Array  # about the means

    @classmethod
    def of(cls, values: Array) -> "ColumnTotals":
        """Of float64 values, which it overwrites."""
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        origin = np.nan_to_num(np.fmin.reduce(values))  # so that a constant is its own mean
        values -= origin
        shifts = np.nansum(values, axis=0) / np.maximum(counts, 1)
        values -= shifts
        return cls(
            len(values), counts, origin + shifts, np.nansum(np.square(values, out=values), axis=0)
        )

    def __add__(self, other: "ColumnTotals") -> "ColumnTotals":
        counts, shifts = self.counts + other.counts, other.means - self.means
        share = other.counts / np.maximum(counts, 1)
        squares = self.squares + other.squares + shifts**2 * self.counts * share
        return ColumnTotals(
            self.n_rows + other.n_rows, counts, self.means + shifts * share, squares
        )
