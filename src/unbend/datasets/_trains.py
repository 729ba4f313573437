"""Train times between French cities."""

import pandas as pd

_MINUTES = {
    "Paris": [0, 196, 118, 368, 341, 155],
    "Marseille": [196, 0, 100, 297, 163, 417],
    "Lyon": [118, 100, 0, 245, 267, 272],
    "Toulouse": [368, 297, 245, 0, 437, 420],
    "Nice": [341, 163, 267, 437, 0, 555],
    "Nantes": [155, 417, 272, 420, 555, 0],
}


def trains() -> pd.DataFrame:
    """Minutes by train between six French cities: a square matrix, indexed by `city`.

    No flat map holds them exactly, as four of the trips are quicker through a third city. The
    figures are from the lecture notes "Datamining 2: Méthodes de projections non linéaires"
    (M2 STD, 2015).

    Examples
    --------
    >>> int(trains().loc["Paris", "Lyon"])
    118
    """
    return pd.DataFrame(_MINUTES, index=pd.Index(_MINUTES, name="city"))
