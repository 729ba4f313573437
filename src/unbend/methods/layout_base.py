"""What the methods that lay out a graph of affinities by forces share."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions

from unbend.core.types import Array, Table
from unbend.core.validation import as_start
from unbend.formulas.forces import umap_forces
from unbend.methods.base import Embedder
from unbend.methods.neighbor_base import NeighborEmbedder
from unbend.stages.neighbors.distinct import DistinctRows
from unbend.stages.pieces import find_pieces
from unbend.stages.placement import PLACEMENT_NEIGHBORS, place_among
from unbend.stages.start import STARTS, start_from_places, start_layout


class LayoutEmbedder(NeighborEmbedder):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborEmbedder._parameter_constraints,
        "init": [StrOptions(set(STARTS)), "array-like"],
    }

    def _embed_distinct(
        self,
        X: Table,
        rows: DistinctRows,
        rng: np.random.Generator,
        earlier: Array | None = None,
        **own: Any,
    ) -> Array:
        given = None if isinstance(self.init, str) else as_start(self.init, X, self.n_components)
        graph = self._affinities(rows, rng, **own)
        pieces = find_pieces(graph)
        if earlier is not None:
            return self._resume(
                graph, start_from_places(rows.copies.drop(earlier), graph, rng), rng
            )
        if given is not None:
            return self._optimize(graph, rows.copies.drop(given), rng)
        start = start_layout(self.init, graph, pieces, rows.coordinates, self.n_components, rng)
        return self._optimize(graph, start * self._start_scale(graph, start, len(pieces) == 1), rng)

    def _fit_like(self, reference: Embedder, X: Any, places: Array) -> Self:
        """Turning cannot move groups past each other, so the old map is the start too."""
        if type(reference) is not type(self) or places.shape[1] != self.n_components:
            return super()._fit_like(reference, X, places)
        return self._fit(X, earlier=places)._turn_onto(places)

    def _place(self, X: Table) -> Array:
        found = self._among_all(self._nearest_fitted(X, PLACEMENT_NEIGHBORS))
        return place_among(found, self._unturned, umap_forces(*self._curve()))

    @abstractmethod
    def _affinities(self, rows: DistinctRows, rng: np.random.Generator) -> Any:
        """The symmetric graph to lay out."""

    @abstractmethod
    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        """The size at which a start of unit deviation is best handed to the optimiser.

        A long, thin shape that starts cramped buckles as it grows, so its edges need room.
        """

    @abstractmethod
    def _optimize(self, graph: Any, start: Array, rng: np.random.Generator) -> Array: ...

    def _resume(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        """From a finished map, without the first phase, which would melt it."""
        return self._optimize(graph, start, rng)

    def _curve(self) -> tuple[float, float]:
        """The a and b of closeness on the map, 1 / (1 + a d^2b), by which new rows are placed."""
        return 1.0, 1.0
