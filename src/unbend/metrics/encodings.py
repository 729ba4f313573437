"""What a metric means for a table: how rows are prepared, compared and indexed."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.devices import is_on_card
from unbend.core.tables import map_rows_on_device, spread_sample
from unbend.core.types import Array, Table
from unbend.core.validation import as_distance_matrix, require_memory, without_negatives
from unbend.formulas.metrics import absolute, squared
from unbend.linalg.principal_axes import Axes, rough_axes, rough_sample
from unbend.metrics.base import Metric
from unbend.metrics.norms import Norm
from unbend.metrics.units import Units
from unbend.neighbors.brute_force import MatrixIndex, PairIndex
from unbend.neighbors.duplicates import Duplicates, equal_rows, rows_at_zero_distance
from unbend.neighbors.indexes import FlatIndex, Index, TreeIndex
from unbend.neighbors.ivf import FEWEST_PROBES, ivf_index
from unbend.neighbors.shortlist import approximate_index
from unbend.neighbors.sparse import CONVERSIONS, SparseIndex, stays_sparse

MAX_FLAT_ROWS = 8192
MAX_TREE_FEATURES = 4
_SURROUNDING_CELLS = 24  # in so few dimensions, they hold nearly every neighbour
_TERMS = {1.0: absolute, 2.0: squared}  # the norms that have a fast search


class Encoding(ABC):
    has_coordinates = True

    def fit(self, X: Table) -> Table:
        """Learn whatever `prepare` needs, and return the prepared rows."""
        return self.prepare(X)

    @abstractmethod
    def prepare(self, X: Table) -> Table:
        """Rows as the index takes them. Each depends on its own row of `X` only."""

    @abstractmethod
    def index(self, rows: Table, duplicates: Duplicates, k: int, rng: np.random.Generator) -> Index:
        """An index of the distinct rows, which are all that `rows` holds."""

    def duplicates(self, rows: Table) -> Duplicates:
        return equal_rows(rows)

    def distances(self, raw: Array, dtype: Any) -> Array:
        """From an index's raw distances to true ones."""
        return raw.astype(dtype, copy=False)


class NormEncoding(Encoding):
    """Rows become float32 after centring and scaling, so that no offset or unit costs digits."""

    def __init__(self, norm: Norm, n_components: int | None = None) -> None:
        self.norm, self.term, self.n_components = norm, _TERMS[norm.p], n_components
        self.axes: Axes | None = None

    def fit(self, X: Table) -> Array:
        self.units = Units.of(self.norm.convert(Units.sample_of(X)))
        if self.n_components:
            rows = self.convert(rough_sample(X, self.n_components))
            self.axes = rough_axes(rows, self.n_components)
        return self.prepare(X)

    def prepare(self, X: Table) -> Array:
        width = self.n_components or X.shape[1]
        require_memory(8 * X.shape[0] * width, "The search", "Reduce the columns by PCA first.")
        return map_rows_on_device(self.convert, X, np.float32)

    def index(self, rows: Array, duplicates: Duplicates, k: int, rng: np.random.Generator) -> Index:
        if len(rows) <= max(MAX_FLAT_ROWS, 16 * k):
            return FlatIndex(rows, self.term)
        is_narrow = rows.shape[1] <= MAX_TREE_FEATURES
        if is_on_card(rows):  # which has neither a k-d tree nor a shortlist
            fewest = _SURROUNDING_CELLS if is_narrow else FEWEST_PROBES
            return ivf_index(rows, self.term, k, rng, fewest)
        if is_narrow and not _mostly_duplicates(rows):
            return TreeIndex(rows, self.term)
        return approximate_index(rows, self.term, k, rng)

    def distances(self, raw: Array, dtype: Any) -> Array:
        return _lengths(raw.astype(dtype, copy=False), self.norm, self.units)

    def convert(self, rows: Array) -> Array:
        rows = self.units.apply(self.norm.convert(rows))
        return self.axes.project(rows) if self.axes else rows


