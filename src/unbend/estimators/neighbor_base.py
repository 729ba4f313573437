"""What the methods that work from each row's neighbours share."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from unbend.core.types import Array, Neighbors, Table
from unbend.estimators.base import all_rows_equal
from unbend.estimators.metric_base import MetricEmbedder
from unbend.graph.bridges import Between, lazy_between
from unbend.graph.choice_of_k import MAX_TRIAL_ROWS, Trial, flattest, trials_of
from unbend.metrics.encodings import Encoding, make_space
from unbend.neighbors.distinct import DistinctRows
from unbend.neighbors.duplicates import linked_at_zero
from unbend.neighbors.novelty import Spacing


class NeighborEmbedder(MetricEmbedder):
    """A subclass maps the distinct rows; copies then share their first occurrence's place."""

    def fit(self, X: Any, y: Any = None, *, neighbors: Neighbors | None = None) -> Self:
        """Map the rows of `X` into `embedding_`. `y` is ignored.

        `neighbors`, from `nearest_neighbors` on the same rows, takes the place of a new search.
        """
        return self._fit(X, neighbors=neighbors)

    @abstractmethod
    def neighbors_wanted(self, n_rows: int) -> int | None:
        """How many a row needs in `neighbors=`; None where a search of its own serves better."""

    def _embed(
        self, X: Table, rng: np.random.Generator, neighbors: Neighbors | None = None, **own: Any
    ) -> Array:
        rows = self._distinct_rows(X, neighbors)
        if len(rows) == 1:
            raise all_rows_equal(X.shape[0])
        self._distinct = rows.duplicates.distinct.astype(np.int32)
        embedding = self._embed_distinct(X, rows, rng, **own)
        self._familiar: Any = rows.spacing
        if rows.is_graph:  # whose copies were mapped like other rows
            return embedding[linked_at_zero(rows.points)]
        return embedding[rows.duplicates.kind]

    def _remember(self, X: Table) -> Spacing:
        """The fit's own search, which also places new rows."""
        return self._familiar

    def _distinct_rows(self, X: Table, neighbors: Neighbors | None) -> DistinctRows:
        return DistinctRows.of(X, self._space_for(X, neighbors), neighbors)

    def _space_for(self, X: Table, neighbors: Neighbors | None) -> Encoding:
        return make_space(self._measure, X=X)

    def _nearest_fitted(self, X: Table, k: int) -> Neighbors:
        """The indices count among the distinct rows."""
        return self._familiar.searcher.for_new(X, min(k, len(self._distinct)))

    def _among_all(self, found: Neighbors) -> Neighbors:
        """Renumber neighbours as rows of `embedding_`."""
        return Neighbors(self._distinct[found.indices], found.distances)

    def _between(self, X: Table, rows: DistinctRows) -> Between:
        return lazy_between(X, self._measure, rows.duplicates.distinct)

    def _flattest_trial(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Trial:
        """On a sample: its neighbours reach farther, so a k that is safe there is safe for all."""
        sample = rows.sample(MAX_TRIAL_ROWS)
        return flattest(trials_of(sample, self._between(X, sample), self.n_components, rng))

    @abstractmethod
    def _embed_distinct(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Array: ...
