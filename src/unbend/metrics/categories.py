"""Metrics for categories, alone or mixed with numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from unbend.backends.cpu.distance_rows import row_pairs
from unbend.core.errors import InputError
from unbend.core.tables import dense_rows
from unbend.core.types import Array, Table
from unbend.formulas.dissimilarities import gower
from unbend.linalg.rounding import constant_columns
from unbend.metrics.base import Metric, require_known_values
from unbend.metrics.columns import Coding, as_frame


class OfAnyColumns(Metric):
    """Reads text, categories, booleans and dates as well as numbers."""

    has_coordinates = takes_scaling = False
    reads_text = True
    categorical: Sequence[Any] = ()
    codings: Sequence[Coding] = ()

    def read(self, X: Any, *, reset: bool = True) -> Table:
        frame = as_frame(X)
        if reset:
            self._learn_codings(frame)
        self._require_fitted_columns(frame, by_name=hasattr(X, "columns") and not reset)
        columns = (column for _, column in frame.items())
        encoded = pd.DataFrame(dict(enumerate(map(Coding.encode, self.codings, columns))))
        encoded = encoded.set_axis(frame.columns, axis=1)
        table = encoded if hasattr(X, "columns") else encoded.to_numpy()
        if hasattr(X, "attrs") and isinstance(table, pd.DataFrame):
            table.attrs = X.attrs
        return super().read(table, reset=reset)

    @property
    def nominal_columns(self) -> list[int]:
        return [i for i, coding in enumerate(self.codings) if coding.is_nominal]

    def _learn_codings(self, frame: pd.DataFrame) -> None:
        if unknown := [name for name in self.categorical if name not in frame.columns]:
            raise InputError(
                f"categorical names {unknown[0]!r}, but the columns are {list(frame.columns)}."
            )
        self.codings = [
            Coding.of(values, name in self.categorical) for name, values in frame.items()
        ]

    def _require_fitted_columns(self, frame: pd.DataFrame, by_name: bool) -> None:
        fitted = self.column_names if by_name else None
        if frame.shape[1] != len(self.codings) or (fitted and fitted != list(frame.columns)):
            raise InputError(
                f"X has the columns {list(frame.columns)}, but the fitted rows had "
                f"{fitted or len(self.codings)}. Give the same columns, in the same order."
            )


class Hamming(OfAnyColumns):
    def between(self, a: Array, b: Array) -> Array:
        return cdist(a, b, "hamming")


class Gower(OfAnyColumns):
    """The mean, over the columns that both rows have, of a difference between 0 and 1."""

    takes_missing = True
    unknown = 1.0

    def __init__(self, categorical: Sequence[Any] = ()) -> None:
        self.categorical = [categorical] if np.ndim(categorical) == 0 else list(categorical)

    def check(self, X: Table) -> None:
        require_known_values(X, 1, "gower")

    def learn(self, X: Table) -> None:
        values = dense_rows(X, slice(None))
        self.lowest = np.nan_to_num(np.fmin.reduce(values))
        ranges = np.fmax.reduce(values) - self.lowest
        rounded = constant_columns(values.astype(X.dtype, copy=False), self.column_names)
        rounded &= ranges > 0
        ranges[rounded] = np.maximum(np.abs(self.lowest[rounded]), 1)
        ranges[self.nominal_columns] = 1
        self.ranges = np.where(ranges > 0, ranges, 1)

    def convert(self, rows: Array) -> Array:
        # NaN has many bit patterns, and duplicates are found by their bytes.
        return np.where(np.isnan(rows), np.nan, (rows - self.lowest) / self.ranges)

    def between(self, a: Array, b: Array) -> Array:
        return row_pairs(gower, a, b)
