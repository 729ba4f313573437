"""The few rows that stand in for all, where the distances among all would be too many."""

from typing import Annotated

import numpy as np

from unbend.core.constraints import Auto, Range
from unbend.core.errors import InputError, notify
from unbend.core.types import Array

LandmarkCount = Annotated[int, Range(2)] | Auto | None


def choose_landmarks(
    setting: int | str | None,
    n_rows: int,
    n_axes: int,
    most_exact: int,
    usual: int,
    rng: np.random.Generator,
) -> Array | None:
    """Random rows, ascending, or None for all. "auto" takes `usual` beyond `most_exact` rows."""
    if isinstance(setting, str):
        setting = max(usual, 4 * n_axes) if n_rows > most_exact else None
        if setting and setting < n_rows:
            notify(
                f"The {n_rows:,} rows were placed from their distances to {setting:,} landmarks. "
                "Set n_landmarks=None to use all pairs."
            )
    if setting is None or setting >= n_rows:
        return None
    if setting <= n_axes:
        raise InputError(f"{n_axes} axes need n_landmarks={n_axes + 1} or more; got {setting}.")
    return np.sort(rng.choice(n_rows, setting, replace=False))
