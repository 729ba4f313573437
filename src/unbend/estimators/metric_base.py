"""What the methods that take a `metric` share."""

from typing import Any, ClassVar

from unbend.core.types import Table
from unbend.estimators.base import Embedder
from unbend.metrics.catalogue import make_metric, table_for, takes_missing
from unbend.neighbors.novelty import RowSample, Spacing, some_rows, spacing_of_distances


class MetricEmbedder(Embedder):
    """`_measure` is the metric, fitted to the rows; it is None if the input is distances."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Embedder._parameter_constraints,
        "metric": [str, callable],
        "metric_params": [dict, None],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _validate_params(self) -> None:
        super()._validate_params()
        make_metric(self.metric, self.metric_params)

    def _read(self, X: Any, reset: bool) -> Table:
        if reset:
            self._measure = make_metric(self.metric, self.metric_params)
        return table_for(X, self._measure, self, reset=reset)

    def _remember(self, X: Table) -> RowSample | Spacing:
        if self._measure is None:
            return spacing_of_distances(X)
        return RowSample(some_rows(X), self._measure)

    def _takes_missing(self) -> bool:
        return takes_missing(self.metric)
