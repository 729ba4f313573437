"""What a table of cells stands for: features, distances, similarities, edges or curves."""

import numpy as np

from unbend.core.errors import InputError
from unbend.io.matrices import (
    names_its_columns_after_rows,
    square_matrix,
    unmatched_names,
    without_spare_columns,
)
from unbend.io.roles import Roles
from unbend.io.wording import listed

_MOST_ZEROS = 0.25  # of the pairs; more would say that most things are one and the same


def kind_of_cells(roles: Roles) -> str:
    """A square whose rows and columns have the same names is a matrix; its diagonal says which."""
    roles = without_spare_columns(roles)
    if not _is_a_matrix(roles):
        if unmatched := unmatched_names(roles):
            raise InputError(
                f"The rows and columns have the same names, except for {listed(unmatched)}. For a "
                "matrix, remove those or give each both a row and a column. Or use --kind table."
            )
        return "table"
    matrix = square_matrix(roles, "matrix")
    diagonal = np.nan_to_num(matrix.diagonal())
    if np.mean((diagonal > 0) & (diagonal >= np.fmax.reduce(matrix, axis=1))) > 0.5:
        return "similarities"
    if (doubt := _why_not_distances(matrix, diagonal)) is None:
        return "distances"
    raise InputError(
        f"The rows and columns have the same names, but {doubt}. Say what the values are: "
        "--kind similarities (larger is closer), --kind distances or --kind table."
    )


def _is_a_matrix(roles: Roles) -> bool:
    """Without names to go by, only perfect symmetry is sure to be no accident."""
    n_rows, n_columns = roles.features.shape
    if n_rows != n_columns or n_rows < 3 or roles.categorical:
        return False
    values = roles.features.to_numpy()
    return names_its_columns_after_rows(roles) or np.array_equal(values, values.T, equal_nan=True)


def _why_not_distances(matrix: np.ndarray, diagonal: np.ndarray) -> str | None:
    if diagonal.any():
        return "the diagonal is neither zero nor the largest"
    if (matrix < 0).any():
        return "some values are negative"
    if np.count_nonzero(matrix == 0) - len(matrix) > _MOST_ZEROS * matrix.size:
        return "many pairs are at zero, as in a network"
    if not np.allclose(matrix, matrix.T, rtol=1e-3, atol=0, equal_nan=True):
        return "the two directions differ, as in counts of links"
    return None
