"""The distance matrix of a table, a few rows at a time, under any metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from unbend.backends.cpu.distance_rows import distance_rows, double_rows
from unbend.backends.cpu.scan import panel_values
from unbend.backends.cpu.simd import WIDTH
from unbend.core.tables import dense_rows, spread_sample
from unbend.core.threads import for_blocks_with_bar
from unbend.core.types import Array, Table
from unbend.core.validation import require_memory
from unbend.metrics.encodings import NormEncoding, SparseEncoding
from unbend.metrics.landmarks import Landmarks
from unbend.metrics.precomputed import Precomputed
from unbend.metrics.sparse import SparseRows
from unbend.metrics.units import Units

MAX_DOUBLE_ROWS = 2000  # among more, a rank that float32 gets wrong weighs too little to see


class DistanceRows(ABC):
    """They come as multiples of `unit`, in which a typical one is about 1. None is NaN."""

    n_rows: int
    unit = 1.0

    def __len__(self) -> int:
        return self.n_rows

    @abstractmethod
    def from_rows(self, rows: Array, width: int | None = None) -> Array:
        """To all rows or, at least, to the first `width`. On the calling thread."""

    @abstractmethod
    def among(self, rows: Array) -> Array:
        """The square matrix of at least 16 rows."""

    def scan(self, description: str, rows: Array, work: Callable[[slice], None]) -> None:
        """Call `work` on all threads, with slices of `rows` whose distances fit in cache."""
        size = self._rows_per_block()
        for_blocks_with_bar(description, lambda i, j: work(slice(i, j)), len(rows), size)

    def _rows_per_block(self) -> int:
        return 8 * (1 + 2**15 // len(self))

    def _typical(self) -> float:
        """A power of two, so that dividing by it keeps ties."""
        distances = self.from_rows(spread_sample(len(self), 8))
        known = distances[(distances > 0) & np.isfinite(distances)]
        return 2.0 ** int(np.frexp(np.median(known))[1]) if len(known) else 1.0


def by_norm(encoding: NormEncoding, X: Table) -> DistanceRows:
    return (_InPanels if X.shape[0] > MAX_DOUBLE_ROWS else _InDoubles)(encoding, X)


class ToLandmarks(DistanceRows):
    """Among the landmarks, which are all of the prepared `rows` or some rows of a matrix."""

    def __init__(self, landmarks: Landmarks, rows: Table) -> None:
        self.landmarks, self.rows, self.n_rows = landmarks, rows, len(landmarks)
        self.is_given = isinstance(landmarks.metric, Precomputed)
        self.unit = self._typical()

    def from_rows(self, rows: Array, width: int | None = None) -> Array:
        return self._to(np.s_[:width], rows)

    def among(self, rows: Array) -> Array:
        if not self.is_given:  # it takes a copy of the rows for each side
            need = 2 * len(rows) * self.rows[:1].nbytes
            require_memory(need, "Measuring distances", "Reduce by PCA first.")
        return self._to(rows, rows)

    def _to(self, chosen: Array | slice, rows: Array) -> Array:
        stored = self.landmarks.points[rows] if self.is_given else rows
        distances = self.landmarks.at(chosen).distances(self.rows[stored])
        np.fmin(distances, self.landmarks.metric.unknown, out=distances)
        return np.divide(distances, self.unit, out=distances)


class InSparseRows(DistanceRows):
    def __init__(self, encoding: SparseEncoding, X: Table) -> None:
        self.encoding, self.n_rows = encoding, X.shape[0]
        self.rows = SparseRows(encoding.fit(X), encoding.term, encoding.is_share)
        self.unit = self._typical()

    def from_rows(self, rows: Array, width: int | None = None) -> Array:
        return self.between(rows, np.arange(len(self))[:width]) / self.unit

    def among(self, rows: Array) -> Array:
        return self.between(rows, rows) / self.unit

    def between(self, a: Array, b: Array) -> Array:
        """In the metric's own units."""
        return self.encoding.distances(
            self.rows.raw_distances(self.rows.points[a], b[None]), np.float64
        )


class _InDoubles(DistanceRows):
    def __init__(self, encoding: NormEncoding, X: Table) -> None:
        need = 32 * X.shape[0] * X.shape[1]  # `among` copies the columns for each side
        require_memory(need, "Measuring distances", "Reduce by PCA first.")
        self.encoding, self.n_rows = encoding, X.shape[0]
        self.columns = encoding.metric.prepare(X).T.copy()
        self.unit = self._typical()

    def from_rows(self, rows: Array, width: int | None = None) -> Array:
        return self._to(self.columns, rows, width)

    def among(self, rows: Array) -> Array:
        return self._to(self.columns[:, rows], rows, None)

    def _to(self, columns: Array, rows: Array, width: int | None) -> Array:
        norm = self.encoding.metric
        distances = double_rows(self.encoding.term, columns, self.columns.T[rows], width)
        distances **= norm.power / norm.p
        distances *= norm.factor / self.unit
        return distances


class _InPanels(DistanceRows):
    """Its one copy of the table is in panels of sixteen rows; the last two may overlap."""

    def __init__(self, encoding: NormEncoding, X: Table) -> None:
        encoding.fit(Units.sample_of(X))
        require_memory(4 * X.shape[0] * X.shape[1], "Measuring distances", "Reduce by PCA first.")
        self.encoding, self.n_rows = encoding, X.shape[0]
        self.panels = _pack(
            lambda rows: encoding.convert(dense_rows(X, rows)), np.arange(len(self))
        )
        self.unit = float(encoding.distances(np.ones(1), np.float64)[0])

    def from_rows(self, rows: Array, width: int | None = None) -> Array:
        width = min(len(self), -(-(width or len(self)) // WIDTH) * WIDTH)
        return self._to(self.panels, rows, width)

    def among(self, rows: Array) -> Array:
        return self._to(_pack(self._points, rows), rows, len(rows))

    def _rows_per_block(self) -> int:
        """Each block reads the whole table, so a wide table is read for more rows at once."""
        return max(super()._rows_per_block(), 8 * min(self.panels.shape[1] // 100, 7))

    def _to(self, panels: Array, rows: Array, width: int) -> Array:
        root = self.encoding.metric.power < self.encoding.metric.p
        return distance_rows(self.encoding.term, panels, self._points(rows), width, root)

    def _points(self, rows: Array) -> Array:
        panel = rows // WIDTH
        return self.panels[panel, :, rows - np.minimum(panel * WIDTH, len(self) - WIDTH)]


def _pack(points_of: Callable[[Array], Array], rows: Array) -> Array:
    order = np.concatenate([rows[: (len(rows) - 1) // WIDTH * WIDTH], rows[-WIDTH:]])
    return panel_values(points_of, order)
