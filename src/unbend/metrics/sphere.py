"""Distances between places on a globe."""

import numpy as np
from scipy.spatial.distance import cdist

from unbend.core.errors import InputError
from unbend.core.types import Array, Table
from unbend.metrics.base import Metric


class Haversine(Metric):
    """The angle between two places, each a latitude and a longitude in radians."""

    takes_scaling = False
    nanoseconds_per_column = 5.0

    def check(self, X: Table) -> None:
        if X.shape[1] != 2:
            raise InputError(
                "The metric 'haversine' takes two columns, latitude and longitude in radians; "
                f"got {X.shape[1]}."
            )

    def convert(self, rows: Array) -> Array:
        latitude, longitude = rows.T
        ring = np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        )

    def between(self, a: Array, b: Array) -> Array:
        return 2 * np.arcsin(np.minimum(cdist(a, b) / 2, 1))
