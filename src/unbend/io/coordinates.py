"""The table that a map is written as."""

import numpy as np
import pandas as pd

from unbend.io.roles import Roles
from unbend.io.table import unused_heading


def restore_empty_rows(embedding: np.ndarray, rows: np.ndarray | None, n_rows: int) -> np.ndarray:
    """One row per input row, with NaN for those that are not among the mapped `rows`."""
    if rows is None:
        return embedding
    positions = np.full((n_rows, embedding.shape[1]), np.nan, dtype=embedding.dtype)
    positions[rows] = embedding
    return positions


def coordinate_frame(
    positions: np.ndarray, roles: Roles, n_observed: np.ndarray | None
) -> pd.DataFrame:
    """Row name, axes, labels and, if there were gaps, the number of values seen in each row."""
    index = roles.features.index
    axes = {f"axis_{number}": axis for number, axis in enumerate(positions.T, start=1)}
    counts = {} if n_observed is None else {"n_observed": n_observed}
    taken = {*axes, *counts}

    def under_a_free_heading(column: pd.Series) -> pd.Series:
        # Our headings are a contract, so an input column that has one of them gives way.
        heading = unused_heading(column.name, taken)
        taken.add(heading)
        return column.rename(heading)

    labels = [under_a_free_heading(label) for _, label in roles.labels.items()]
    names = pd.Series(index + 1, index, name="row") if roles.names is None else roles.names
    parts = [under_a_free_heading(names), pd.DataFrame(axes, index), *labels]
    return pd.concat([*parts, pd.DataFrame(counts, index)], axis="columns")
