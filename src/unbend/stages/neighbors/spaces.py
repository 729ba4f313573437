"""What a metric means for a table: how rows are prepared, compared and indexed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.compiler import Compiled
from unbend.core.errors import InputError
from unbend.core.tables import dense_rows, map_rows, spread_sample
from unbend.core.types import Array, Table
from unbend.core.validation import as_distance_matrix, check_distances, require_memory
from unbend.formulas.metrics import absolute, squared
from unbend.stages.neighbors.cells import CellIndex
from unbend.stages.neighbors.copies import Copies, equal_rows, rows_at_zero_distance
from unbend.stages.neighbors.indexes import FlatIndex, Index, TreeIndex
from unbend.stages.neighbors.matrices import FunctionIndex, MatrixIndex
from unbend.stages.principal_axes import Axes, rough_axes, rough_sample

Metric = str | Callable[..., float]

MAX_FLAT_ROWS = 8192
MAX_TREE_FEATURES = 4
_FARTHEST = 2.0**50  # in typical spreads; sums of its squares still fit in float32


class Space(ABC):
    has_coordinates = True

    def fit(self, X: Table) -> Table:
        """Learn whatever `prepare` needs, and return the prepared rows."""
        return self.prepare(X)

    @abstractmethod
    def prepare(self, X: Table) -> Table:
        """Rows as the index takes them. Each depends on its own row of `X` only."""

    @abstractmethod
    def index(self, rows: Table, copies: Copies, k: int, rng: np.random.Generator) -> Index:
        """An index of the distinct rows, which are all that `rows` holds."""

    def copies(self, rows: Table) -> Copies:
        return equal_rows(rows)

    def distances(self, raw: Array, dtype: Any) -> Array:
        """From an index's raw distances to true ones."""
        return raw.astype(dtype, copy=False)


def _unchanged(rows: Array) -> Array:
    return rows


def _unit_length(rows: Array) -> Array:
    """A zero row points along an extra axis of its own, at right angles to every other row."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    rows = np.hstack([rows / np.where(largest > 0, largest, 1), largest == 0])
    return rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True))


def _centred_unit_length(rows: Array) -> Array:
    rows -= rows[:, :1].copy()  # so that a constant row becomes exactly zero
    return _unit_length(rows - rows.mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class Recipe:
    """A distance of the form `factor * norm(convert(x) - convert(y)) ** power`."""

    term: Compiled  # `squared` for the Euclidean norm, `absolute` for the Manhattan one
    convert: Callable[[Array], Array] = _unchanged
    power: int = 1
    factor: float = 1.0


RECIPES = {
    "euclidean": Recipe(squared),
    "cosine": Recipe(squared, _unit_length, power=2, factor=0.5),
    "correlation": Recipe(squared, _centred_unit_length, power=2, factor=0.5),
    "manhattan": Recipe(absolute),
}
METRICS = (*RECIPES, "precomputed")


class NormSpace(Space):
    """Rows become float32 after centring and scaling, so that no offset or unit costs digits."""

    def __init__(self, recipe: Recipe, n_components: int | None = None) -> None:
        self.recipe, self.n_components = recipe, n_components
        self.axes: Axes | None = None

    def fit(self, X: Table) -> Array:
        sample = dense_rows(X, spread_sample(X.shape[0], min(512, 1 + 2**24 // X.shape[1])))
        sample = self.recipe.convert(sample)
        # A value from the data and a power of two: whole numbers, and so ties, stay exact.
        self.centre = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        spreads = np.abs(sample - self.centre).max(axis=1)
        typical = np.median(spreads[spreads > 0]) if spreads.any() else np.abs(self.centre).max()
        self.unit = 2.0 ** int(np.frexp(typical)[1])
        if self.n_components:
            rows = self._convert(rough_sample(X, self.n_components))
            self.axes = rough_axes(rows, self.n_components)
        return self.prepare(X)

    def prepare(self, X: Table) -> Array:
        width = self.n_components or X.shape[1]
        require_memory(8 * X.shape[0] * width, "The search", "Reduce the columns by PCA first.")
        return map_rows(self._convert, X, np.float32)

    def index(self, rows: Array, copies: Copies, k: int, rng: np.random.Generator) -> Index:
        if len(rows) <= max(MAX_FLAT_ROWS, 16 * k):
            return FlatIndex(rows, self.recipe.term)
        if rows.shape[1] <= MAX_TREE_FEATURES and not _mostly_copies(rows):
            return TreeIndex(rows, self.recipe.term)
        cells = CellIndex(rows, self.recipe.term, rng)
        cells.tune(rows, k, rng)
        return cells

    def distances(self, raw: Array, dtype: Any) -> Array:
        distances = raw.astype(dtype, copy=False)
        distances **= self.recipe.power / (2 if self.recipe.term is squared else 1)
        distances *= self.recipe.factor * self.unit**self.recipe.power
        return distances

    def _convert(self, rows: Array) -> Array:
        rows = self.recipe.convert(rows)
        rows -= self.centre
        rows /= self.unit
        rows.clip(-_FARTHEST, _FARTHEST, out=rows)
        rows += 0.0  # -0.0 becomes 0.0, so that equal rows have equal bytes
        return self.axes.project(rows) if self.axes else rows


def _mostly_copies(rows: Array) -> bool:
    """A k-d tree cannot split a heap of copies, and would compare all pairs in it."""
    sample = rows[spread_sample(len(rows), 4096)]
    largest_heap = np.bincount(equal_rows(sample).kind).max()
    return largest_heap > 4 and largest_heap * len(rows) > 4096 * len(sample)


class FunctionSpace(Space):
    def __init__(self, function: Callable[[Array, Array], float]) -> None:
        self.function = function

    def prepare(self, X: Table) -> Array:
        return map_rows(lambda rows: rows + 0.0, X, np.float64)

    def index(self, rows: Array, copies: Copies, k: int, rng: np.random.Generator) -> Index:
        return FunctionIndex(rows, self.function)


class MatrixSpace(Space):
    has_coordinates = False

    def fit(self, X: Table) -> Table:
        return as_distance_matrix(X)

    def prepare(self, X: Table) -> Table:
        check_distances(X)
        return X

    def copies(self, rows: Table) -> Copies:
        if scipy.sparse.issparse(rows):  # merging rows would leave others short of neighbours
            return Copies.none(rows.shape[0])
        return rows_at_zero_distance(rows)

    def index(self, rows: Table, copies: Copies, k: int, rng: np.random.Generator) -> Index:
        return MatrixIndex(copies.distinct)


def make_space(
    metric: Metric, params: Mapping[str, Any] | None = None, n_components: int | None = None
) -> Space:
    """With `n_components`, rows are compared along that many principal axes."""
    if callable(metric):
        return FunctionSpace(partial(metric, **(params or {})))
    if metric not in METRICS:
        raise InputError(
            f"Unknown metric {metric!r}. Use one of {', '.join(METRICS)}, or a function."
        )
    if params:
        raise InputError(f"The metric {metric!r} takes no parameters; got {', '.join(params)}.")
    return MatrixSpace() if metric == "precomputed" else NormSpace(RECIPES[metric], n_components)


def is_euclidean(metric: Metric) -> bool:
    """Whether it rests on the Euclidean norm, which PCA is made to keep."""
    return isinstance(metric, str) and metric in RECIPES and RECIPES[metric].term is squared
