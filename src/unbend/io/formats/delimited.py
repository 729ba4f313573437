"""CSV and its relatives. PyArrow parses the cells; `delimited_layout` says where they are."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unbend.core.errors import InputError
from unbend.io.formats.delimited_layout import Layout, Record, find_layout, records
from unbend.io.numbers import NUMBER
from unbend.io.table import Table

_ENCODING = "utf-8-sig"
_HEAD_LINES = 60
_HEAD_CHARACTERS = 500_000
_BLOCK_BYTES = 16 << 20  # a line must fit in one block, and wide tables have long lines
# What a spreadsheet would run. A plain number or a lone sign is harmless.
_FORMULA_START = rf"(?s)^(?!{NUMBER}\Z)(?=\s*[-+=@].)"


def read(path: Path) -> Table:
    """Every cell as the text that was typed."""
    try:
        layout = find_layout(_head(path))
        cells = _parse(path, layout)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text: it has the byte {error.object[error.start]:#x}. "
            'Save it as UTF-8 (in a spreadsheet, choose "CSV UTF-8").'
        ) from error
    return Table(
        cells.to_pandas(types_mapper=pd.ArrowDtype),
        has_header=layout.has_header,
        has_types=False,
        decimal=layout.decimal,
        identifiers=layout.identifiers,
        locate=partial(_locate, path, layout),
    )


def write_csv(frame: pd.DataFrame, file: BinaryIO, separator: str = ",") -> None:
    defused = pd.DataFrame({heading: _defuse(column) for heading, column in frame.items()})
    header = list(_defuse(frame.columns.to_series()))
    # Minimal quoting overlooks a carriage return, which readers would take for the row's end.
    texts = defused.select_dtypes("string")
    has_return = any(texts[heading].str.contains("\r", regex=False).any() for heading in texts)
    defused.to_csv(
        file,
        sep=separator,
        header=header,
        index=False,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL,
    )


def write_tsv(frame: pd.DataFrame, file: BinaryIO) -> None:
    write_csv(frame, file, separator="\t")


def _defuse(column: pd.Series) -> pd.Series:
    """Put an apostrophe, the spreadsheet's mark for text, before would-be formulas."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype(object).map(str, na_action="ignore").astype(pd.StringDtype("python"))
    return text.str.replace(_FORMULA_START, "'", regex=True)


def _head(path: Path) -> list[str]:
    """Enough lines to show the layout, and few where they are very long."""
    with path.open(encoding=_ENCODING, newline="") as file:
        lines = list(islice(file, 5))
        return lines + file.readlines(_HEAD_CHARACTERS)[:_HEAD_LINES]


def _parse(path: Path, layout: Layout) -> pa.Table:
    try:
        with path.open("rb") as file:
            cells = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    skip_rows=layout.first_line - 1,
                    column_names=layout.headings,
                    block_size=_BLOCK_BYTES,
                    encoding=_ENCODING,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=True,
                    invalid_row_handler=_skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(layout.headings, pa.string())
                ),
            )
    except pa.ArrowInvalid as error:
        _require_sound_lines(path, layout)
        raise InputError(f"Cannot read {path}: {error}") from error
    # PyArrow lets a quote that was never closed swallow the lines after it.
    if any(pc.any(pc.match_substring(column, "\n")).as_py() for column in cells.columns):
        _require_sound_lines(path, layout)
    return cells


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip(" \t,;|") else "skip"


def _data_records(path: Path, layout: Layout, strict: bool = False) -> Iterator[Record]:
    """The rows that PyArrow keeps, with their line numbers, which it does not. For messages."""
    with path.open(encoding=_ENCODING, newline="") as file:
        for record in records(file, layout.separator, strict):
            is_kept = record.filled or len(record.cells) == len(layout.headings)
            if record.line >= layout.first_line and is_kept:
                yield record


def _locate(path: Path, layout: Layout, row: int) -> str:
    return f"line {next(islice(_data_records(path, layout), row, None)).line}"


def _require_sound_lines(path: Path, layout: Layout) -> None:
    for record in _data_records(path, layout, strict=True):
        if len(record.cells) != len(layout.headings):
            raise layout.uneven(record)
