"""Parquet, whose columns come with their types."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from unbend.core.errors import InputError, notify
from unbend.io.sources import Source
from unbend.io.table import Table, require_unique, unused_heading

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_UNNAMED = ("__index_level_0__", "__null_dask_index__")
_BUFFER = 2**16  # bytes for each column
_BYTES = (pa.binary(), pa.large_binary())


def read(source: Source) -> Table:
    with _opened(source) as stored:
        source.require_memory(8 * sum(n_values for _, n_values in _group_sizes(stored)))
        whole = stored.read()
    return _as_table(whole, len(whole), 0)


def spans_of_rows(source: Source, most_values: int) -> list[tuple[int, int]]:
    """Runs of small row groups, and slices of large ones."""
    with _opened(source) as stored:
        sizes = _group_sizes(stored)
    stops, held = [0], most_values
    for n_rows, n_values in filter(all, sizes):
        if held + n_values <= most_values:
            stops[-1], held = stops[-1] + n_rows, held + n_values
        else:
            n_slices, held = min(-(-n_values // most_values), n_rows), n_values
            stops += [stops[-1] + n_rows * (i + 1) // n_slices for i in range(n_slices)]
    return list(pairwise(stops))


def read_rows(source: Source, start: int, stop: int) -> Table:
    """In little more memory than these rows take, however large their row group is."""
    with _opened(source, buffer_size=_BUFFER, pre_buffer=False) as stored:
        bounds = np.cumsum([0, *(n_rows for n_rows, _ in _group_sizes(stored))])
        groups = np.flatnonzero((bounds[:-1] < stop) & (bounds[1:] > start)).tolist()
        batches, position = [], bounds[groups[0]]
        for batch in stored.iter_batches(stop - start, groups, use_threads=False):
            if position + len(batch) > start:
                batches.append(batch[max(start - position, 0) : stop - position])
            if (position := position + len(batch)) >= stop:
                break
        rows = pa.Table.from_batches(batches).replace_schema_metadata(stored.schema_arrow.metadata)
    return _as_table(rows, bounds[-1], start)


def _as_table(stored: pa.Table, n_in_file: int, start: int) -> Table:
    index = dict(_pandas_index(stored, n_in_file, start))
    columns = list(index.values())
    categorical = _pandas_categoricals(stored)
    for heading, column in zip(stored.column_names, stored.columns, strict=True):
        if heading in index:
            continue
        if heading in categorical:
            columns.append((heading, column.dictionary_encode()))
        else:
            columns.extend(_flat_columns(heading, column))
    headings = [heading for heading, _ in columns]
    require_unique(headings)
    cells = pa.table(dict(columns)).to_pandas(types_mapper=_pandas_dtype)
    return Table(cells, identifiers=tuple(headings[: len(index)]))


def write(frame: pd.DataFrame, file: BinaryIO) -> None:
    # Without pandas' metadata, each reader gives the columns its own usual types.
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    pq.write_table(table, file)


@contextmanager
def _opened(source: Source, **options: Any) -> Iterator[pq.ParquetFile]:
    with source.open() as file:
        try:
            yield pq.ParquetFile(file, **options)
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{source} is not a complete Parquet file ({error}). Export it again."
            ) from error


def _group_sizes(stored: pq.ParquetFile) -> list[tuple[int, int]]:
    """Each row group's numbers of rows and of values."""
    groups = map(stored.metadata.row_group, range(stored.metadata.num_row_groups))
    return [(g.num_rows, sum(g.column(i).num_values for i in range(g.num_columns))) for g in groups]


def _pandas_dtype(stored: pa.DataType) -> pd.ArrowDtype | None:
    """Arrow's integers can hold missing values, but pandas' own categories work best."""
    return None if pa.types.is_dictionary(stored) else pd.ArrowDtype(stored)


def _pandas_index(
    stored: pa.Table, n_in_file: int, start: int
) -> Iterator[tuple[str, tuple[str, pa.Array]]]:
    """Each level of the index that pandas saved: its stored name, then its heading and values."""
    unnamed = unused_heading("row", stored.column_names)
    for level in (stored.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            yield level, (unnamed if level in _UNNAMED else level, stored[level])
            continue
        # A RangeIndex is saved as its bounds. The default one says nothing about the rows.
        values = range(level["start"], level["stop"], level["step"])
        is_default = (level["name"], level["start"], level["step"]) == (None, 0, 1)
        if len(values) == n_in_file and not is_default:
            heading = unused_heading(str(level["name"] or unnamed), stored.column_names)
            yield heading, (heading, pa.array(values[start : start + len(stored)], pa.int64()))


def _pandas_categoricals(stored: pa.Table) -> set[str]:
    """Parquet stores numbered categories, such as clusters, as if they were measurements."""
    described = (stored.schema.pandas_metadata or {}).get("columns", [])
    return {column["field_name"] for column in described if column["pandas_type"] == "categorical"}


def _flat_columns(heading: str, column: pa.ChunkedArray) -> list[tuple[str, pa.ChunkedArray]]:
    """The column itself or, for vectors such as embeddings, one column per component."""
    if not pa.types.is_nested(column.type) and column.type not in _BYTES:
        return [(heading, column)]
    if isinstance(column.type, _LISTS) and pa.types.is_primitive(column.type.value_type):
        lengths = pc.unique(pc.list_value_length(column)).drop_null().to_pylist()
        if len(lengths) == 1:
            return [(f"{heading}[{i}]", pc.list_element(column, i)) for i in range(lengths[0])]
    notify(f"Left out column {heading!r}: only plain values and vectors of one length are read.")
    return []
