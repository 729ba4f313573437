"""`explore(X, labels=)`: labels that are in memory."""

from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError
from unbend.io.formats import frame as frames
from unbend.io.inputs import Input
from unbend.io.table import unused_heading


def heading_in(X: Any, labels: Any) -> str | None:
    """The column of `X` that `labels` names, or is. As a feature, it would leak into the maps."""
    if isinstance(labels, str):
        return labels
    if isinstance(X, pd.DataFrame) and isinstance(labels, pd.Series) and labels.name in X:
        own = labels.reindex(X.index) if labels.index.is_unique else labels
        return str(labels.name) if own.equals(X[labels.name]) else None
    return None


def with_given_labels(data: Input, X: Any, labels: Any) -> Input:
    frame = _as_frame(labels)
    is_indexed = isinstance(labels, pd.Series | pd.DataFrame)
    holds_rows = (
        isinstance(X, pd.DataFrame) and not data.network and X.index.isin(frame.index).all()
    )
    if is_indexed and (holds_rows or not isinstance(frame.index, pd.RangeIndex)):
        frame = _in_row_order(frame, data, X)
    if len(frame) != (n_rows := len(data.network.nodes if data.network else data.table.cells)):
        raise InputError(
            f"labels has {len(frame):,} rows, and X has {n_rows:,}. Give one for each."
        )
    taken = [] if data.network else list(data.table.cells)
    headings = [unused_heading(str(heading), taken) for heading in frame]
    joined = frames.read(frame.set_axis(headings, axis="columns").reset_index(drop=True))
    return data.with_labels(joined, color=headings[0] if len(headings) == 1 else None)


def _as_frame(labels: Any) -> pd.DataFrame:
    labels = labels.to_pandas() if hasattr(labels, "to_pandas") else labels
    if isinstance(labels, dict | pd.DataFrame) or np.ndim(labels) == 2:
        return pd.DataFrame(labels)
    return pd.Series(labels).to_frame(getattr(labels, "name", None) or "label")


def _in_row_order(frame: pd.DataFrame, data: Input, X: Any) -> pd.DataFrame:
    """By name, where both sides have names."""
    candidates = [X.index] if isinstance(X, pd.DataFrame) and not data.network else []
    if (names := data.roles.names) is not None:
        candidates.append(
            pd.Index(names if data.network else names.reindex(data.table.cells.index))
        )
    if not candidates or frame.index.equals(candidates[0]):
        return frame
    for rows in candidates:
        if frame.index.is_unique and frame.index.isin(rows).any():
            return frame.reindex(rows)
    raise InputError(
        "The index of labels does not name the rows of X, once each. Give it their names, or give "
        "an array in their order."
    )
