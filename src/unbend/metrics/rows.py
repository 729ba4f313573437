"""A table and its metric. Methods and diagnostics ask this, and nothing else, for distances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from unbend.core.types import Array, Table
from unbend.metrics.base import Metric
from unbend.metrics.distance_rows import DistanceRows, InSparseRows, ToLandmarks, by_norm
from unbend.metrics.encodings import (
    NORM_TERMS,
    Encoding,
    NormEncoding,
    PairEncoding,
    SparseEncoding,
)
from unbend.metrics.landmarks import Landmarks
from unbend.metrics.norms import Norm
from unbend.metrics.precomputed import Precomputed
from unbend.metrics.sparse import stays_sparse

Between = Callable[[Array, Array], Array]  # from two lists of rows to all their distances


@dataclass(frozen=True, eq=False)
class Rows:
    """What a caller needs decides the form of the answer:

    - all pairs, exactly: `matrix`;
    - a few pairs, now and then: `between`;
    - every pair once, without keeping any: `distance_rows`;
    - from later rows to some of these: `landmarks`;
    - an index for the nearest: `encoding`.
    """

    values: Table
    metric: Metric

    @classmethod
    def read(cls, X: Any, metric: Metric) -> "Rows":
        """Check the user's input, and let the metric learn from it."""
        return cls(metric.read(X), metric)

    def __len__(self) -> int:
        return self.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.values.shape[1]

    @property
    def feature_names(self) -> Array | None:
        """As in scikit-learn, only text counts as a name."""
        names = self.metric.column_names
        return np.array(names, object) if names and {*map(type, names)} == {str} else None

    @property
    def are_distances(self) -> bool:
        return isinstance(self.metric, Precomputed)

    @cached_property
    def prepared(self) -> Table:
        return self.metric.prepare_fitted(self.values)

    def landmarks(self, chosen: Array | None = None) -> Landmarks:
        """At the chosen rows, or at all."""
        landmarks = Landmarks(self.metric, self.metric.as_landmarks(self.prepared))
        return landmarks if chosen is None else landmarks.at(chosen)

    def matrix(self, chosen: Array | None = None) -> Array:
        """Among the chosen rows, or all. It may be the user's own array."""
        rows = self.prepared if chosen is None else self.prepared[chosen]
        return self.landmarks(chosen).matrix(rows)

    def between(self, chosen: Array) -> Between:
        """It counts among the chosen rows. Most callers never ask, so it is set up on first use."""
        if isinstance(encoding := self.encoding(), SparseEncoding):
            sparse = cache(lambda: InSparseRows(encoding, self.values))
            return lambda a, b: sparse().between(chosen[a], chosen[b])
        return lambda a, b: self.landmarks(chosen[b]).distances(self.prepared[chosen[a]])

    def distance_rows(self) -> DistanceRows:
        match encoding := self.encoding():
            case SparseEncoding():
                return InSparseRows(encoding, self.values)
            case NormEncoding():
                return by_norm(encoding, self.values)
        return ToLandmarks(self.landmarks(), self.prepared)

    def encoding(self, n_axes: int | None = None, *, dense: bool = False) -> Encoding:
        """With `n_axes`, rows are compared along that many principal axes."""
        if not (n_axes or dense) and stays_sparse(self.values, self.metric):
            return SparseEncoding(self.metric)
        if isinstance(self.metric, Norm) and self.metric.p in NORM_TERMS:
            return NormEncoding(self.metric, n_axes)
        return PairEncoding(self.metric)
