"""What every reader returns."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from unbend.core.errors import InputError


def _row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Table:
    """A file's cells, before any column has a role."""

    cells: pd.DataFrame  # unique text headings; the index counts the rows from 0
    has_header: bool = True
    has_types: bool = True  # otherwise every cell is text as typed, and may spell a number
    decimal: str = "."
    identifiers: tuple[str, ...] = ()  # columns that the file itself marks as row names
    color: str | None = None  # the label to colour by unless told otherwise
    method: str | None = None  # the method to use unless told otherwise
    locate: Callable[[int], str] = _row_number  # where a person would look for a row


def numbered_heading(position: int) -> str:
    return f"column_{position + 1}"


def unused_heading(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, with as many underscores after it as set it apart."""
    taken = set(taken)
    while wanted in taken:
        wanted += "_"
    return wanted


def require_unique(headings: Sequence[str]) -> None:
    for heading, count in Counter(headings).items():
        if count > 1:
            raise InputError(f"{count} columns are named {heading!r}. Give each its own name.")
