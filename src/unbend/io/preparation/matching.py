"""Finding a model's columns in a new table."""

import re
from collections import Counter
from dataclasses import replace

from unbend.core.errors import InputError, notify
from unbend.io.roles import Choices, assign_roles
from unbend.io.table import Table
from unbend.io.wording import counted, listed


def with_fitted_headings(table: Table, choices: Choices, width: int) -> Table:
    """Columns match by name, in any order and any case; by position only if there are no names.

    `choices.columns` are those of the model, whose own table had `width` columns in all.
    """
    wanted = choices.columns
    has_names = not all(re.fullmatch(r"column_\d+", heading) for heading in wanted)
    if has_names and table.has_header:
        names = _by_name(table, wanted)
    elif table.cells.shape[1] <= width and all(heading in table.cells for heading in wanted):
        return table
    else:
        names = _by_position(table, wanted, choices)
    if not names:
        return table
    table = table.as_typed(
        table.cells.columns if choices.categorical else [choices.id, choices.color]
    )
    displaced = {h: f"{h}_" for h in names.values() if h in table.cells and h not in names}
    return replace(table, cells=table.cells.rename(columns=names | displaced), spelling=None)


def _by_name(table: Table, wanted: list[str]) -> dict[str, str]:
    spare = table.cells.columns.difference(wanted)
    counts = Counter(heading.casefold() for heading in spare)
    by_case = {heading.casefold(): heading for heading in spare if counts[heading.casefold()] == 1}
    absent = [heading for heading in wanted if heading not in table.cells]
    if missing := [heading for heading in absent if heading.casefold() not in by_case]:
        raise InputError(
            f"The new rows lack {counted(len(missing), 'column')} that the map was fitted on: "
            f"{listed(map(repr, missing))}. Add {'it' if len(missing) == 1 else 'them'}, with "
            f"empty cells if the values are unknown. Unused columns: {listed(spare)}."
        )
    return {by_case[heading.casefold()]: heading for heading in absent}


def _by_position(table: Table, wanted: list[str], choices: Choices) -> dict[str, str]:
    found = list(assign_roles(table, Choices(choices.id, choices.color)).features)
    if len(found) != len(wanted):
        raise InputError(
            f"The map was fitted on {counted(len(wanted), 'column')}, and the new rows have "
            f"{len(found):,}: {listed(found)}. Without names on both sides they are matched in "
            "order, so give the same ones."
        )
    if found != wanted:
        notify("Matched the columns in order, as they have no names on one side.")
    return dict(zip(found, wanted, strict=True))
