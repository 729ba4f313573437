"""Excel and OpenDocument workbooks. A sheet is laid out as a CSV file is, so it is read as one."""

import io
import re
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile, is_zipfile

import pandas as pd
import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from unbend.core.errors import InputError, notify
from unbend.io.formats.delimited import read_text
from unbend.io.formats.text import Text, as_tab_separated
from unbend.io.sources import Source, unpacked_size
from unbend.io.table import Table

MOST_ROWS = 2**20 - 1  # below the header
_MOST_COLUMNS, _LONGEST_TEXT = 2**14, 2**15 - 1
_LARGEST = {float: float("inf"), int: 10**15}  # a sheet would round a longer identifier
_BYTES_PER_CELL = 100
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')


def read(source: Source) -> Table:
    sheets = _sheets(source)
    tables = [name for name, rows in sheets.items() if _count_rows_with_numbers(rows) > 1]
    name = source.choose_part(list(sheets), tables or list(sheets), "sheet")
    if len(sheets) > 1 and source.part is None:
        notify(f"Read the sheet {name!r}, as no other has a table of numbers.")
    rows = sheets[name]
    used = [column for column in range(len(rows[0])) if any(row[column] != "" for row in rows)]
    text = as_tab_separated([_as_shown(row[column]) for column in used] for row in rows)
    return read_text(Text(replace(source, content=text)))


def write(frame: pd.DataFrame, file: BinaryIO) -> None:
    require_fit(*frame.shape)
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    # XlsxWriter tidies up neither its scratch files nor its ZIP when a write fails.
    with TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options | {"tmpdir": scratch})
        sheet = book.add_worksheet("unbend")
        sheet.freeze_panes(1, 1)
        values = frame.astype(object).where(frame.notna(), None)
        for row, cells in enumerate([tuple(frame), *values.itertuples(index=False)]):
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
    file.write(packed.getbuffer())


def require_fit(n_rows: int, n_columns: int = 1) -> None:
    if n_rows > MOST_ROWS or n_columns > _MOST_COLUMNS:
        raise InputError(
            f"A sheet holds {MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns, and this table is "
            "larger. Write it as .csv or .parquet."
        )


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    """Never `sheet.write`, which takes `{=A1}` for a formula whatever the options say."""
    if cell is None or cell == "":
        return
    if type(cell) in _LARGEST and abs(cell) < _LARGEST[type(cell)]:
        sheet.write_number(row, column, cell)
    elif len(text := str(cell)) <= _LONGEST_TEXT:
        sheet.write_string(row, column, text)
    else:
        raise InputError(
            f"{text[:20]!r}... is longer than the {_LONGEST_TEXT:,} characters that a cell of a "
            "sheet holds. Write .csv or .parquet."
        )


def _sheets(source: Source) -> dict[str, list[list[Any]]]:
    """Those that have a value, and that are visible or were asked for."""
    try:
        with source.open() as file:
            source.require_memory(_memory_needed(file) if is_zipfile(file) else 20 * source.size)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [source.part] if source.part in book.sheet_names else names
        sheets = {n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in names}
    except (CalamineError, BadZipFile) as error:
        raise InputError(
            f"{source} is not a complete workbook ({error}). Save it again as .xlsx, without a "
            "password. If it is text, end its name with .csv; if a model, use unbend project."
        ) from error
    return {name: rows for name, rows in sheets.items() if rows}


def _memory_needed(file: BinaryIO) -> int:
    """One far cell is enough to make a sheet huge, since all that lies before it is filled in."""
    with ZipFile(file) as archive:
        n_cells = 0
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    found = _LAST_CELL.search(sheet.read(4096))
                if found:
                    width = xlsxwriter.utility.xl_cell_to_rowcol(f"{found[1].decode()}1")[1] + 1
                    n_cells += width * int(found[2])
        return max(3 * unpacked_size(archive), _BYTES_PER_CELL * n_cells)


def _count_rows_with_numbers(rows: list[list[Any]]) -> int:
    return sum(any(type(cell) in (float, int) for cell in row) for row in rows)


def _as_shown(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell
