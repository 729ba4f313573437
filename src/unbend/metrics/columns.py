"""How a column of any type becomes floats, with NaN for its missing values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.core.validation import plain, require_memory

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal"}
_DATES = {"datetime64", "datetime", "date"}
_DURATIONS = {"timedelta64", "timedelta"}


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if not isinstance(X, np.ndarray):  # pandas reads a mask itself
        X = plain(X)
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    if scipy.sparse.issparse(X):  # it is copied as a frame, coded, and copied as floats
        need = 32 * X.shape[0] * X.shape[1]
        require_memory(need, "A dense copy of the rows", "Use fewer columns.")
        X = X.toarray()
    elif not isinstance(X, np.ndarray):
        X = np.array(X, object)  # else one word would turn every number into text
    if X.ndim != 2:
        raise InputError(f"Expected a table of rows and columns; got shape {X.shape}.")
    return pd.DataFrame(X)


@dataclass(frozen=True, eq=False)
class Coding:
    """What was learnt of one column: its categories, or None if it is a quantity."""

    categories: pd.Index | None = None
    is_nominal: bool = False

    @classmethod
    def of(cls, column: pd.Series, nominal: bool) -> "Coding":
        """`nominal` makes plain categories even of numbers and of ordered levels."""
        if not nominal and getattr(column.dtype, "ordered", False):
            return cls(column.cat.categories.astype(object))
        if not nominal and pd.api.types.infer_dtype(column) in _NUMBERS | _DATES | _DURATIONS:
            return cls()
        return cls(pd.Index(column.dropna().astype(object).unique(), object), is_nominal=True)

    @property
    def holds_text(self) -> bool:
        return self.categories is not None and self.categories.inferred_type == "string"

    def encode(self, column: pd.Series) -> Array:
        """An unseen category differs from all the known ones. An unseen level has no rank."""
        if self.categories is None:
            return _quantities(column)
        codes = self.categories.get_indexer(column.astype(object)).astype(np.float64)
        codes[column.isna().to_numpy() if self.is_nominal else codes < 0] = np.nan
        return codes


def _quantities(column: pd.Series) -> Array:
    kind = pd.api.types.infer_dtype(column)
    if kind in _DATES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind in _DATES | _DURATIONS:
        return pd.to_timedelta(column).dt.total_seconds().to_numpy()
    numbers = pd.to_numeric(column, errors="coerce")
    if (unread := (numbers.isna() & column.notna()).to_numpy()).any():
        row = unread.argmax()
        raise InputError(
            f"The input holds {column.iloc[row]!r} at row {row}, column {column.name!r}, where "
            "the fitted rows held numbers. Correct it, or leave it empty."
        )
    return numbers.to_numpy("f4" if numbers.dtype == "f4" else "f8", na_value=np.nan)
