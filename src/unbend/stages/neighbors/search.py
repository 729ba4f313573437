"""The neighbour search as its callers see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.core.progress import task
from unbend.core.running import Seed, make_rng, running
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Neighbors, Table
from unbend.core.validation import require_memory, require_rows
from unbend.stages.dissimilarities.catalogue import Metric, make_dissimilarity, read_table
from unbend.stages.neighbors.copies import Copies
from unbend.stages.neighbors.indexes import Index
from unbend.stages.neighbors.spaces import Space, make_space


def nearest_neighbors(
    X: Any,
    k: int,
    metric: Metric = "euclidean",
    *,
    metric_params: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
    verbose: bool = False,
) -> Neighbors:
    """Find each row's `k` nearest other rows.

    The search is exact for small or low-dimensional data. Otherwise it reads just enough of the
    data to find 97% of the true neighbours of a sample, and warns if its bound on work stops it
    short of that.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        With `metric="precomputed"`, a square matrix of distances, in which NaN, or an entry
        that a sparse matrix lacks, is unknown.
    k : int
    metric : str or callable, default="euclidean"
        "precomputed", or any that `dissimilarity` takes. The search is fast under "euclidean",
        "manhattan", "cosine", "correlation", "hellinger" and "chi2_profile", and under "minkowski"
        and "curve" with p of 1 or 2. Under the others, every pair is compared.
    metric_params : dict, optional
        The metric's parameters.
    random_state, n_jobs, device, verbose
        As for the estimators.

    Returns
    -------
    Neighbors
        `.indices`, `.distances` and `.recall`. Pass it to `fit(X, neighbors=...)` to share one
        search among several maps.

    Examples
    --------
    >>> nearest_neighbors([[0.0], [1.0], [3.0]], k=1).indices.ravel().tolist()
    [1, 0, 1]
    """
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more; got {k!r}.")
    measure = make_dissimilarity(metric, metric_params)
    with running(n_jobs, device, verbose):
        X = read_table(X, measure)
        n_rows, space = X.shape[0], make_space(measure, X=X)
        require_rows(n_rows, k + 1, f"k={k}")
        require_memory(20 * n_rows * int(k), f"k={k}", "Ask for fewer neighbours.")
        rows = space.fit(X)
        finder = Finder.build(space, rows, Copies.none(n_rows), int(k), make_rng(random_state))
        found = finder.among_stored(rows, int(k), X.dtype)
    if found.indices.shape[1] < k:
        raise InputError(
            f"Some row has only {found.indices.shape[1]} known distances to others, so k={k} is "
            "too many. Lower k, or supply more distances."
        )
    return found


@dataclass(frozen=True, eq=False)
class Finder:
    """The distinct rows of a fitted table, ready to be searched."""

    space: Space
    index: Index

    @classmethod
    def build(
        cls, space: Space, rows: Table, copies: Copies, k: int, rng: np.random.Generator
    ) -> "Finder":
        with task("Indexing rows"):
            return cls(space, space.index(rows, copies, k, rng))

    def among_stored(self, rows: Table, k: int, dtype: Any = np.float32) -> Neighbors:
        """Gives fewer than `k` columns if some row has fewer known distances."""
        with task("Finding neighbours", rows.shape[0]) as advance:
            found = self.index.search(rows, k + 1, self.index.fast_order(), advance)
        indices, raw = _without_self(*found)
        while not np.isfinite(raw[:, k - 1]).all():
            k -= 1
            _require_known(raw)
        distances = self.space.distances(raw[:, :k], dtype)
        return Neighbors(np.ascontiguousarray(indices[:, :k]), distances, self.index.recall)

    def for_new(self, X: Table, k: int) -> Neighbors:
        """Where a row has fewer than `k` known distances, the rest are infinite."""
        require_memory(32 * X.shape[0] * k, "Placing these rows", "Transform them in batches.")
        indices, raw = self.index.search(self.space.prepare(X), k)
        _require_known(raw)
        return Neighbors(indices, self.space.distances(raw, np.float64), self.index.recall)


def _without_self(indices: Array, raw: Array) -> tuple[Array, Array]:
    """Drop each row from its own list or, where copies crowded it out, drop the last."""
    n_rows, k = len(indices), indices.shape[1] - 1
    results = np.empty((n_rows, k), indices.dtype), np.empty((n_rows, k), raw.dtype)

    def work(start: int, stop: int) -> None:
        is_self = indices[start:stop, :k] == np.arange(start, stop, dtype=np.int32)[:, None]
        past_self = np.logical_or.accumulate(is_self, axis=1)
        for source, result in zip((indices, raw), results, strict=True):
            result[start:stop] = np.where(past_self, source[start:stop, 1:], source[start:stop, :k])

    for_blocks(work, n_rows, 1 + 2**17 // k)
    return results


def _require_known(raw: Array) -> None:
    if (unknown := np.isinf(raw[:, 0])).any():
        raise InputError(
            f"Row {unknown.argmax()} has no known distance to any other. Drop it, or supply one.",
            row=int(unknown.argmax()),
        )
