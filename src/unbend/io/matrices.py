"""A table whose features are a value for each pair of its rows."""

import numpy as np

from unbend.core.errors import InputError, spell
from unbend.io.roles import Roles
from unbend.io.table import select
from unbend.io.wording import counted


def names_its_columns_after_rows(roles: Roles) -> bool:
    if roles.names is None or len(roles.names) != roles.features.shape[1]:
        return False
    return set(_row_names(roles)) == set(roles.features)


def unmatched_names(roles: Roles) -> list[str]:
    """What keeps a table from being a matrix, if most of its rows and columns do share names."""
    if len(roles.features) > 2 * roles.features.shape[1]:
        return []
    rows, columns = set(_row_names(roles)), set(roles.features)
    # Any table may number both its rows and its columns.
    shared = {name for name in rows & columns if not name.isdigit()}
    return sorted(rows ^ columns) if len(shared) > max(2, len(rows ^ columns)) else []


def columns_in_row_order(roles: Roles) -> list[str]:
    return _row_names(roles) if names_its_columns_after_rows(roles) else list(roles.features)


def square_matrix(roles: Roles, kind: str) -> np.ndarray:
    """With its columns in the order of its rows. An empty cell takes its mirror image's value."""
    n_rows, n_columns = roles.features.shape
    if n_rows != n_columns or roles.categorical:
        raise InputError(
            f"A matrix of {kind} must be square, but this has {counted(n_rows, 'row')} and "
            f"{counted(n_columns, 'column')} of numbers. ",
            spell("Name other columns in {id} or {exclude}, or use {kind:table}."),
        )
    matrix = select(roles.features, columns_in_row_order(roles)).to_numpy()
    missing = np.isnan(matrix)
    return np.where(missing, matrix.T, matrix) if missing.any() else matrix


def as_distances(matrix: np.ndarray) -> np.ndarray:
    """An empty diagonal is zero, and so is one triangle that was left at zero."""
    diagonal = np.nan_to_num(matrix.diagonal())
    if (diagonal > 1e-3 * np.fmax.reduce(matrix, axis=None)).any():
        row = int(diagonal.argmax())
        raise InputError(
            f"A row is at distance {diagonal[row]:g} from itself, not 0. ",
            spell("If larger values mean closer, use {kind:similarities}."),
            row=row,
        )
    if not np.triu(matrix, 1).any() or not np.tril(matrix, -1).any():
        matrix = matrix + matrix.T
    return np.where(np.eye(len(matrix), dtype=bool), 0, matrix)


def suitable_conversion(similarities: np.ndarray) -> str:
    """Ratings and correlations have a top, which the diagonal shows. Counts of links have none."""
    has_top = np.nan_to_num(similarities.diagonal()).all() or (similarities < 0).any()
    return "subtract" if has_top else "inverse"


def _row_names(roles: Roles) -> list[str]:
    return [] if roles.names is None else [str(name).strip() for name in roles.names]
