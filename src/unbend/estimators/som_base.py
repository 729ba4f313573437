"""What the fixed and the growing Kohonen map share: placing rows, scores and classes."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from unbend.backends.cpu.products import dot_rows
from unbend.core.devices import uses_card
from unbend.core.errors import InputError, notify
from unbend.core.progress import showing_nothing, steps
from unbend.core.running import make_rng
from unbend.core.tables import dense_rows, map_rows, spread_sample
from unbend.core.types import Array, Table
from unbend.distributed import is_dask
from unbend.estimators.base import Embedder, all_rows_equal
from unbend.estimators.metric_base import MetricEmbedder
from unbend.graph.geodesics import fill_unknown
from unbend.graph.partitions import stability_of
from unbend.methods.som.bmu_statistics import BmuStatistics
from unbend.methods.som.grid import Grid
from unbend.methods.som.learner import Codebook, Learner, Matches
from unbend.methods.som.on_gpu import GpuLearner
from unbend.methods.som.relational import RelationalCodebook, RelationalLearner
from unbend.methods.som.training import retrain
from unbend.methods.som.vectors import VectorCodebook, VectorLearner
from unbend.methods.som.ward import CellClasses, classify_cells
from unbend.metrics.landmarks import Landmarks
from unbend.metrics.norms import Euclidean
from unbend.neighbors.novelty import RowSample, Spacing, some_rows

SAMPLE_SIZE = 4000  # rows for whatever is quadratic, or repeated many times


class KohonenMap(MetricEmbedder):
    """A subclass supplies `_train`, which chooses the grid and trains the learner on it."""

    def predict(self, X: Any) -> Array:
        """Each row's cell: the one with the nearest code, or -1 for a row with no value."""
        if is_dask(X):
            check_is_fitted(self, "embedding_")
            return self._lazily("predict", X)
        return self._match(X).bmus.astype(np.intp)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and return each row's cell."""
        return self.fit(X).predict(X) if is_dask(X) else self.fit(X).labels_.copy()

    def errors(self, X: Any) -> tuple[float, float]:
        """The quantisation and topographic errors of any rows, for the cost of one epoch."""
        return BmuStatistics.of(self._match(X), self.grid_.adjacent).errors()

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the quantisation error, so that more is better."""
        return -self.errors(X)[0]

    def code_distances(self) -> Array:
        """The square matrix of distances between the cells' codes."""
        check_is_fitted(self, "embedding_")
        return self._codes.distances()

    def cluster(self, n_clusters: int | str = "auto", *, n_seeds: int = 10) -> CellClasses:
        """Group the cells, and so the rows, by Ward's clustering of the codes.

        Parameters
        ----------
        n_clusters : int or "auto", default="auto"
            "auto" suggests the number, from 2 to 12, with the widest silhouette.
        n_seeds : int, default=10
            For the stability, this many maps of the same shape are trained from random starts, on
            up to 4,000 of the rows. With 0 it is NaN.

        Returns
        -------
        CellClasses
            `.cell_labels`, `.row_labels`, `.profiles`, `.n_clusters`, `.sizes`, `.stability`,
            `.class_stability` and `.linkage`.
        """
        cell_labels, tree = classify_cells(self.code_distances(), self.counts_, n_clusters)
        n_classes = int(cell_labels.max()) + 1
        if n_empty := np.count_nonzero(np.bincount(cell_labels, self.counts_) == 0):
            notify(f"No row falls in {n_empty} of the {n_classes} classes. Ask for fewer.")
        with self._running():
            ours = cell_labels[self._sample_cells]
            repeats = ((ours, theirs) for theirs in self._other_classes(n_classes, n_seeds))
            stability = stability_of(repeats, n_classes)
        sums, counts = (
            pd.DataFrame(part, columns=self._variables).groupby(cell_labels).sum()
            for part in self._totals
        )
        row_labels = np.where(self.labels_ < 0, -1, cell_labels[self.labels_])
        profiles = (sums / counts).rename_axis("class")
        return CellClasses(row_labels, profiles, *stability, cell_labels, tree)

    def _takes_missing(self) -> bool:
        return self.metric == "euclidean" or super()._takes_missing()

    def _read(self, X: Any, reset: bool) -> Table:
        if self.metric == "euclidean":
            return Embedder._read(self, X, reset)
        return super()._read(X, reset)

    def _fit_like(self, reference: Embedder, X: Any, places: Array) -> Self:
        """A grid cannot be turned, so training goes on from the old cells, on the old grid."""
        if not isinstance(reference, KohonenMap):
            raise InputError("A Kohonen map can follow only another Kohonen map as its reference.")
        grid, own = reference.grid_, self.get_params()
        differs = own.get("topology", "sheet") != grid.topology
        if not isinstance(own.get("shape", "auto"), str):
            differs |= np.prod(own["shape"]) != len(grid)
        if differs:
            raise InputError(
                f"The reference is a {grid.topology} of shape {grid.shape}, and its grid is kept. "
                "Give the same topology and shape."
            )
        cells, is_placed = np.full(len(places), -1), np.isfinite(places).all(axis=1)
        cells[is_placed] = KDTree(grid.positions).query(places[is_placed])[1]
        return self._fit(X, earlier=(grid, cells))

    def _embed(
        self,
        X: Table,
        rng: np.random.Generator,
        earlier: tuple[Grid, Array] | None = None,
        learner: Any = None,
    ) -> Array:
        learner = self._learner_for(X) if learner is None else learner
        if learner.count_distinct() < 2:
            raise all_rows_equal(X.shape[0])
        if earlier is None:
            self.grid_, history = self._train(learner, rng)
        else:
            self.grid_, cells = earlier
            history = retrain(learner, self.grid_, cells[self._learnt_rows(X)])
        self._codes: Codebook = learner.codes()
        self._sample, self._seed = learner.sample(SAMPLE_SIZE), int(rng.integers(2**31))

        matches = self._codes.match(X)
        self.labels_ = matches.bmus.astype(np.intp)
        placed = self.labels_[self.labels_ >= 0]
        if len(placed) < X.shape[0]:
            notify(f"{X.shape[0] - len(placed):,} rows have no value, and so no cell.")
        self._sample_cells = placed[spread_sample(len(placed), SAMPLE_SIZE)]
        if isinstance(self._codes, RelationalCodebook):
            self._sample_cells = learner.compete()[0]
        self.shape_ = self.grid_.shape
        self._record(
            BmuStatistics.of(matches, self.grid_.adjacent, X, self._describe_cells(X)), history[1:]
        )
        return self._positions(matches)

    def _record(self, census: BmuStatistics, earlier_errors: Array) -> None:
        self.counts_, self._totals = census.counts, census.totals
        self.quantization_error_, self.topographic_error_ = census.errors()
        self.history_ = np.append(earlier_errors, self.quantization_error_)

    def _learner_for(self, X: Table) -> Any:
        if uses_card():
            return GpuLearner.of(X)
        if self.metric == "euclidean":
            return VectorLearner.of(_with_a_value_in_each_column(X, self._names(X)))
        landmarks, rows = Landmarks.fit(X, self._measure)
        if X.shape[0] > SAMPLE_SIZE:
            notify(
                f"The map was trained on {SAMPLE_SIZE:,} random rows; the rest were placed on it."
            )
            marks = spread_sample(X.shape[0], SAMPLE_SIZE)
            landmarks, rows = landmarks.at(marks), rows[marks]
        return RelationalLearner.of(landmarks, fill_unknown(landmarks.matrix(rows)))

    def _learnt_rows(self, X: Table) -> Array:
        """Those of `_learner_for`."""
        if self.metric != "euclidean":
            return spread_sample(X.shape[0], SAMPLE_SIZE)
        if uses_card():  # which takes no gaps
            return np.arange(X.shape[0])
        return np.flatnonzero(map_rows(lambda rows: (~np.isnan(rows)).sum(axis=1), X, np.int64))

    def _remember(self, X: Table) -> RowSample | Spacing:
        if self.metric != "euclidean":
            return super()._remember(X)
        return RowSample(self._completed(some_rows(X))[0], Euclidean())

    def _novelty(self, X: Table) -> Array:
        if self.metric != "euclidean":
            return super()._novelty(X)
        rows, has_values = self._completed(X)
        percentiles = np.full(X.shape[0], np.nan)
        if has_values.any():
            percentiles[has_values] = super()._novelty(rows)
        return percentiles

    def _completed(self, X: Table) -> tuple[Table, Array]:
        """The rows that have a value, with gaps filled from their codes; and which those are."""
        if not np.isnan(X.sum()):
            return X, np.ones(X.shape[0], bool)
        rows, cells = dense_rows(X, slice(None)), self._codes.match(X).bmus
        return np.where(np.isnan(rows), self.codebook_[cells], rows)[cells >= 0], cells >= 0

    def _describe_cells(self, X: Table) -> Array:
        """Sets the codebook. Gives the columns that a class's profile has."""
        columns = np.arange(0 if self.metric == "precomputed" else X.shape[1])
        if isinstance(self._codes, VectorCodebook):
            codebook = self._codes.in_original_units()
        elif isinstance(self._codes, RelationalCodebook):
            codebook = self._codes.weights
            if self._measure is not None:
                codebook = _weighted_means(codebook, X)
                codebook[:, self._measure.nominal_columns] = np.nan
                columns = np.delete(columns, self._measure.nominal_columns)
        self.codebook_ = codebook.astype(X.dtype)
        self._variables = self._names(X)[columns]
        return columns

    def _names(self, X: Table) -> Array:
        return getattr(self, "feature_names_in_", np.arange(X.shape[1]))

    def _other_classes(self, n_classes: int, n_seeds: int) -> Iterator[Array]:
        for repeat in steps("Trying other seeds", n_seeds):
            learner, rng = self._sample.sample(SAMPLE_SIZE), make_rng(self._seed + repeat)
            learner.initialize_at(rng.integers(len(learner), size=len(self.grid_)))
            with showing_nothing():
                self._run_epochs(learner, self.grid_, rng)
            cells = learner.compete()[0]
            counts = np.bincount(cells, minlength=len(self.grid_))
            distances = learner.codes().distances()
            yield classify_cells(distances, counts, n_classes)[0][cells]

    def _match(self, X: Any) -> Matches:
        check_is_fitted(self, "embedding_")
        with self._running():
            return self._codes.match(self._read(X, reset=False))

    def _place(self, X: Table) -> Array:
        return self._positions(self._codes.match(X))

    def _positions(self, matches: Matches) -> Array:
        return np.where(matches.bmus[:, None] < 0, np.nan, self.grid_.positions[matches.bmus])

    @abstractmethod
    def _train(self, learner: Any, rng: np.random.Generator) -> tuple[Grid, Array]:
        """The grid, and the quantisation error at the start of each epoch."""

    @abstractmethod
    def _run_epochs(self, learner: Learner, grid: Grid, rng: np.random.Generator) -> Array:
        """Train codes that may be in any order. Returns the errors, as `_train` does."""


def _with_a_value_in_each_column(X: Table, names: Array) -> Table:
    for column in np.flatnonzero(np.isnan(dense_rows(X, slice(1))[0])):
        if np.isnan(dense_rows(X[:, [column]], slice(None))).all():
            raise InputError(f"Column {names.tolist()[column]!r} holds only NaN. Drop it.")
    return X


def _weighted_means(weights: Array, X: Table) -> Array:
    """Of the rows that a relational map was trained on, over the values that they have."""
    rows = dense_rows(X, spread_sample(X.shape[0], SAMPLE_SIZE)).T
    with np.errstate(invalid="ignore"):
        return dot_rows(weights, np.nan_to_num(rows)) / dot_rows(weights, 1.0 - np.isnan(rows))
