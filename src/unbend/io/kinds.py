"""What a table of cells stands for: features, distances, similarities, edges or curves."""

import numpy as np
import pandas as pd

from unbend.core.errors import Ambiguous, spell
from unbend.core.tables import spread_sample
from unbend.io.matrices import names_its_columns_after_rows, square_matrix, unmatched_names
from unbend.io.roles import Roles
from unbend.io.wording import listed
from unbend.metrics.precomputed import by_way_of_a_third

_MOST_ZEROS = 0.25  # of the pairs; more would say that most things are one and the same
_MOST_SHORTCUTS = 0.1  # of the pairs, whose way a third row halves
_FEWEST_POINTS = 20
_ROUGHEST = 0.05  # the mean squared step, over the variance of its row; noise has 2


def kind_of_cells(roles: Roles) -> str:
    """A square whose rows and columns have the same names is a matrix; its diagonal says which."""
    if not is_a_matrix(roles):
        if unmatched := unmatched_names(roles):
            raise Ambiguous(
                f"The rows and columns have the same names, except for {listed(unmatched)}.",
                "For a matrix, remove those or give each both a row and a column. ",
                spell("Or use {kind:table}."),
                kind="table",
            )
        return "curves" if _are_curves(roles) else "table"
    matrix = square_matrix(roles, "matrix")
    diagonal = np.nan_to_num(matrix.diagonal())
    if np.mean((diagonal > 0) & (diagonal >= np.fmax.reduce(matrix, axis=1))) > 0.5:
        return "similarities"
    if (doubt := _why_not_distances(matrix, diagonal)) is None:
        return "distances"
    raise Ambiguous(
        f"The rows and columns have the same names, but {doubt}.",
        spell("Say what the values are: {kind:similarities} (larger is closer), "),
        spell("{kind:distances} or {kind:table}."),
        kind=_likeliest_kind(matrix, diagonal),
    )


def is_a_matrix(roles: Roles) -> bool:
    """Without names to go by, only perfect symmetry is sure to be no accident."""
    n_rows, n_columns = roles.features.shape
    if n_rows != n_columns or n_rows < 3 or roles.categorical:
        return False
    if names_its_columns_after_rows(roles):
        return True
    values = roles.features.to_numpy()
    missing, above = np.isnan(values), ~np.tri(n_rows, dtype=bool)
    is_triangle = missing[above].all() != missing.T[above].all()
    return is_triangle or np.array_equal(values, values.T, equal_nan=True)


def _are_curves(roles: Roles) -> bool:
    """Their headings are numbers in order, and each value is close to the one before."""
    if roles.features.shape[1] < _FEWEST_POINTS or roles.categorical:
        return False
    steps = np.diff(pd.to_numeric(roles.features.columns, errors="coerce"))
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    from unbend.metrics.splines import LEAST_KNOTS  # slow to import

    counts = roles.features.count(axis="columns")
    if counts.between(1, LEAST_KNOTS - 1).any() or not counts.any():
        return False
    rows = roles.features.iloc[spread_sample(len(counts), 200)].astype(float)
    roughness = (rows.diff(axis="columns") ** 2).mean(axis="columns") / rows.var(axis="columns")
    return bool(roughness.median() < _ROUGHEST)


def _why_not_distances(matrix: np.ndarray, diagonal: np.ndarray) -> str | None:
    if np.isinf(matrix).any():
        return "some values are infinite, which only the diagonal of similarities may be"
    if diagonal.any():
        return "the diagonal is neither zero nor the largest"
    if (matrix < 0).any():
        return "some values are negative"
    if np.count_nonzero(matrix == 0) - len(matrix) > _MOST_ZEROS * matrix.size:
        return "many pairs are at zero, as in a network"
    if not np.allclose(matrix, matrix.T, rtol=1e-3, atol=0, equal_nan=True):
        return "the two directions differ, as in counts of links"
    return None


def _likeliest_kind(matrix: np.ndarray, diagonal: np.ndarray) -> str:
    """Distances may differ by direction, but the direct way is still mostly the shortest."""
    if diagonal.any():
        return "similarities" if diagonal.mean() > np.nanmean(matrix) else "table"
    rows = spread_sample(len(matrix), 100)
    sample = matrix[np.ix_(rows, rows)]
    has_shortcuts = np.mean(sample > 2 * by_way_of_a_third(sample)) > _MOST_SHORTCUTS
    is_sparse = np.mean(matrix == 0) - 1 / len(matrix) > _MOST_ZEROS
    return "similarities" if is_sparse or has_shortcuts or (matrix < 0).any() else "distances"