def _lengths(raw: Array, norm: Norm, units: Units) -> Array:
    """In place."""
    raw **= norm.power / norm.p
    raw *= norm.factor * units.size**norm.power
    return raw


def _mostly_duplicates(rows: Array) -> bool:
    """A k-d tree cannot split a heap of copies, and would compare all pairs in it."""
    sample = rows[spread_sample(len(rows), 4096)]
    largest_heap = np.bincount(equal_rows(sample).kind).max()
    return largest_heap > 4 and largest_heap * len(rows) > 4096 * len(sample)


class SparseEncoding(Encoding):
    """As `NormSpace`, for sparse rows. Jaccard's distance is no norm, and needs no units."""

    has_coordinates = False

    def __init__(self, measure: Metric) -> None:
        self.measure = measure
        self.units: Units | None = None

    def fit(self, X: Table) -> Table:
        if isinstance(self.measure, Norm):
            self.units = Units.of_sparse(self._convert(X[spread_sample(X.shape[0], 4096)]))
        return self.prepare(X)

    def prepare(self, X: Table) -> Table:
        rows = self._convert(X)
        rows = (self.units.apply_sparse(rows) if self.units else rows).astype(np.float32)
        rows.eliminate_zeros()
        return rows

    def index(
        self, rows: Table, duplicates: Duplicates, k: int, rng: np.random.Generator
    ) -> SparseIndex:
        index = self.index_of(rows)
        index.require_time()
        return index

    def index_of(self, rows: Table) -> SparseIndex:
        is_norm = isinstance(self.measure, Norm)
        return SparseIndex(rows, _TERMS[getattr(self.measure, "p", 2)], is_share=not is_norm)

    def distances(self, raw: Array, dtype: Any) -> Array:
        raw = raw.astype(dtype, copy=False)
        if isinstance(self.measure, Norm) and self.units:
            return _lengths(raw, self.measure, self.units)
        return raw

    def _convert(self, X: Table) -> Table:
        n_entries = X.nnz if scipy.sparse.issparse(X) else int(np.count_nonzero(X))
        require_memory(48 * n_entries, "The search", "Fit on a sample, and transform the rest.")
        rows = scipy.sparse.csr_array(X, dtype=np.float64, copy=True)
        rows.eliminate_zeros()
        return CONVERSIONS[type(self.measure)](rows)


class PairEncoding(Encoding):
    """Any other metric, under which every pair is compared."""

    def __init__(self, measure: Metric) -> None:
        self.measure, self.has_coordinates = measure, measure.has_coordinates

    def prepare(self, X: Table) -> Array:
        return self.measure.prepare(X)

    def index(self, rows: Array, duplicates: Duplicates, k: int, rng: np.random.Generator) -> Index:
        self.measure.require_time(len(rows) ** 2, rows)
        return PairIndex(rows, self.measure)


class MatrixEncoding(Encoding):
    has_coordinates = False

    def fit(self, X: Table) -> Table:
        return as_distance_matrix(X)

    def prepare(self, X: Table) -> Table:
        return without_negatives(X)

    def duplicates(self, rows: Table) -> Duplicates:
        if scipy.sparse.issparse(rows):  # merging rows would leave others short of neighbours
            return Duplicates.none(rows.shape[0])
        return rows_at_zero_distance(rows)

    def index(self, rows: Table, duplicates: Duplicates, k: int, rng: np.random.Generator) -> Index:
        return MatrixIndex(duplicates.distinct)


def make_space(
    measure: Metric | None, n_components: int | None = None, *, X: Table | None = None
) -> Encoding:
    """With `n_components`, rows are compared along that many principal axes.

    A caller that can work with sparse rows gives the table `X`.
    """
    if measure is None:
        return MatrixEncoding()
    if not n_components and stays_sparse(X, measure):
        return SparseEncoding(measure)
    if isinstance(measure, Norm) and measure.p in _TERMS:
        return NormEncoding(measure, n_components)
    return PairEncoding(measure)
