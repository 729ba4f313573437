"""A table whose features are the distances between its rows."""

import numpy as np

from unbend.core.errors import InputError
from unbend.io.roles import Roles
from unbend.io.wording import counted


def names_its_columns_after_rows(roles: Roles) -> bool:
    if roles.names is None or len(roles.names) != roles.features.shape[1]:
        return False
    return set(_row_names(roles)) == set(roles.features)


def distance_matrix(roles: Roles) -> np.ndarray:
    """The square matrix as given, with its columns in the order of its rows."""
    n_rows, n_columns = roles.features.shape
    if n_rows != n_columns:
        raise InputError(
            f"Precomputed distances must be square, but these have {counted(n_rows, 'row')} and "
            f"{counted(n_columns, 'column')} of numbers. Name other columns in --id or --exclude."
        )
    if names_its_columns_after_rows(roles):
        return roles.features[_row_names(roles)].to_numpy()
    return roles.features.to_numpy()


def _row_names(roles: Roles) -> list[str]:
    return [] if roles.names is None else [str(name).strip() for name in roles.names]
