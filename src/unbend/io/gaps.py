"""Missing and infinite values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.wording import counted, listed


@dataclass(frozen=True)
class Observed:
    """The rows that can be mapped."""

    values: Any  # a frame of features, or a matrix of distances
    rows: np.ndarray | None = None  # their positions in the input; None if they are all of it
    counts: np.ndarray | None = None  # values seen in each row of the input; None without gaps

    def among(self, whole: Any) -> Any:
        """These rows of a frame or series that has all of the input's."""
        return whole if self.rows is None else whole.iloc[self.rows]


def set_aside_empty(features: pd.DataFrame, locate: Callable[[int], str]) -> Observed:
    """Without the rows and columns that have no value at all."""
    refuse_infinity(features, locate)
    seen = features.notna().to_numpy()
    if seen.all():
        return Observed(features)
    rows, columns = seen.any(axis=1), seen.any(axis=0)
    if not rows.any():
        raise InputError("Every feature is empty. Give a table with numbers in it.")
    if not columns.all():
        notify(f"Left out the columns with no value: {listed(features.columns[~columns])}.")
    if not rows.all():
        first = locate(features.index[rows.argmin()])
        empty = counted((~rows).sum(), "row")
        notify(f"Left off the map {empty} with no value, first on {first}.")
    counts = None if seen[:, columns].all() else seen.sum(axis=1)
    return Observed(features.loc[rows, columns], np.flatnonzero(rows), counts)


def fill_gaps(features: pd.DataFrame) -> pd.DataFrame:
    """Fill each gap with its column's mean."""
    values = features.to_numpy()
    gaps = np.isnan(values)
    if not gaps.any():
        return features
    means = np.nanmean(values, axis=0, dtype=np.float64)
    # Rounding must not lift a mean off a constant column, or scaling would magnify the step.
    means = means.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))
    notify(
        f"Filled {counted(gaps.sum(), 'gap')} ({100 * gaps.mean():.3g}% of the values, in "
        f"{counted(gaps.any(axis=1).sum(), 'row')}) with the column's mean."
    )
    filled = np.where(gaps, means.astype(values.dtype), values)
    return pd.DataFrame(filled, features.index, features.columns, copy=False)


def refuse_infinity(features: pd.DataFrame, locate: Callable[[int], str]) -> None:
    numbers = features.select_dtypes("floating")
    infinite = np.isinf(numbers.to_numpy(dtype=None if numbers.size else float))
    if infinite.any():
        row, column = np.unravel_index(infinite.argmax(), infinite.shape)
        raise InputError(
            f"Column {numbers.columns[column]!r} is infinite on {locate(numbers.index[row])}. "
            "Correct or empty the cell, or leave the column out with --exclude."
        )
