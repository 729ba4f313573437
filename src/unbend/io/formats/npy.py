"""NumPy's .npy: one array of numbers, one row per item."""

from pathlib import Path

import numpy as np
import pandas as pd

from unbend.core.errors import InputError, notify
from unbend.io.table import Table, numbered_heading


def read(path: Path) -> Table:
    array = _load(path)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {array.dtype} values. Save an array of real numbers.")
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{path} has shape {array.shape}. Save an array with one row per item.")
    if array.ndim > 2:
        notify(f"Flattened each item of shape {array.shape[1:]} into one row.")
    rows = array.reshape(len(array), -1).astype(_working_dtype(array.dtype), copy=False)
    headings = [numbered_heading(position) for position in range(rows.shape[1])]
    return Table(pd.DataFrame(rows, columns=headings, copy=False), has_header=False)


def _load(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise InputError(
            f"{path} is not a complete .npy file of plain numbers ({error}). "
            "Write it with numpy.save, from a numeric array."
        ) from error


def _working_dtype(stored: np.dtype) -> np.dtype:
    """A dtype that pandas and Arrow both take as numbers: native byte order, no half floats."""
    if stored.kind == "f":
        return np.dtype(np.float32 if stored.itemsize <= 4 else np.float64)
    return np.promote_types(stored, np.uint8)
