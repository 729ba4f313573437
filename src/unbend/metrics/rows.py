"""A table and its metric. Methods and diagnostics ask this, and nothing else, for distances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.errors import notify
from unbend.core.tables import dense_rows, spread_sample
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
_DOMINANT = 1e5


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

    def mention_dominant_column(self, n_axes: int) -> None:
        """For a method that takes its axes from distances, in which the other columns drown."""
        if not isinstance(self.metric, Norm) or scipy.sparse.issparse(self.values):
            return
        sample = self.metric.convert(dense_rows(self.values, spread_sample(len(self), 64)))
        if sample.shape[1] != self.n_features:
            return
        spreads = np.diff(np.quantile(sample, [0.1, 0.9], axis=0), axis=0)[0]
        ordered = np.sort(spreads[spreads > 0])[-n_axes:]
        if len(ordered) > 1 and (ratio := ordered[-1] / ordered[0]) > _DOMINANT:
            names, column = self.metric.column_names, int(spreads.argmax())
            notify(
                f"Column {names[column] if names else column!r} is {ratio:.0e} times as wide as "
                "others, so distances may lose those to rounding, and the map's later "
                "axes be noise. Standardise the columns, or use PCA."
            )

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
