"""A fitted model's answers for a Dask collection, as another one."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.running import check_resources
from unbend.core.types import Array
from unbend.distributed.blocks import in_whole_rows, n_rows_of
from unbend.distributed.tasks import call, shipped
from unbend.methods.fitting import FittedMap, axis_names


def for_a_worker(fitted: FittedMap) -> FittedMap:
    """Dask runs blocks side by side, so each takes one thread."""
    return fitted.with_settings(n_jobs=1, verbose=False)


def without_rows(X: Any) -> Any:
    """A table in memory with the same columns."""
    return X._meta if hasattr(X, "columns") else np.empty((0, in_whole_rows(X).shape[1]))


def lazily(model: FittedMap, method: str, X: Any) -> Any:
    """`transform`, `novelty` or `predict`. A data frame keeps its index."""
    check_resources(model.settings.n_jobs, model.settings.device)
    X, is_frame = in_whole_rows(X), hasattr(X, "columns")
    if method == "transform":
        is_single = all(dtype == np.float32 for dtype in (X.dtypes if is_frame else [X.dtype]))
        empty: Array = np.empty((0, model.embedding_.shape[1]), np.float32 if is_single else float)
    else:
        empty = np.empty(0, np.intp if method == "predict" else float)
    work = partial(_answer, for_a_worker(model), method, empty)
    if is_frame:
        names = axis_names(empty.shape[1]) if empty.ndim == 2 else method
        work = partial(_with_index, work, names)
        return X.map_partitions(_on_block, shipped(work), meta=work(X._meta))
    shape = {"chunks": (X.chunks[0], empty.shape[1:])} if empty.ndim == 2 else {"drop_axis": 1}
    return X.map_blocks(_on_block, shipped(work), dtype=empty.dtype, meta=empty, **shape)


def _on_block(rows: Any, work: bytes) -> Any:
    return call(work, rows)


def _answer(model: Any, method: str, empty: Array, rows: Any) -> Array:
    return np.asarray(getattr(model, method)(rows), empty.dtype) if n_rows_of(rows) else empty


def _with_index(work: Any, names: Any, rows: pd.DataFrame) -> pd.DataFrame | pd.Series:
    values = work(rows)
    if values.ndim == 2:
        return pd.DataFrame(values, rows.index, names)
    return pd.Series(values, rows.index, name=names)
