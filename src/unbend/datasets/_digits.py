"""Handwritten digits."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd


def digits() -> pd.DataFrame:
    """1,797 handwritten digits: 64 pixel columns (8 x 8, from 0 to 16) and the label `digit`.

    This is scikit-learn's copy of the test set of "Optical Recognition of Handwritten Digits",
    by E. Alpaydin and C. Kaynak (1998), from the UCI Machine Learning Repository.

    Examples
    --------
    >>> digits().drop(columns="digit").shape
    (1797, 64)
    """
    package = find_spec("sklearn")  # found but not imported, which is slow
    assert package and package.origin
    rows = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    pixels = pd.DataFrame(rows[:, :-1], columns=[f"pixel_{i}_{j}" for i, j in np.ndindex(8, 8)])
    return pixels.assign(digit=pd.Categorical(rows[:, -1].astype(int)))
