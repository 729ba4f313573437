"""Which columns name the rows, which are features and which are labels."""

import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.categories import as_categories
from unbend.io.numbers import StrayText, numbers_as_asked, numbers_if_numeric
from unbend.io.table import Table
from unbend.io.wording import counted, listed

# id, Sample ID, patient_id, cellId and the like, but not lipid, FLUID or heat_index.
_ID_HEADING = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|row|name)|.*[a-z]I[Dd]")
_SHORTEST_COUNTER = 5
_SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Choices:
    """What the user said about the columns. The rest is worked out."""

    id: str | None = None
    color: str | None = None
    columns: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    text_as_features: bool = False


@dataclass(frozen=True)
class Roles:
    """A table taken apart. All parts share one index: each row's position in the table."""

    names: pd.Series | None  # as typed; None where the rows have no names
    features: pd.DataFrame  # numbers or categories, with NaN for gaps
    labels: pd.DataFrame  # as typed
    color: str | None  # a heading of the table

    @property
    def categorical(self) -> list[str]:
        return list(self.features.select_dtypes("category"))


def assign_roles(table: Table, choices: Choices) -> Roles:
    choices = checked_choices(choices, table)
    cells = table.cells
    if cells.empty:
        raise InputError("The table has no rows. Give a table with one row per item.")
    reserved = {choices.id, choices.color, *choices.exclude, *choices.columns}
    free = [heading for heading in cells if heading not in reserved]
    identifiers = _identifiers(table, free)
    numbers, texts = _sort_columns(table, [h for h in free if h not in identifiers], choices)
    id_heading = choices.id or _row_name_heading(table, identifiers, texts)
    if choices.text_as_features and not choices.columns:
        numbers |= {h: as_categories(as_text(cells[h])) for h in texts if h != id_heading}
    labels = {*identifiers, *texts, choices.color} - {id_heading}
    roles = Roles(
        names=cells[id_heading] if id_heading else None,
        features=_feature_frame(table, numbers, texts),
        labels=cells[[heading for heading in cells if heading in labels]],
        color=choices.color,
    )
    roles = _without_spacer_rows(roles)
    _mention_total_row(roles, table)
    return roles


def checked_choices(choices: Choices, table: Table) -> Choices:
    """The choices with the table's own colour filled in, if they name columns and agree."""
    headings = list(table.cells)
    uses: dict[str, str] = {}
    for option, named in [
        ("--columns", choices.columns),
        ("--exclude", choices.exclude),
        ("--id", [choices.id] if choices.id else []),
        ("--color", [choices.color] if choices.color and choices.color != choices.id else []),
    ]:
        for heading in named:
            _require_heading(heading, headings, option)
            if uses.setdefault(heading, option) != option and uses[heading] != "--exclude":
                raise InputError(f"{heading!r} is in both {uses[heading]} and {option}. Keep one.")
    if choices.color is None and table.color not in uses:
        return replace(choices, color=table.color)
    return choices


def _require_heading(heading: str, headings: list[str], option: str) -> None:
    if heading in headings:
        return
    by_lower_case = {known.lower(): known for known in headings}
    close = get_close_matches(heading.lower(), by_lower_case, n=1)
    hint = f"Did you mean {by_lower_case[close[0]]!r}?" if close else f"It has {listed(headings)}."
    raise InputError(f"{option}: the table has no column {heading!r}. {hint}")


def _identifiers(table: Table, free: list[str]) -> list[str]:
    """The columns that identify something, even if they hold numbers."""
    return [
        heading
        for heading in free
        if heading in table.identifiers
        or _ID_HEADING.fullmatch(heading)
        or (table.has_header and heading == table.cells.columns[0] and _lists_rows(table, heading))
    ]


def _lists_rows(table: Table, heading: str) -> bool:
    return _counts_rows(table, heading) or _repeats_the_headings(table, heading)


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


def _sort_columns(
    table: Table, headings: list[str], choices: Choices
) -> tuple[dict[str, Any], list[str]]:
    """The features' values, and the headings of the text columns."""
    numbers = {heading: _chosen_feature(table, heading) for heading in choices.columns}
    texts = []
    for heading in headings:
        try:
            found = numbers_if_numeric(table, heading)
        except StrayText:
            if choices.columns:  # a fault in a column that was not asked for harms nothing
                continue
            raise
        if found is None:
            texts.append(heading)
        elif not choices.columns:
            numbers[heading] = found
    return numbers, texts


def _chosen_feature(table: Table, heading: str) -> Any:
    """Numbers if it spells them, even as codes; categories if its text is no mere slip."""
    try:
        return numbers_as_asked(table, heading)
    except StrayText:
        numbers_if_numeric(table, heading)
        return as_categories(as_text(table.cells[heading]))


def _row_name_heading(table: Table, identifiers: list[str], texts: list[str]) -> str | None:
    first = table.cells.columns[0]
    if first in identifiers:
        return first
    candidates = [heading for heading in table.cells if heading in (*identifiers, *texts)]
    return next((heading for heading in candidates if _names_each_row(table, heading)), None)


def _names_each_row(table: Table, heading: str) -> bool:
    names = _filled(table.cells[heading])
    return names.is_unique and len(names) > len(table.cells) / 2


def _filled(column: pd.Series) -> pd.Series:
    return as_text(column)[~_is_blank(column)]


def _is_blank(column: pd.Series) -> pd.Series:
    return as_text(column).str.strip() == ""


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("string[pyarrow]").fillna("")


def _feature_frame(table: Table, numbers: dict[str, Any], texts: list[str]) -> pd.DataFrame:
    if not numbers:
        raise InputError(
            f"No column of numbers is left to map (text columns: {listed(texts)}). A table needs "
            "numeric columns, separated in a text file by commas, semicolons or tabs. For "
            "categories use --metric gower, and for links --kind edges."
        )
    chosen = table.cells[list(numbers)]
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in chosen.dtypes):
        return chosen  # already one matrix, which may be large: do not copy it
    return pd.DataFrame(numbers)


def _mention_total_row(roles: Roles, table: Table) -> None:
    if roles.names is None:
        return
    for row, name in roles.names.tail(1).items():
        if str(name).strip(" :").lower() in _SUMMARY_NAMES:
            notify(f"{name!r} on {table.locate(row)} is mapped too. If it is a summary, remove it.")


def _without_spacer_rows(roles: Roles) -> Roles:
    """Drop wholly empty rows, unless rows are unnamed and so known only by their position."""
    if roles.names is None:
        return roles
    spacers = _is_blank(roles.names).to_numpy(dtype=bool, copy=True)
    for _, label in roles.labels.items():
        spacers[spacers] = _is_blank(label[spacers])
    spacers[spacers] = roles.features[spacers].isna().all(axis="columns")
    if not spacers.any():
        return roles
    notify(f"Skipped {counted(spacers.sum(), 'empty row')}.")
    keep = ~spacers
    return Roles(roles.names[keep], roles.features[keep], roles.labels[keep], roles.color)
