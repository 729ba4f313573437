"""A data frame or an array that is already in memory."""

from typing import Any

import pandas as pd

from unbend.io.table import Table, numbered_heading, require_unique, unused_heading
from unbend.metrics.columns import as_frame

LABELS_KEY = "unbend_labels"  # in `frame.attrs`: columns that are labels, though they hold numbers


def read(X: Any) -> Table:
    """An index names the rows, unless it only counts them."""
    frame = as_frame(X).infer_objects()
    is_named = hasattr(X, "columns")
    headings = [str(h) if is_named else numbered_heading(h) for h in frame.columns]
    require_unique(headings)
    cells = frame.set_axis(headings, axis="columns").reset_index(drop=True)
    for heading, dtype in cells.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            cells[heading] = cells[heading].sparse.to_dense()
        elif dtype == "object" and pd.api.types.infer_dtype(cells[heading]) == "string":
            cells[heading] = cells[heading].astype("string[pyarrow]")
    labels = tuple(heading for heading in frame.attrs.get(LABELS_KEY, ()) if heading in cells)
    index = frame.index
    if index.name is None and pd.api.types.is_integer_dtype(index) and not _names_columns(frame):
        return Table(cells, has_header=is_named, labels=labels)
    name = unused_heading(str(index.name or "row"), headings)
    names = pd.Series(index.to_flat_index(), name=name)
    cells = pd.concat([names, cells], axis="columns")
    return Table(cells, has_header=is_named, identifiers=(name,), labels=labels)


def _names_columns(frame: pd.DataFrame) -> bool:
    """As the numbers down the side of a matrix do."""
    return not isinstance(frame.index, pd.RangeIndex) and set(frame.index) == set(frame.columns)
