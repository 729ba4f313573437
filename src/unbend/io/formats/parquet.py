"""Parquet, whose columns come with their types."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from unbend.core.errors import InputError, notify
from unbend.io.sources import Source
from unbend.io.table import Table, require_unique, unused_heading

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_BYTES = (pa.binary(), pa.large_binary())


def read(source: Source) -> Table:
    stored = _load(source)
    index = dict(_pandas_index(stored))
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


def _load(source: Source) -> pa.Table:
    with source.open() as file:
        try:
            stored = pq.ParquetFile(file)
            groups = map(stored.metadata.row_group, range(stored.metadata.num_row_groups))
            n_values = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
            source.require_memory(8 * n_values)
            return stored.read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{source} is not a complete Parquet file ({error}). Export it again."
            ) from error


def _pandas_dtype(stored: pa.DataType) -> pd.ArrowDtype | None:
    """Arrow's types keep whole numbers whole beside gaps, but pandas' own categories work best."""
    return None if pa.types.is_dictionary(stored) else pd.ArrowDtype(stored)


def _pandas_index(stored: pa.Table) -> Iterator[tuple[str, tuple[str, pa.Array]]]:
    """Each level of the index that pandas saved: its stored name, then its heading and values."""
    unnamed = unused_heading("row", stored.column_names)
    for level in (stored.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            yield level, (unnamed if level == "__index_level_0__" else level, stored[level])
            continue
        # A RangeIndex is saved as its bounds. The default one says nothing about the rows.
        values = np.arange(level["start"], level["stop"], level["step"])
        is_default = (level["name"], level["start"], level["step"]) == (None, 0, 1)
        if len(values) == len(stored) and not is_default:
            heading = unused_heading(str(level["name"] or unnamed), stored.column_names)
            yield heading, (heading, pa.array(values))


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
