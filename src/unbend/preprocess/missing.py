"""Missing values: imputation, and the rows and columns that have no value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.inputs import Observed
from unbend.io.wording import counted, listed


@dataclass(frozen=True, eq=False)
class MeanImputation:
    """Each missing value gets the mean that its column had in the fitted rows."""

    means: np.ndarray

    @classmethod
    def of(cls, features: pd.DataFrame) -> "MeanImputation":
        values = features.to_numpy()
        means = values.mean(axis=0, dtype=np.float64)
        if (partial := np.isnan(means)).any():
            values = values[:, partial]
            # Rounding must not lift a mean off a constant column, or scaling would magnify it.
            bounds = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
            means[partial] = np.nanmean(values, axis=0, dtype=np.float64).clip(*bounds)
        return cls(means)

    def apply(self, features: pd.DataFrame) -> pd.DataFrame:
        values = features.to_numpy()
        if not (missing := np.isnan(values)).any():
            return features
        imputed = np.where(missing, self.means.astype(values.dtype), values)
        return pd.DataFrame(imputed, features.index, features.columns, copy=False)


def mention_imputation(features: pd.DataFrame) -> None:
    if (missing := features.isna().to_numpy()).any():
        notify(
            f"Imputed {counted(missing.sum(), 'missing value')} ({100 * missing.mean():.3g}% of "
            f"the values, in {counted(missing.any(axis=1).sum(), 'row')}) with the column's mean."
        )


def without_empty(features: pd.DataFrame) -> pd.DataFrame:
    """Without the rows and columns that have no value at all."""
    seen = features.notna().to_numpy()
    rows, columns = seen.any(axis=1), seen.any(axis=0)
    if not rows.any():
        raise InputError("Every feature is empty. Give a table with numbers in it.")
    if not columns.all():
        notify(f"Left out the columns with no value: {listed(features.columns[~columns])}.")
    return features if rows.all() and columns.all() else features.loc[rows, columns]


def set_aside_empty_rows(values: pd.DataFrame, locate: Callable[[int], str]) -> Observed:
    seen = values.notna().to_numpy()
    if seen.all():
        return Observed(values)
    if not (rows := seen.any(axis=1)).any():
        raise InputError("No row has a value that the map can use. Give rows with numbers in them.")
    if not rows.all():
        first = locate(values.index[rows.argmin()])
        notify(f"Left off the map {counted((~rows).sum(), 'row')} with no value, first on {first}.")
    return Observed(values[rows], np.flatnonzero(rows), seen.sum(axis=1))
