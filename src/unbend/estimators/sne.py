"""Stochastic neighbour embedding."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.special import entr
from sklearn.utils._param_validation import Interval

from unbend.core.errors import InputError
from unbend.core.running import Seed
from unbend.core.types import Array
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.layout_base import LayoutEmbedder
from unbend.graph.affinities import (
    neighborhood_size,
    neighbors_for_perplexity,
    perplexity_affinities,
    perplexity_weights,
)
from unbend.layout.optimize import optimize_sne
from unbend.metrics.catalogue import MetricChoice
from unbend.neighbors.distinct import DistinctRows

MAX_ROWS = 30_000


class SNE(LayoutEmbedder):
    """The forerunner of t-SNE, with Gaussian probabilities on the map too.

    Minimises the Kullback-Leibler divergence between each row's neighbour probabilities in the
    data and on the map (Hinton and Roweis, 2002). Groups crowd together, with no gaps between
    them. Every pair is visited at every step, so it takes at most 30,000 distinct rows.

    Parameters
    ----------
    n_components : int, default=2
    perplexity : float, default=30
    symmetric : bool, default=False
        Match one distribution over all pairs, as t-SNE does, instead of one for each row.
    max_iter : int, default=500
        The most L-BFGS steps.
    init, metric, metric_params, random_state, n_jobs, device, verbose
        As for `TSNE`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    kl_divergence_ : float
        The mean over rows or, if symmetric, that of the one distribution.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> SNE().fit_transform(load_iris().data).shape
    (150, 2)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LayoutEmbedder._parameter_constraints,
        "perplexity": [Interval(Real, 0, None, closed="neither")],
        "symmetric": ["boolean"],
        "max_iter": [POSITIVE_INTEGER],
    }
    _sample_size = 5000

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        symmetric: bool = False,
        max_iter: int = 500,
        init: str | Array = "pca",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.symmetric = symmetric
        self.max_iter = max_iter
        self.init = init
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def neighbors_wanted(self, n_rows: int) -> int:
        return neighborhood_size(self.perplexity)

    def _affinities(self, rows: DistinctRows, rng: np.random.Generator) -> Any:
        if len(rows) > MAX_ROWS:
            raise InputError(
                f"SNE takes at most {MAX_ROWS:,} distinct rows; got {len(rows):,}. Use TSNE, or "
                "fit on a sample and transform the rest."
            )
        neighbors, perplexity = neighbors_for_perplexity(rows, self.perplexity, rng)
        graph = perplexity_affinities(neighbors, perplexity)
        weights = (
            graph.data if self.symmetric else perplexity_weights(neighbors.distances, perplexity)
        )
        self._entropy = float(entr(weights).sum(dtype=np.float64))
        return graph

    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        return 1.0

    def _optimize(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        found = optimize_sne(graph, start, self.symmetric, self.max_iter)
        self.kl_divergence_ = max(0.0, (found.loss - self._entropy) / len(start))
        self.n_iter_ = found.n_steps
        return found.points
