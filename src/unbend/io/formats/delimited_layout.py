"""How a delimited file is laid out, judged from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import isclose

from unbend.core.errors import InputError, notify
from unbend.io.formats.text import Record, as_number, is_word, records
from unbend.io.table import numbered_heading, require_unique, unused_heading

_POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_CORNERS = ("id", "name")
_YEARS = range(1800, 2200)
_UNLIKELY_SORTED = 6  # measurements fall in order by chance once in 360 rows of this length


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    first_line: int  # of the data
    headings: list[str]
    has_header: bool
    identifiers: tuple[str, ...]

    def uneven(self, record: Record) -> InputError:
        return _uneven(record, len(self.headings), self.separator)


def find_layout(head: list[str], separator: str) -> Layout:
    rows = [record for record in records(head, separator) if record.filled]
    if len(rows) == 1 and sum(map(is_word, rows[0].cells)) < rows[0].filled / 2:
        return _layout(None, rows, len(rows[0].cells), separator)
    if len(rows) < 2:
        raise InputError("The file has fewer than two lines. Give a table with one row per item.")
    width = _usual_width(rows)
    header, data = _split_header(rows, width, separator)
    if not data:
        raise InputError("The file has a header and no rows. Give a table with one row per item.")
    return _layout(header, data, width, separator)


def _layout(header: Record | None, data: list[Record], width: int, separator: str) -> Layout:
    given = _given_headings(header, data, width)
    headings = [name or numbered_heading(position) for position, name in enumerate(given)]
    # pandas and R leave the heading of their row names empty.
    has_row_names = header is not None and given[0] in ("", "Unnamed: 0")
    if has_row_names:
        headings[0] = unused_heading("row", headings)
    require_unique(headings)
    return Layout(
        separator=separator,
        decimal=_decimal_mark(data, separator),
        first_line=header.line + _line_count(header) if header else data[0].line,
        headings=headings,
        has_header=header is not None,
        identifiers=(headings[0],) if has_row_names else (),
    )


def _line_count(record: Record) -> int:
    return 1 + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in record.cells)


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _split_header(
    rows: list[Record], width: int, separator: str
) -> tuple[Record | None, list[Record]]:
    """The header, if there is one, and the data. What comes before them is a title."""
    start = next((i for i, row in enumerate(rows) if not _is_title(row, width)), 0)
    titles, (first, *rest) = rows[:start], rows[start:]
    if len(first.cells) != width:
        raise _uneven(first, width, separator)
    numeric = _numeric_positions(rest, width)
    above = titles[-1] if titles and titles[-1].filled > 1 else None
    if above and above.cells[0].startswith("# ") and len(above.cells) != width:
        above = None  # a comment, and not NumPy's header
    header: Record | None
    if _has_words_over(first, numeric):
        header, data = first, rest
    elif above and width - 1 <= len(above.cells) <= width:
        # NumPy writes its header as a comment, and R leaves out the heading of the row names.
        header, data = titles.pop(), [first, *rest]
    elif _regularity(first, numeric) > _regularity(rest[0], numeric):
        header, data = first, rest
        notify(f"Took the numbers on line {first.line} as a header. If they are data, add one.")
    elif above:
        raise _uneven(above, width, separator)
    else:
        header, data = None, [first, *rest]
        notify(f"Found no header, so line {first.line} is data. If it is one, use words in it.")
    if titles:
        notify(f"Skipped the title above line {(header or first).line}.")
    return header, data


def _has_words_over(row: Record, numeric: list[int]) -> bool:
    """Over the columns of numbers or, if only row numbers are such, over the rest."""
    corner = row.cells[0].strip()
    if not numeric or (numeric == [0] and not corner) or corner.lower() in _CORNERS:
        return True
    return any(is_word(row.cells[position]) for position in numeric)


def _is_title(row: Record, width: int) -> bool:
    """Too short to belong to the table, or one cell that a spreadsheet padded with empty ones."""
    if as_number(row.cells[0]) is not None:
        return False
    is_padded = width > 2 and row.filled == 1
    return len(row.cells) < width or is_padded or row.cells[0].startswith(("# ", "sep="))


def _numeric_positions(rows: list[Record], width: int) -> list[int]:
    even = [row.cells for row in rows if len(row.cells) == width]
    return [
        position
        for position, cells in enumerate(zip(*even, strict=True))
        if sum(as_number(cell) is not None for cell in cells) > sum(map(is_word, cells))
    ]


def _regularity(row: Record, positions: list[int]) -> int:
    """How much numbers resemble years or wavelengths: 2 if evenly spaced, 1 if in order."""
    cells = [row.cells[position] for position in positions if position < len(row.cells)]
    numbers = [number for number in map(as_number, cells) if number is not None]
    steps = [after - before for before, after in pairwise(numbers)]
    if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return 0
    are_years = steps == [1] and numbers[0] in _YEARS
    if (
        numbers == [0, 1]
        or are_years
        or (len(steps) > 1 and all(isclose(step, steps[0]) for step in steps))
    ):
        return 2
    return int(len(numbers) >= _UNLIKELY_SORTED)


def _given_headings(header: Record | None, data: list[Record], width: int) -> list[str]:
    if header is None:
        return [""] * width
    names = [cell.strip() for cell in header.cells]
    names[0] = names[0].removeprefix("# ")
    if len(names) == width:
        return names
    lines_end_with_separator = not any(row.cells[-1].strip() for row in data)
    return [*names, ""] if lines_end_with_separator else ["", *names]


def _decimal_mark(data: list[Record], separator: str) -> str:
    cells = [cell.strip() for row in data for cell in row.cells]
    commas = [cell for cell in cells if "," in cell and _COMMA_NUMBER.fullmatch(cell)]
    points = [cell for cell in cells if "." in cell and _POINT_NUMBER.fullmatch(cell)]
    marked = commas + points
    if separator == ";" and marked and not _count_sure_decimals(marked):
        notify(f"Read {marked[0]} as a decimal. If the mark groups thousands, save without it.")
        return "," if commas else "."
    return "," if _count_sure_decimals(commas) > _count_sure_decimals(points) else "."


def _count_sure_decimals(cells: list[str]) -> int:
    return sum(not _MAYBE_THOUSANDS.fullmatch(cell) for cell in cells)


def _uneven(record: Record, width: int, separator: str) -> InputError:
    return InputError(
        f"Line {record.line} has {len(record.cells)} cells where the table has {width}; "
        f"it starts {separator.join(record.cells)[:40]!r}. "
        f"Mend or remove it, and put quotes around any cell that contains {separator!r}."
    )
