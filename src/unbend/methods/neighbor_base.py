"""What the methods that work from a neighbour graph share."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions

from unbend.core.errors import InputError, notify
from unbend.core.types import Array, Neighbors, Table
from unbend.core.validation import as_table, require_memory
from unbend.methods.base import Embedder, all_rows_equal
from unbend.stages.neighbors.copies import Copies
from unbend.stages.neighbors.search import Finder
from unbend.stages.neighbors.spaces import Space, make_space
from unbend.stages.placement import PLACEMENT_NEIGHBORS, place_among
from unbend.stages.start import STARTS, find_pieces, start_layout

_BYTES_PER_NEIGHBOR = 36  # at the peak, while the graph is made symmetric


class NeighborEmbedder(Embedder):
    """A subclass says how many neighbours it wants, and lays out the distinct rows."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Embedder._parameter_constraints,
        "metric": [str, callable],
        "metric_params": [dict, None],
        "init": [StrOptions(set(STARTS)), "array-like"],
    }

    def fit(self, X: Any, y: Any = None, *, neighbors: Neighbors | None = None) -> Self:
        """Map the rows of `X` into `embedding_`. `y` is ignored.

        `neighbors`, from `nearest_neighbors` on the same rows, takes the place of a new search.
        """
        return self._fit(X, neighbors=neighbors)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _validate_params(self) -> None:
        super()._validate_params()
        make_space(self.metric, self.metric_params)

    def _takes_gaps(self) -> bool:
        return self.metric == "precomputed"

    def _embed(
        self, X: Table, rng: np.random.Generator, neighbors: Neighbors | None = None
    ) -> Array:
        space = self._make_space(X, neighbors)
        points = space.fit(X)
        copies = space.copies(points)
        points, n_distinct = copies.drop(points), len(copies.distinct)
        if n_distinct == 1:
            raise all_rows_equal(X.shape[0])
        given_start = self._given_start(copies)

        k = self._count_neighbors(n_distinct)
        need = _BYTES_PER_NEIGHBOR * n_distinct * k
        require_memory(need, "The neighbour graph", "Fit on a sample, and transform the rest.")
        self._finder = Finder.build(space, points, copies, k, rng)
        self._distinct = copies.distinct
        graph = self._affinities(self._neighbors(points, copies, k, neighbors), copies)

        pieces = find_pieces(graph)
        if given_start is None:
            features = points if space.has_coordinates else None
            start = start_layout(self.init, graph, pieces, features, self.n_components, rng)
            given_start = start * self._start_scale(graph, start, len(pieces) == 1)
        return self._optimize(graph, given_start, rng)[copies.kind]

    def _place(self, X: Table) -> Array:
        found = self._finder.for_new(X, min(PLACEMENT_NEIGHBORS, len(self._distinct)))
        rows = Neighbors(self._distinct[found.indices].astype(np.int32), found.distances)
        return place_among(rows, self.embedding_, *self._curve())

    def _make_space(self, X: Table, neighbors: Neighbors | None) -> Space:
        return make_space(self.metric, self.metric_params)

    def _neighbors(
        self, points: Table, copies: Copies, k: int, given: Neighbors | None
    ) -> Neighbors:
        if given is not None:
            given = _checked(given, len(copies.kind), k)
            if not copies.count:
                return given
            notify(
                f"{copies.count:,} rows are copies of others, and crowd the lists in neighbors=. "
                "The distinct rows were searched anew."
            )
        found = self._finder.among_stored(points, k)
        if (known := found.indices.shape[1]) < k:
            notify(f"Some row has only {known} known distances, so each got that many neighbours.")
        return found

    def _given_start(self, copies: Copies) -> Array | None:
        if isinstance(self.init, str):
            return None
        start, shape = as_table(self.init), (len(copies.kind), self.n_components)
        if start.shape != shape:
            raise InputError(f"init has shape {start.shape}, but the map has shape {shape}.")
        return copies.drop(start)

    @abstractmethod
    def _count_neighbors(self, n_rows: int) -> int:
        """How many to find for each of `n_rows` distinct rows."""

    @abstractmethod
    def _affinities(self, neighbors: Neighbors, copies: Copies) -> Any:
        """The symmetric graph to lay out."""

    @abstractmethod
    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        """The size at which a start of unit deviation is best handed to the optimiser.

        A long, thin shape that starts cramped buckles as it grows, so its edges need room.
        """

    @abstractmethod
    def _optimize(self, graph: Any, start: Array, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def _curve(self) -> tuple[float, float]:
        """The a and b of closeness on the map, 1 / (1 + a d^2b)."""


def _checked(neighbors: Neighbors, n_rows: int, k: int) -> Neighbors:
    """The first `k` of each list. The kernels trust row numbers, so these must be sound."""
    if not isinstance(neighbors, Neighbors):
        raise InputError("neighbors= takes the result of unbend.nearest_neighbors.")
    indices, distances = np.asarray(neighbors.indices), np.asarray(neighbors.distances)
    if indices.shape != distances.shape or indices.ndim != 2 or len(indices) != n_rows:
        raise InputError(
            f"neighbors= has shape {indices.shape}, but X has {n_rows} rows. Search the same rows."
        )
    if indices.shape[1] < k:
        raise InputError(
            f"These settings need {k} neighbours a row, but neighbors= has {indices.shape[1]}. "
            f"Search with k={k} or more."
        )
    indices, distances = indices[:, :k].astype(np.int32), distances[:, :k]
    in_range = (indices >= 0) & (indices < n_rows) & (indices != np.arange(n_rows)[:, None])
    ascending = np.isfinite(distances).all() and (np.diff(distances, prepend=0) >= 0).all()
    if not (in_range.all() and ascending):
        raise InputError(
            "neighbors= must list other rows of X, at finite distances, nearest first."
        )
    return Neighbors(indices, distances, neighbors.recall)
