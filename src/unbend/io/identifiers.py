"""Which columns identify something, even if they hold numbers."""

import re

import numpy as np
import pandas as pd

from unbend.io.table import Table, as_text, is_blank

# id, Sample ID, patient_id, cellId and the like, but not lipid, FLUID or heat_index.
_ID_HEADING = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|row|name)|.*[a-z]I[Dd]")
_SHORTEST_COUNTER = 5


def sounds_like_identifier(heading: str) -> bool:
    return bool(_ID_HEADING.fullmatch(heading))


def find_identifiers(table: Table, free: list[str]) -> list[str]:
    first, marked = table.cells.columns[0], set(table.identifiers)
    if table.has_header and _repeats_the_headings(table, first):  # then ID may well be Idaho
        return [heading for heading in free if heading in marked or heading == first]
    if table.has_header and first in free and _counts_rows(table, first):
        marked.add(first)
    return [heading for heading in free if heading in marked or sounds_like_identifier(heading)]


def names_each_row(table: Table, heading: str) -> bool:
    names = _filled(table.cells[heading])
    return names.is_unique and len(names) > len(table.cells) / 2


def _repeats_the_headings(table: Table, heading: str) -> bool:
    """As the names down the side of a matrix do."""
    if not 2 < len(table.cells) < len(table.cells.columns):
        return False
    names = as_text(table.cells[heading]).str.strip()
    return names.is_unique and bool(names.isin(list(table.cells)).all())


def _counts_rows(table: Table, heading: str) -> bool:
    """Whether a column goes up by one with every row, as site numbers or years do."""
    if table.has_types and not pd.api.types.is_integer_dtype(table.cells[heading]):
        return False
    text = _filled(table.cells[heading]).str.strip()
    if len(text) < _SHORTEST_COUNTER or not text.str.fullmatch("[0-9]{1,18}").all():
        return False
    return bool((np.diff(text.astype("int64[pyarrow]").to_numpy()) == 1).all())


def _filled(column: pd.Series) -> pd.Series:
    return as_text(column)[~is_blank(column)]
