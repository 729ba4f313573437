"""Whether columns share a unit, and how to put them on one scale when they do not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbend.core.types import Array
from unbend.linalg.rounding import are_constant, constant_columns

_SIMILAR_RANGES = 4  # the widest range over the lower quartile of the ranges
_FEWEST_PIXELS = 8
_FEWEST_COUNTS = 100


@dataclass(frozen=True, eq=False)
class Standardizing:
    """Mean 0 and variance 1 in each column; constants stay constant, and missing values NaN."""

    exponents: Array  # shrinking by a power of two is exact, and keeps huge squares finite
    means: Array
    spreads: Array  # below 1 in those units, or exactly 1 for a constant

    @classmethod
    def of(cls, features: pd.DataFrame) -> "Standardizing":
        values = features.to_numpy() * 1.0
        _, exponents = np.frexp(np.fmax.reduce(np.abs(values)))
        constant = constant_columns(values, list(features))
        means, spreads = _means_and_spreads(np.ldexp(values, -exponents, out=values))
        return cls(exponents, means, np.where(constant, 1, spreads))

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        values = features.to_numpy() * 1.0
        np.ldexp(values, -self.exponents, out=values)
        values -= self.means
        values /= self.spreads
        return pd.DataFrame(values, features.index, features.columns, copy=False)


@dataclass(frozen=True, eq=False)
class ColumnTotals:
    """Each column's mean and spread, as sums that blocks of rows can add up."""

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


def _means_and_spreads(values: Array) -> tuple[Array, Array]:
    """The corrected two-pass algorithm of Chan, Golub and LeVeque, as in `StandardScaler`."""
    counts = len(values) - np.isnan(values).sum(axis=0)
    total = np.nansum if (counts < len(values)).any() else np.sum
    means = total(values, axis=0, dtype=np.float64) / counts
    deviations = values - means
    correction = total(deviations, axis=0) ** 2 / counts
    variances = (total(np.square(deviations, out=deviations), axis=0) - correction) / counts
    return means, np.sqrt(np.maximum(variances, 0))


def has_like_units(values: np.ndarray) -> bool:
    """Whether differences in spread between the columns look meaningful, and should be kept."""
    low, high = np.fmin.reduce(values).astype(float), np.fmax.reduce(values).astype(float)
    varies = (high > low) & ~are_constant(low, high, values.dtype)
    if np.count_nonzero(varies) < 2:
        return True
    low, high = low[varies], high[varies]
    return (
        _have_similar_ranges(high - low)
        or _fill_one_interval(low, high)
        or _share_a_floor(low)
        or _are_components(low, high)
    )


def _have_similar_ranges(ranges: np.ndarray) -> bool:
    """As ratings, or lengths of one flower, do."""
    return bool(ranges.max() <= _SIMILAR_RANGES * np.quantile(ranges, 0.25, method="lower"))


def _fill_one_interval(low: np.ndarray, high: np.ndarray) -> bool:
    """Many pixels run from black to white, however still those on the border are."""
    n_full = np.count_nonzero(high - low >= 0.75 * (high.max() - low.min()))
    return bool(n_full >= max(_FEWEST_PIXELS, len(low) / 3))


def _share_a_floor(low: np.ndarray) -> bool:
    """Counts of many words or genes start from zero, however high some of them go."""
    return len(low) >= _FEWEST_COUNTS and bool(np.mean(low == low.min()) >= 0.75)


def _are_components(low: np.ndarray, high: np.ndarray) -> bool:
    """Principal components lie around zero, and narrow from first to last."""
    ranks = np.argsort(np.argsort(low - high))
    is_centred = np.mean((low < 0) & (high > 0)) >= 0.9
    return bool(is_centred and np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] >= 0.7)
