"""What the methods that work from each row's neighbours share."""

from abc import abstractmethod
from functools import cache
from typing import Any, Self

import numpy as np

from unbend.core.types import Array, Neighbors, Table
from unbend.methods.base import all_rows_equal
from unbend.methods.metric_base import MetricEmbedder
from unbend.stages.bridges import Between
from unbend.stages.choice_of_k import MAX_TRIAL_ROWS, Trial, flattest_trial
from unbend.stages.neighbors.distinct import DistinctRows
from unbend.stages.neighbors.spaces import Space, make_space
from unbend.stages.rulers import Ruler


class NeighborEmbedder(MetricEmbedder):
    """A subclass maps the distinct rows; copies then share their first occurrence's place."""

    def fit(self, X: Any, y: Any = None, *, neighbors: Neighbors | None = None) -> Self:
        """Map the rows of `X` into `embedding_`. `y` is ignored.

        `neighbors`, from `nearest_neighbors` on the same rows, takes the place of a new search.
        """
        return self._fit(X, neighbors=neighbors)

    def _embed(
        self, X: Table, rng: np.random.Generator, neighbors: Neighbors | None = None
    ) -> Array:
        rows = DistinctRows.of(X, self._space_for(X, neighbors), neighbors)
        if len(rows) == 1:
            raise all_rows_equal(X.shape[0])
        embedding = self._embed_distinct(X, rows, rng)
        self._finder: Any = rows.finder
        self._distinct = rows.copies.distinct.astype(np.int32)
        return embedding[rows.copies.kind]

    def _space_for(self, X: Table, neighbors: Neighbors | None) -> Space:
        return make_space(self._measure)

    def _nearest_fitted(self, X: Table, k: int) -> Neighbors:
        """The indices count among the distinct rows."""
        return self._finder.for_new(X, min(k, len(self._distinct)))

    def _among_all(self, found: Neighbors) -> Neighbors:
        """Renumber neighbours as rows of `embedding_`."""
        return Neighbors(self._distinct[found.indices], found.distances)

    def _between(self, X: Table, rows: DistinctRows) -> Between:
        """Distances among the distinct rows. Most fits need none, so it is set up on first use."""
        fit = cache(lambda: Ruler.fit(X, self._measure))

        def between(a: Array, b: Array) -> Array:
            ruler, prepared = fit()
            return ruler.at(rows.copies.distinct[b]).distances(prepared[rows.copies.distinct[a]])

        return between

    def _flattest_trial(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Trial:
        """On a sample: its neighbours reach farther, so a k that is safe there is safe for all."""
        sample = rows.sample(MAX_TRIAL_ROWS)
        return flattest_trial(sample, self._between(X, sample), self.n_components, rng)

    @abstractmethod
    def _embed_distinct(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Array: ...
