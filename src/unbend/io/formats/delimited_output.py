"""Writing CSV and TSV in which text stays text."""

import csv
from typing import BinaryIO

import pandas as pd

from unbend.io.numbers import NUMBER

# What a spreadsheet would run. A plain number or a lone sign is harmless.
_FORMULA_START = rf"(?s)^(?!{NUMBER}\Z)(?=\s*[-+=@].)"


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
