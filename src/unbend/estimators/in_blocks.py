"""What an estimator does with a table in blocks. Dask is imported only when it meets one."""

from typing import TYPE_CHECKING, Any, Self

from sklearn.base import BaseEstimator

from unbend.core.errors import InputError, notify
from unbend.core.running import check_resources, make_rng
from unbend.core.validation import require_rows
from unbend.metrics.catalogue import make_metric
from unbend.metrics.norms import Euclidean

if TYPE_CHECKING:
    from unbend.distributed.blocks import Blocks


class BlockFitting(BaseEstimator):
    """Fits a covering sample. A method that can do better overrides `_fit_blocks`."""

    _sample_size = 100_000  # the rows that are fitted, of a table in blocks
    _placed_how = "on its map"

    def fit_blocks(self, blocks: "Blocks") -> str:
        """What `fit` does with a Dask collection. Returns a sentence on which rows were used."""
        self._validate_params()
        check_resources(self.n_jobs, self.device)
        if getattr(self, "metric", None) == "precomputed":
            raise InputError(
                "A matrix of distances cannot be fitted in blocks. Give the rows and a metric."
            )
        require_rows(len(blocks), 2, type(self).__name__)
        with self._running():
            return self._fit_blocks(blocks)

    def _fit_dask(self, X: Any, fit_params: dict[str, Any]) -> Self:
        from unbend.distributed.blocks import Blocks

        check_resources(self.n_jobs, self.device)
        if given := [name for name, value in fit_params.items() if value is not None]:
            raise InputError(f"{given[0]}= needs the rows in memory. Leave it out.")
        with self._running():
            done = self.fit_blocks(blocks := Blocks.of(X))
        if len(self.embedding_) < len(blocks):
            notify(f"{done} embedding_ holds only a sample; transform gives every row's place.")
        return self

    def _fit_blocks(self, blocks: "Blocks") -> str:
        from unbend.distributed.sampling import covering_sample, sample_size

        params = self.get_params()
        measure = make_metric(params.get("metric", "euclidean"), params.get("metric_params"))
        size, rng = sample_size(self._sample_size), make_rng(self.random_state)
        self._fit(covering_sample(blocks, size, measure or Euclidean(), rng))
        if len(blocks) <= size:
            return f"All {len(blocks):,} rows were fitted, as the sample had room for them."
        return (
            f"A sample of {len(self.embedding_):,} rows that covers all {len(blocks):,} was "
            f"fitted, and the others are placed {self._placed_how}."
        )

    def _lazily(self, method: str, X: Any) -> Any:
        from unbend.distributed.lazy import lazily

        check_resources(self.n_jobs, self.device)
        return lazily(self, method, X)


def exact_over(blocks: "Blocks", title: str) -> str:
    return f"{title} is exact over all {len(blocks):,} rows, by sums over blocks."
