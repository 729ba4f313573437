"""A table in blocks of rows, which no one process holds."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from unbend.core.errors import InputError
from unbend.core.tables import spread_sample
from unbend.core.types import Array
from unbend.core.validation import require_rows
from unbend.distributed.tasks import in_order


@dataclass(eq=False)
class Blocks:
    parts: list[Any]  # delayed tables, or what `read` makes one of
    names: list[str]  # for errors
    read: Callable[[Any], Any] | None = None
    known_sizes: Array | None = None

    @classmethod
    def of(cls, X: Any) -> "Blocks":
        """Of a Dask array or data frame."""
        X = in_whole_rows(X)
        parts = list(X.to_delayed() if hasattr(X, "columns") else X.to_delayed().ravel())
        sizes = np.array([np.nan] if hasattr(X, "columns") else X.chunks[0])
        names = [f"block {number}" for number in range(len(parts))]
        return cls(parts, names, known_sizes=None if np.isnan(sizes).any() else sizes)

    @property
    def sizes(self) -> Array:
        if self.known_sizes is None:
            self.known_sizes = np.array([count or 0 for count in self.each("Counting", n_rows_of)])
        return self.known_sizes

    def __len__(self) -> int:
        return int(self.sizes.sum())

    def each(
        self, description: str, work: Callable[..., Any], *own: Sequence[Any]
    ) -> Iterator[Any]:
        """`work(rows, ...)` for each block, with its item of each of `own`. None if it is empty."""
        on_block = partial(_on_block, self.read, work)
        return in_order(description, on_block, self.parts, self.names, *own)

    def total(self, description: str, work: Callable[..., Any], *own: Sequence[Any]) -> Any:
        results = self.each(description, work, *own)
        return reduce(operator.add, (result for result in results if result is not None))

    def gather(self, description: str, work: Callable[..., Any], *own: Sequence[Any]) -> Any:
        """The few rows that `work` picks from each block, as one table."""
        tables = [table for table in self.each(description, work, *own) if table is not None]
        require_rows(sum(map(n_rows_of, tables)), 2, "A map")
        if isinstance(tables[0], pd.DataFrame):
            return pd.concat(tables, ignore_index=True)
        return (scipy.sparse.vstack if scipy.sparse.issparse(tables[0]) else np.vstack)(tables)

    def take(self, rows: Array) -> Any:
        """Of ascending row numbers."""
        starts = np.cumsum(self.sizes) - self.sizes
        shares = np.split(rows, np.searchsorted(rows, starts[1:]))
        own = [share - start for share, start in zip(shares, starts, strict=True)]
        return self.gather("Sampling", rows_of, own)

    def spread(self, size: int) -> Any:
        """The rows that `spread_sample` would take from the whole table."""
        return self.take(spread_sample(len(self), size))

    def split(self, values: Array) -> list[Array]:
        """One value a row, block by block."""
        return np.split(values, np.cumsum(self.sizes)[:-1])


@contextmanager
def naming(block: str) -> Iterator[None]:
    """An error counts rows within its block, and so must say which."""
    try:
        yield
    except ValueError as error:
        cause = error if isinstance(error, InputError) else " ".join(str(error).split())
        raise InputError("" if block in str(error) else f"In {block}: ", cause) from error


def in_whole_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise InputError(f"The input must be a table, of rows and columns; got ndim={X.ndim}.")
    return X if hasattr(X, "columns") else X.rechunk({1: -1})


def n_rows_of(table: Any) -> int:
    return int(table.shape[0])


def rows_of(table: Any, rows: Array) -> Any:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def _on_block(
    read: Callable[[Any], Any] | None, work: Callable[..., Any], part: Any, name: str, *own: Any
) -> Any:
    with naming(name):
        rows = read(part) if read else part
        return work(rows, *own) if n_rows_of(rows) else None
