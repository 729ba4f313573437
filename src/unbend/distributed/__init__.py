"""Everything that knows of Dask. This file alone can be imported without it."""

from typing import Any


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")
