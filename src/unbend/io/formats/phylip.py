"""PHYLIP distance matrices: a count, then each row's name and distances, wrapped anywhere."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.io.formats.text import Text
from unbend.io.formats.triangles import mirrored, square_table
from unbend.io.sources import Source
from unbend.io.table import Table

Line = tuple[int, str]  # with its number

_COUNT = re.compile(r"\s*(\d{1,9})[\s,;]*")
_NAME_WIDTH = 10
_ROW_LENGTHS: dict[str, Callable[[int, int], int]] = {
    "square": lambda row, size: size,
    "lower": lambda row, size: row,
    "lower with its diagonal": lambda row, size: row + 1,
    "upper": lambda row, size: size - row - 1,
    "upper with its diagonal": lambda row, size: size - row,
}


class _Misfit(Exception):
    """The line at which a layout stops fitting, and why."""


def begins_like_phylip(head: list[str]) -> bool:
    """A count, and then lines that spaces divide. A column of numbers has no name or space."""
    first, *rest = [line.strip() for line in head if line.strip()][:4] or [""]
    if not first.isdecimal() or len(rest) < 2 or any(mark in rest[-1] for mark in ",;|"):
        return False
    return int(first) > 1 and (len(rest[0].split()) > 2 or rest[0][0].isalpha())


def read(source: Source) -> Table:
    return read_text(Text.of(source))


def read_text(text: Text) -> Table:
    with text.open() as file:
        lines = [(number, line.rstrip()) for number, line in enumerate(file, 1) if line.strip()]
    if not lines or not (count := _COUNT.fullmatch(lines[0][1])) or int(count[1]) < 2:
        raise InputError(
            f"{text.source} does not begin with its number of rows alone, as a PHYLIP distance "
            "matrix does. If it holds aligned sequences, compute their distances first."
        )
    misfits = []
    for layout, split in product(_ROW_LENGTHS, (_at_first_gap, _at_fixed_width)):
        try:
            names, values, starts = _rows(lines[1:], int(count[1]), _ROW_LENGTHS[layout], split)
        except _Misfit as misfit:
            misfits.append(misfit.args)
            continue
        matrix = np.array(values) if layout == "square" else mirrored(values, "lower" in layout)
        return replace(square_table(names, matrix, starts), kind="distances")
    cause = max(misfits, key=lambda misfit: misfit[0])[1]
    raise InputError(
        f"{text.source} is not a whole PHYLIP matrix of {int(count[1]):,} rows: {cause}. "
        "Mend it, or write it again."
    )


def _rows(
    lines: list[Line],
    size: int,
    length: Callable[[int, int], int],
    split: Callable[[str], tuple[str, str]],
) -> tuple[list[str], list[Array], list[int]]:
    names, values, starts, unread = [], [], [], iter(lines)
    for row in range(size):
        number, line = next(unread, (0, ""))
        if not line:
            raise _Misfit(np.inf, f"it ends after {row:,}")
        name, rest = split(line)
        names.append(name.strip())
        starts.append(number)
        found, wanted = _numbers(number, rest), length(row, size)
        while len(found) < wanted and (more := next(unread, None)):
            number = more[0]
            found += _numbers(*more)
        if len(found) != wanted:
            raise _Misfit(number, f"{names[-1]!r} has {len(found):,} distances, not {wanted:,}")
        values.append(np.array(found))
    if extra := next(unread, None):
        raise _Misfit(extra[0], f"more follows on line {extra[0]}")
    return names, values, starts


def _numbers(number: int, text: str) -> list[float]:
    try:
        return [float(cell) for cell in text.split()]
    except ValueError:
        raise _Misfit(number, f"line {number} has {text.strip()[:30]!r} for distances") from None


def _at_first_gap(line: str) -> tuple[str, str]:
    name, _, rest = line.strip().partition("\t" if "\t" in line.strip() else " ")
    return name, rest


def _at_fixed_width(line: str) -> tuple[str, str]:
    return line[:_NAME_WIDTH], line[_NAME_WIDTH:]
