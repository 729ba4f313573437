"""Missing and infinite values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.wording import counted, listed


@dataclass(frozen=True)
class Observed:
    """The rows that can be mapped."""

    values: np.ndarray  # (rows with any value, features)
    counts: np.ndarray | None = None  # values seen in each row of the input; None without gaps


def fill_gaps(features: pd.DataFrame, locate: Callable[[int], str]) -> Observed:
    """Set aside empty rows and columns, and fill the other gaps with their column's mean."""
    values = features.to_numpy()
    if np.isfinite(values).all():
        return Observed(values)
    refuse_infinity(features, locate)
    seen = ~np.isnan(values)
    rows, columns = seen.any(axis=1), seen.any(axis=0)
    if not rows.any():
        raise InputError("Every feature is empty. Give a table with numbers in it.")
    if not columns.all():
        notify(f"Left out the columns with no value: {listed(features.columns[~columns])}.")
    if not rows.all():
        first = locate(features.index[rows.argmin()])
        empty = counted((~rows).sum(), "row")
        notify(f"Left the coordinates empty for {empty} with no value, first on {first}.")
    has_gaps = not seen[:, columns].all()
    return Observed(_impute(values[np.ix_(rows, columns)]), seen.sum(axis=1) if has_gaps else None)


def refuse_infinity(features: pd.DataFrame, locate: Callable[[int], str]) -> None:
    infinite = np.isinf(features.to_numpy())
    if infinite.any():
        row, column = np.unravel_index(infinite.argmax(), infinite.shape)
        raise InputError(
            f"Column {features.columns[column]!r} is infinite on {locate(features.index[row])}. "
            "Correct or empty the cell, or leave the column out with --exclude."
        )


def _impute(values: np.ndarray) -> np.ndarray:
    gaps = np.isnan(values)
    if gaps.any():
        means = np.nanmean(values, axis=0, dtype=np.float64)
        # Rounding must not lift a mean off a constant column, or scaling would magnify the step.
        means = means.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))
        np.copyto(values, means, where=gaps)
        notify(
            f"Filled {counted(gaps.sum(), 'gap')} ({100 * gaps.mean():.3g}% of the values, in "
            f"{counted(gaps.any(axis=1).sum(), 'row')}) with the column's mean."
        )
    return values
