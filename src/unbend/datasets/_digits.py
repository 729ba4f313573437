"""Handwritten digits."""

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
    from sklearn.datasets import load_digits  # slow to import

    source = load_digits()
    pixels = pd.DataFrame(source.data, columns=source.feature_names)
    return pixels.assign(digit=pd.Categorical(source.target))
