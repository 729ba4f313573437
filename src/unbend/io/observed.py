"""The rows of a file that can be mapped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, spell


@dataclass(frozen=True)
class Observed:
    """The rows that can be mapped."""

    values: pd.DataFrame  # a frame of features or of distances
    rows: np.ndarray | None = None  # their positions in the input; None if they are all of it
    counts: np.ndarray | None = None  # values seen in each input row; None if none is missing

    def among(self, whole: Any) -> Any:
        """These rows of a frame or series that has all of the input's."""
        return whole if self.rows is None else whole.iloc[self.rows]


def refuse_infinity(features: pd.DataFrame, locate: Callable[[int], str]) -> None:
    numbers = features.select_dtypes("floating")
    infinite = np.isinf(numbers.to_numpy(dtype=None if numbers.size else float))
    if infinite.any():
        row, column = np.unravel_index(infinite.argmax(), infinite.shape)
        raise InputError(
            f"Column {numbers.columns[column]!r} is infinite on {locate(numbers.index[row])}. ",
            spell("Correct or empty the cell, or leave the column out with {exclude}."),
        )
