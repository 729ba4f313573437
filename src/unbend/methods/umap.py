"""Uniform manifold approximation and projection."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from unbend.core.errors import InputError
from unbend.core.running import Seed
from unbend.core.types import Array
from unbend.core.validation import require_memory
from unbend.methods.layout_base import LayoutEmbedder
from unbend.stages.affinities import fuzzy_affinities
from unbend.stages.dissimilarities.catalogue import Metric
from unbend.stages.neighbors.distinct import DistinctRows, over_all_rows
from unbend.stages.optimize import fit_umap_curve, optimize_umap
from unbend.stages.start import is_thin, typical_edge

_COOL = 0.5  # the share of the annealing after which groups no longer pass each other
_SHRUNK = 0.75  # or groups would drift farther apart with each refit
_MANY_ROWS = 10_000
_BYTES_PER_ROW, _BYTES_PER_NEIGHBOR = 600, 16  # the hop counts of the start, beside the graph


class UMAP(LayoutEmbedder):
    """A map that keeps each row's neighbours near, and a rough outline of the whole.

    Minimises the cross-entropy between a fuzzy neighbour graph and closeness on the map,
    `1 / (1 + a d^2b)` (McInnes, Healy and Melville, 2018). Time and memory grow about linearly
    with the rows. The sizes of groups, and the gaps between them, are not to scale.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood, counting the row itself. More gives a coarser, steadier map.
    n_components : int, default=2
    min_dist : float, default=0.1
        How tightly neighbours may pack on the map; at most `spread`.
    spread : float, default=1.0
        The distance on the map over which closeness fades.
    n_epochs : int, optional
        By default 500, or 300 beyond 10,000 rows.
    init : {"geodesic", "spectral", "pca", "random"} or array, default="geodesic"
        The start. "geodesic" is classical scaling of path lengths in the neighbour graph.
    metric : str or callable, default="euclidean"
        See `dissimilarity`. With "precomputed", `transform` takes distances to the fitted rows.
    metric_params : dict, optional
        The metric's parameters.
    random_state : int, default=0
        The same seed gives the same bytes at any `n_jobs`.
    n_jobs : int, default=-1
        Threads; -1 uses all cores.
    device : {"cpu"}
    verbose : bool, default=False
        Show progress bars on standard error.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Copies of a row share one position.
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The symmetric fuzzy graph. A copy is linked to its first occurrence only.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> UMAP().fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LayoutEmbedder._parameter_constraints,
        "n_neighbors": [Interval(Integral, 2, None, closed="left")],
        "min_dist": [Interval(Real, 0, None, closed="left")],
        "spread": [Interval(Real, 0.01, 100, closed="both")],
        "n_epochs": [Interval(Integral, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        *,
        min_dist: float = 0.1,
        spread: float = 1.0,
        n_epochs: int | None = None,
        init: str | Array = "geodesic",
        metric: Metric = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.min_dist = min_dist
        self.spread = spread
        self.n_epochs = n_epochs
        self.init = init
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def neighbors_wanted(self, n_rows: int) -> int:
        return self.n_neighbors - 1

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.min_dist > self.spread:
            raise InputError(f"min_dist={self.min_dist} must not exceed spread={self.spread}.")

    def _affinities(self, rows: DistinctRows, rng: np.random.Generator) -> Any:
        need = len(rows) * (_BYTES_PER_ROW + _BYTES_PER_NEIGHBOR * min(self.n_neighbors, len(rows)))
        require_memory(need, "UMAP", "Fit on a sample, and transform the rest.")
        graph = fuzzy_affinities(rows.neighbors(rows.at_most(self.n_neighbors - 1), rng))
        self.graph_ = over_all_rows(graph, rows.copies, link=1)
        return graph

    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        edge = 0.45 if is_thin(start) else 0.25
        roomy = edge / typical_edge(graph, start) if connected or self.init == "geodesic" else 0
        return self.spread * max(2.5, roomy)

    def _optimize(
        self, graph: Any, start: Array, rng: np.random.Generator, begun: float = 0
    ) -> Array:
        default_epochs = 500 if len(start) <= _MANY_ROWS else 300
        n_epochs = default_epochs if self.n_epochs is None else self.n_epochs
        a, b = fit_umap_curve(self.min_dist / self.spread)
        self._a, self._b = a / self.spread ** (2 * b), b
        return self.spread * optimize_umap(graph, start / self.spread, a, b, n_epochs, rng, begun)

    def _resume(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        return self._optimize(graph, _SHRUNK * start, rng, begun=_COOL)

    def _curve(self) -> tuple[float, float]:
        return self._a, self._b
