"""Distances between places on a globe."""

import numpy as np
from scipy.spatial.distance import cdist

from unbend.core.errors import InputError, notify
from unbend.core.tables import dense_rows
from unbend.core.types import Array, Table
from unbend.metrics.base import Metric

_ROUNDING = 1e-3  # a pole may be written 1.571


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
        places = dense_rows(X, slice(None))
        latitudes, longitudes = np.abs(places.T)
        if latitudes[row := int(latitudes.argmax())] > np.pi / 2 + _ROUNDING:
            raise InputError(
                f"The metric 'haversine' takes radians, but row {row} has a latitude of "
                f"{places[row, 0]:g}, beyond pi/2. Convert degrees with np.radians, and put the "
                "latitude first.",
                row=row,
            )
        if longitudes[row := int(longitudes.argmax())] > 2 * np.pi + _ROUNDING:
            notify(
                f"The metric 'haversine' takes radians, but row {row} has a longitude of "
                f"{places[row, 1]:g}, more than a full turn. Convert degrees with np.radians."
            )

    def convert(self, rows: Array) -> Array:
        latitude, longitude = rows.T
        ring = np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        )

    def between(self, a: Array, b: Array) -> Array:
        return 2 * np.arcsin(np.minimum(cdist(a, b) / 2, 1))
