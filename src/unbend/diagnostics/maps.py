"""Checking a map that the user hands in, and that it belongs to their data."""

from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.core.tables import dense_rows
from unbend.core.types import Array
from unbend.core.validation import as_table, plain


def as_map(Y: Any) -> tuple[Array, Array]:
    """The coordinates, and which rows have them."""
    Y = plain(Y)
    table = as_table(np.reshape(np.asarray(Y), (-1, 1)) if np.ndim(Y) == 1 else Y, missing=True)
    layout = dense_rows(table, slice(None)).astype(table.dtype, copy=False)
    is_placed = ~np.isnan(layout).any(axis=1)
    if not is_placed.all():
        notify(f"Left out the rows that have no place on the map: {(~is_placed).sum():,}.")
    return layout, is_placed


def require_same_rows(data: Any, n_rows: int, Y: Any, parameter: str) -> pd.Index:
    """The names of the rows. pandas' own numbering names nothing, and so is not compared."""
    names = [
        part.index
        for part in (data, Y)
        if isinstance(part, pd.DataFrame | pd.Series) and not isinstance(part.index, pd.RangeIndex)
    ]
    if len(names) == 2 and not names[0].equals(names[1]):
        for row, (ours, theirs) in enumerate(zip(*names, strict=False)):
            if ours != theirs and str(ours) != str(theirs):
                raise InputError(
                    f"Row {row} is {ours!r} in {parameter}, but {theirs!r} in the map. Put the "
                    "rows in one order."
                )
    if (n_mapped := np.shape(Y)[0]) != n_rows:
        raise InputError(
            f"{parameter} has {n_rows:,} rows, and the map has {n_mapped:,}: row "
            f"{min(n_rows, n_mapped)} is in only one of them. Give the map of these rows."
        )
    return names[0] if names else pd.RangeIndex(n_rows)
