"""`--labels`: more columns about the same rows, from another file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify, spell
from unbend.io.roles import Roles
from unbend.io.table import Table, as_text, is_blank, unused_heading
from unbend.io.wording import counted, listed


def matched_labels(labels: Table, roles: Roles, taken: list[str]) -> Table:
    """Their rows at the positions of the input's, without the column that names them."""
    labels = labels.as_typed(labels.cells.columns)
    key, positions = _positions(labels, roles)
    cells = labels.cells.drop(columns=[key] if key else list(labels.identifiers))
    whole = cells.select_dtypes(np.int64).columns  # missing values would make these floats
    cells = cells.astype(dict.fromkeys(whole, "Int64"))
    cells = cells.reindex(positions).set_axis(roles.features.index)
    cells.columns = [unused_heading(heading, taken) for heading in cells]
    found = pd.Series(positions, roles.features.index)
    return replace(
        labels,
        cells=cells.reindex(range(cells.index.max() + 1)),
        locate=lambda row: f"{labels.locate(found[row])} of the labels",
        spelling=None,
    )


def _positions(labels: Table, roles: Roles) -> tuple[str | None, np.ndarray]:
    """The column of names, and where each row of the input is in it, or -1."""
    n_rows = len(roles.features)
    if roles.names is None:
        if len(labels.cells) != n_rows:
            raise InputError(
                f"The input's {n_rows:,} rows have no names to match the {len(labels.cells):,} of ",
                spell("{labels} by. Name them with {id}, or give a header and then one label "),
                "for each, in order.",
            )
        notify("The rows have no names, so the labels were taken in their order.")
        return None, np.arange(n_rows)
    names = as_text(roles.names).str.strip()
    keys = {heading: as_text(column).str.strip() for heading, column in labels.cells.items()}
    key = _key_heading(keys, names)
    known = keys[key][~is_blank(keys[key])]
    known = known[known.isin(names) & ~labels.cells.loc[known.index].duplicated()]
    if (repeated := known.duplicated()).any():
        row = repeated.idxmax()
        raise InputError(
            spell("{labels} has {} again on {}, ", repr(known[row]), labels.locate(row)),
            "with other values. Keep one of the two.",
        )
    found = pd.Index(known).get_indexer(names)
    if (found < 0).any():
        missing = names[found < 0]
        notify(f"The labels lack {counted(len(missing), 'row')}: {listed(missing)}.")
    return key, np.where(found < 0, -1, known.index[found])


def _key_heading(keys: dict[str, pd.Series], names: pd.Series) -> str:
    """Row numbers or codes can match by chance, so a heading like the input's comes first."""
    matches = {h: count for h, key in keys.items() if (count := names.isin(key).sum())}
    if not matches:
        raise InputError(
            spell("No column of {labels} holds the row names ({}). ", listed(names)),
            spell("Give it one, or name the rows by another column with {id}."),
        )
    if alike := [h for h in matches if h.casefold() == str(names.name).casefold()]:
        return alike[0]
    likely = [h for h in matches if 2 * matches[h] > max(matches.values())]
    likely = [h for h in likely if keys[h][keys[h].isin(names)].is_unique] or likely
    if any(not keys[heading].equals(keys[likely[0]]) for heading in likely):
        raise InputError(
            spell("In {labels}, any of {} could hold the row names. ", listed(likely)),
            f"Give the right one the heading {names.name!r}.",
        )
    notify(f"Joined the labels by their column {likely[0]!r}.")
    return likely[0]
