"""A table less its copies, which is all that a neighbour method maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.devices import to_device, to_host, uses_card
from unbend.core.errors import InputError, notify
from unbend.core.tables import spread_sample
from unbend.core.types import Array, Neighbors, Table
from unbend.core.validation import require_card_memory, require_memory
from unbend.metrics.encodings import Encoding, MatrixEncoding
from unbend.neighbors.duplicates import Duplicates
from unbend.neighbors.novelty import Spacing
from unbend.neighbors.search import Searcher

_BYTES_PER_NEIGHBOR = 36  # at the peak, while a graph is made symmetric
_CARD_BYTES_PER_NEIGHBOR = 56  # a card sorts the edges for that


@dataclass(eq=False)
class DistinctRows:
    encoding: Encoding
    points: Table  # prepared by the space
    duplicates: Duplicates
    given: Neighbors | None = None  # the user's own, in place of a search
    spacing: Spacing | None = None  # the index and the nearest distances of the latest search

    @classmethod
    def of(cls, X: Table, encoding: Encoding, given: Neighbors | None = None) -> "DistinctRows":
        points = encoding.fit(X)
        duplicates = encoding.duplicates(points)
        if given is not None:
            _check_shape(given, X.shape[0])
            if duplicates.count:
                notify(
                    f"{duplicates.count:,} rows are copies of others, and crowd the lists in "
                    "neighbors=. The distinct rows were searched anew."
                )
                given = None
        return cls(encoding, duplicates.drop(points), duplicates, given)

    def __len__(self) -> int:
        return len(self.duplicates.distinct)

    @property
    def coordinates(self) -> Array | None:
        return self.points if self.encoding.has_coordinates else None

    @property
    def is_graph(self) -> bool:
        return isinstance(self.encoding, MatrixEncoding) and scipy.sparse.issparse(self.points)

    def sample(self, size: int) -> "DistinctRows":
        """Some of the rows, or all where only their given neighbours are known."""
        if len(self) <= size or self.given is not None or self.is_graph:
            return self
        rows = spread_sample(len(self), size)
        duplicates = Duplicates(self.duplicates.distinct[rows], np.arange(size))
        return DistinctRows(self.encoding, self.points[rows], duplicates)

    def at_most(self, n_neighbors: int) -> int:
        """As many of `n_neighbors` as there are other rows, with a notice if that is fewer."""
        if n_neighbors >= len(self):
            notify(f"There are only {len(self)} distinct rows, so each is every other's neighbour.")
        return min(n_neighbors, len(self) - 1)

    def within(self, radius: float, rng: np.random.Generator) -> Neighbors:
        """Lists long enough to hold every row within `radius`, or all that are known."""
        k = 16
        while True:
            found = self.neighbors(min(k, len(self) - 1), rng, least=1)
            if found.indices.shape[1] < k or found.distances[:, -1].min() > radius:
                return found
            k *= 3

    def neighbors(self, k: int, rng: np.random.Generator, least: int | None = None) -> Neighbors:
        """`k` for each row. A caller that could do with fewer gives the `least` it needs."""
        return self.neighbors_on_device(k, rng, least).moved(to_host)

    def neighbors_on_device(
        self, k: int, rng: np.random.Generator, least: int | None = None
    ) -> Neighbors:
        """`neighbors`, left where they were found."""
        refusal = "The neighbour graph", "Fit on a sample, and transform the rest."
        if uses_card():
            require_card_memory(_CARD_BYTES_PER_NEIGHBOR * len(self) * k, *refusal)
        else:
            require_memory(_BYTES_PER_NEIGHBOR * len(self) * k, *refusal)
        searcher = Searcher.build(self.encoding, self.points, self.duplicates, k, rng)
        least = min(k, least or k)
        if self.given is not None:
            found = _first_of(self.given, k, least).moved(to_device)
        else:
            found = searcher.among_stored(self.points, k)
        self.spacing = Spacing.of(searcher.on_host(), to_host(found.distances[:, 0]))
        if (known := found.indices.shape[1]) < least:
            notify(f"Some row has only {known} known distances, so each got that many neighbours.")
        return found


def over_all_rows(graph: Any, duplicates: Duplicates, link: float) -> Any:
    """Extend a graph of the distinct rows: each copy gets one edge, to its first occurrence."""
    graph = to_host(graph)
    if not duplicates.count:
        return graph
    edges, original = graph.tocoo(), duplicates.distinct[duplicates.kind]
    copy = np.flatnonzero(original != np.arange(len(original)))
    rows = np.concatenate([duplicates.distinct[edges.row], copy, original[copy]])
    columns = np.concatenate([duplicates.distinct[edges.col], original[copy], copy])
    weights = np.concatenate([edges.data, np.full(2 * len(copy), link, np.float32)])
    return scipy.sparse.csr_matrix((weights, (rows, columns)), (len(original),) * 2)


def _check_shape(given: Neighbors, n_rows: int) -> None:
    if not isinstance(given, Neighbors):
        raise InputError("neighbors= takes the result of unbend.nearest_neighbors.")
    shape = np.shape(given.indices)
    if len(shape) != 2 or shape != np.shape(given.distances) or shape[0] != n_rows:
        raise InputError(
            f"neighbors= has shape {shape}, but X has {n_rows} rows. Search the same rows."
        )


def _first_of(given: Neighbors, k: int, least: int) -> Neighbors:
    """The kernels trust row numbers, so these must be sound."""
    indices = np.asarray(given.indices)[:, :k].astype(np.int32)
    distances = np.asarray(given.distances)[:, :k]
    if indices.shape[1] < least:
        raise InputError(
            f"These settings need {least} neighbours a row, but neighbors= has {indices.shape[1]}. "
            f"Search with k={k} or more."
        )
    ordered = np.sort(np.column_stack([indices, np.arange(len(indices))]), axis=1)
    other_rows = ordered.min() >= 0 and ordered.max() < len(indices) and np.diff(ordered).all()
    ascending = np.isfinite(distances).all() and (np.diff(distances, prepend=0) >= 0).all()
    if not (other_rows and ascending):
        raise InputError(
            "neighbors= must list other rows of X, once each, at finite distances, nearest first."
        )
    return Neighbors(indices, distances, given.recall)
