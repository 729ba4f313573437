"""t-distributed stochastic neighbour embedding."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from unbend.core.errors import InputError, notify
from unbend.core.running import Seed
from unbend.core.types import Array, Neighbors, Table
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.compat import open_tsne, scikit_learn
from unbend.estimators.compat.translation import also_takes
from unbend.estimators.layout_base import LayoutEmbedder
from unbend.graph.affinities import (
    neighborhood_size,
    neighbors_for_perplexity,
    perplexity_affinities,
)
from unbend.layout.initialization import is_thin, typical_edge
from unbend.layout.optimize import optimize_tsne
from unbend.metrics.catalogue import MetricChoice
from unbend.metrics.encodings import Encoding, make_space
from unbend.metrics.norms import is_euclidean
from unbend.neighbors.distinct import DistinctRows
from unbend.neighbors.sparse import stays_sparse

_WIDE, _NARROWED = 500, 100
_GENTLE = 3  # an exaggeration that gathers new groups, and leaves old ones where they are
_SHRUNK = 0.3  # a map spreads for as long as it is optimised, and would grow with each refit


@also_takes({**scikit_learn.TSNE, **open_tsne.TSNE})
class TSNE(open_tsne.ReadsAsItsMap, LayoutEmbedder):
    """A map that keeps close neighbours better than any other here.

    Minimises the Kullback-Leibler divergence between Gaussian neighbour probabilities and
    Student-t ones on the map (van der Maaten and Hinton, 2008), in O(n log n) time for any number
    of axes. The sizes of groups, and the gaps between them, are not to scale.

    It also takes the keywords of scikit-learn and openTSNE; see docs/switching.md.

    Parameters
    ----------
    n_components : int, default=2
    perplexity : float, default=30
        The effective number of neighbours. Three times as many are searched for.
    early_exaggeration : float, default=12
        How much harder neighbours pull during the first quarter of the steps.
    learning_rate : float or "auto", default="auto"
        In scikit-learn's units. "auto" takes the largest that is stable at each step.
    max_iter : int, default=500
        The number of steps, exaggerated ones included.
    init : {"pca", "geodesic", "spectral", "random"} or array, default="pca"
        The start; see `UMAP`. Precomputed distances get "geodesic" in place of "pca".
    pca_components : int, "auto" or None, default="auto"
        Compare rows along this many principal axes. "auto" reduces more than 500 columns to 100,
        with a notice, under metrics that rest on the Euclidean norm, such as cosine. It leaves
        alone a sparse table that is searched without a dense copy; see docs/metrics.md.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Copies of a row share one position.
    kl_divergence_ : float
    learning_rate_ : float
        That of the first step.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> TSNE().fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LayoutEmbedder._parameter_constraints,
        "perplexity": [Interval(Real, 0, None, closed="neither")],
        "early_exaggeration": [Interval(Real, 1, None, closed="left")],
        "learning_rate": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")],
        "max_iter": [POSITIVE_INTEGER],
        "pca_components": [StrOptions({"auto"}), POSITIVE_INTEGER, None],
    }

    def __init__(
        self,
        n_components: int = 2,
        perplexity: float = 30.0,
        *,
        early_exaggeration: float = 12.0,
        learning_rate: float | str = "auto",
        max_iter: int = 500,
        init: str | Array = "pca",
        pca_components: int | str | None = "auto",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.init = init
        self.pca_components = pca_components
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    @property
    def learning_rate_(self) -> float:
        automatic = len(self._distinct) / (4 * self.early_exaggeration)
        return automatic if isinstance(self.learning_rate, str) else self.learning_rate

    def neighbors_wanted(self, n_rows: int) -> int | None:
        is_narrowed = self.pca_components not in ("auto", None)
        return None if is_narrowed else neighborhood_size(self.perplexity)

    def _space_for(self, X: Table, neighbors: Neighbors | None) -> Encoding:
        n_axes = None
        if isinstance(self.pca_components, str):
            is_wide = X.shape[1] > _WIDE and not stays_sparse(X, self._measure)
            if is_wide and is_euclidean(self._measure) and neighbors is None:
                n_axes = min(_NARROWED, X.shape[0])
                notify(
                    f"t-SNE reduced the {X.shape[1]:,} columns to {n_axes} by PCA first. "
                    "Set pca_components=None to use them all."
                )
        elif self.pca_components is not None:
            if not is_euclidean(self._measure):
                raise InputError(
                    f"PCA does not keep {self.metric!r} distances. Set pca_components=None."
                )
            n_axes = self.pca_components
        return make_space(self._measure, n_axes, X=X)

    def _affinities(self, rows: DistinctRows, rng: np.random.Generator) -> Any:
        return perplexity_affinities(*neighbors_for_perplexity(rows, self.perplexity, rng))

    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        return 1.5 / typical_edge(graph, start) if connected and is_thin(start) else 1e-4

    def _optimize(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        return self._descend(graph, start, self.early_exaggeration)

    def _resume(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        return self._descend(graph, _SHRUNK * start, min(self.early_exaggeration, _GENTLE))

    def _descend(self, graph: Any, start: Array, exaggeration: float) -> Array:
        rate = None if isinstance(self.learning_rate, str) else float(self.learning_rate)
        layout, self.kl_divergence_ = optimize_tsne(graph, start, self.max_iter, exaggeration, rate)
        self.n_iter_ = self.max_iter
        return layout
