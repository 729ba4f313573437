"""Lines split into cells, and which separator splits them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from unbend.core.errors import InputError
from unbend.io.numbers import MISSING_MARKS, NUMBER

SPACES = " "  # any run of spaces and tabs
_SEPARATORS = "\t;|,"  # ties go to the first: the others leave commas free to appear in cells
_NUMBER = re.compile(NUMBER)
_LINES_COUNTED = 20


@dataclass(frozen=True)
class Record:
    line: int  # where it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Record]:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(
        lines, delimiter=separator[0], skipinitialspace=separator.endswith(SPACES), strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if separator == SPACES and cells[:1] == ["#"]:  # a comment's mark is no cell
                cells[:2] = [" ".join(cells[:2])]
            yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Cannot read the row that starts on line {line} ({error}). Close its open quote."
        ) from error


def find_separator(head: list[str]) -> str:
    """One character, perhaps with a space after it.

    Spaces are common inside cells, so alone they separate only if they lay bare more numbers.
    """
    even = {separator: _even_records(head, separator) for separator in _SEPARATORS + SPACES}
    best = max(_SEPARATORS, key=even.__getitem__)
    if even[SPACES] >= max(1, even[best]) and (
        even[best] <= 0 or _count_numbers(head, SPACES) > _count_numbers(head, best)
    ):
        return SPACES
    text = "".join(head[-_LINES_COUNTED:])
    is_spaced = even[best] > 0 and text.count(best + SPACES) > 0.9 * text.count(best)
    return best + SPACES if is_spaced else best


def as_tab_separated(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(rows)
    return text.getvalue().encode()


def as_number(cell: str) -> float | None:
    spelled = cell.strip().replace(",", ".")
    return float(spelled) if _NUMBER.fullmatch(spelled) else None


def is_word(cell: str) -> bool:
    return as_number(cell) is None and cell.strip().lower() not in MISSING_MARKS


def _even_records(head: list[str], separator: str) -> int:
    """How many records this separator splits into one and the same number of cells."""
    try:
        widths = Counter(len(row.cells) for row in records(head, separator) if len(row.cells) > 1)
    except InputError:  # the wrong separator makes a wide line into one oversized cell
        return -1
    return max(widths.values(), default=0)


def _count_numbers(head: list[str], separator: str) -> int:
    rows = records(head[-_LINES_COUNTED:], separator)
    return sum(as_number(cell) is not None for row in rows for cell in row.cells)
