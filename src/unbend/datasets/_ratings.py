"""Simulated customers."""

import numpy as np
import pandas as pd

_SHELVES = {"book": 12, "game": 12, "tea": 3, "coffee": 3}  # how many products each holds
_LOW, _MIDDLING, _HIGH = 1.8, 3.0, 4.2
_TASTES = {  # each group's usual rating of each shelf
    "readers": (_HIGH, _LOW, _MIDDLING, _MIDDLING),
    "players": (_LOW, _HIGH, _MIDDLING, _MIDDLING),
    "critics": (_LOW, _LOW, _MIDDLING, _MIDDLING),
    "tea lovers": (_HIGH, _HIGH, _HIGH, _LOW),
    "coffee lovers": (_HIGH, _HIGH, _LOW, _HIGH),
}
_GROUP_SIZE = 120
_WHIM = 0.7  # the standard deviation of a rating about the usual one


def ratings() -> pd.DataFrame:
    """600 simulated customers: ratings of 30 products, from 1 to 5, and the label `group`.

    The tea lovers and the coffee lovers differ on six products only. PCA spends its first two
    axes on the books and the games, and so lays these two groups on top of each other. t-SNE
    separates all five.

    Examples
    --------
    >>> ratings().drop(columns="group").shape
    (600, 30)
    """
    products = [f"{shelf}_{i + 1}" for shelf, size in _SHELVES.items() for i in range(size)]
    groups = np.repeat(range(len(_TASTES)), _GROUP_SIZE)
    usual = np.repeat(list(_TASTES.values()), list(_SHELVES.values()), axis=1)[groups]
    stars = np.random.default_rng(0).normal(usual, _WHIM).round().clip(1, 5).astype(int)
    labels = pd.Categorical.from_codes(groups, list(_TASTES))
    return pd.DataFrame(stars, columns=products).assign(group=labels)
