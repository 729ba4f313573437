"""Uniform manifold approximation and projection."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from unbend.core.errors import InputError, notify
from unbend.core.running import Seed
from unbend.core.types import Array, Neighbors, Table
from unbend.core.validation import as_table, require_memory
from unbend.distributed import is_dask
from unbend.formulas.forces import umap_forces
from unbend.methods.base import Embedder
from unbend.methods.layout_base import LayoutEmbedder
from unbend.methods.peers.translation import also_takes
from unbend.methods.peers.umap_learn import RULES, check_call_keywords, read_knn
from unbend.stages.affinities import fuzzy_affinities
from unbend.stages.density import log_radii, log_radii_on_map
from unbend.stages.dissimilarities.catalogue import Metric
from unbend.stages.inversion import is_invertible, rows_at
from unbend.stages.neighbors.copies import Copies
from unbend.stages.neighbors.distinct import DistinctRows, over_all_rows
from unbend.stages.optimize import Density, fit_umap_curve, optimize_umap
from unbend.stages.start import is_thin, typical_edge
from unbend.stages.supervision import supervise
from unbend.stages.targets import TARGET_METRICS, Labels, Targets, read_targets

_COOL = 0.8  # the share of the annealing after which groups stay where they are
_SHRUNK = 0.9  # or groups would drift farther apart with each refit
_MANY_ROWS = 10_000
_BYTES_PER_ROW, _BYTES_PER_NEIGHBOR = 600, 16  # the hop counts of the start, beside the graph
_USUAL_A, _USUAL_SAMPLES = 1.577, 5  # at the default min_dist and negative_sample_rate
_SHARE = Interval(Real, 0, 1, closed="both")
_POSITIVE = Interval(Real, 0, None, closed="neither")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")


@also_takes(RULES)
class UMAP(LayoutEmbedder):
    """A map that keeps each row's neighbours near, and a rough outline of the whole.

    Minimises the cross-entropy between a fuzzy neighbour graph and closeness on the map,
    `1 / (1 + a d^2b)` (McInnes, Healy and Melville, 2018). Time and memory grow about linearly
    with the rows. The sizes of groups, and the gaps between them, are not to scale.

    The other keywords of umap-learn are taken too: see docs/from-umap-learn.md.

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
    supervised : bool, optional
        Whether `fit(X, y)` weakens the links between rows that differ in `y`. If this is not set,
        a `y` is unused and draws a warning.
    target_metric : {"auto", "categorical", "euclidean", "manhattan"}, default="auto"
        Classes may be text; -1, None and NaN mark a row without one. For a quantity only None and
        NaN do. "auto" takes `y` for a quantity if it holds fractions or several columns.
    target_weight : float, default=0.5
        From 0, where `X` counts most, to 1, where `y` does.
    densmap : bool, default=False
        Give sparse regions of the data more room than dense ones (Narayan, Berger and Cho, 2021).
    dens_lambda, dens_frac : float, default=2.0 and 0.3
        The weight of that aim, and the share of the epochs, the last, in which it counts.
    output_dens : bool, default=False
        Make `fit_transform` return the map, `rad_orig_` and `rad_emb_`.
    precomputed_knn : tuple of arrays, optional
        The indices and the distances of each row's `n_neighbors` nearest, itself included.
    local_connectivity : float, default=1.0
        How many of its nearest neighbours a row is surely linked to.
    set_op_mix_ratio : float, default=1.0
        The weight of a link that only one of its ends lists. Less sets outliers apart.
    a, b : float, optional
        The curve of closeness, in place of `min_dist` and `spread`.
    learning_rate : float, default=1.0
        Multiplies the length of the optimiser's steps.
    repulsion_strength, negative_sample_rate : float, default=1.0 and 5
        The push between rows that are not linked grows as their product. Neither costs time.
    random_state : int, default=0
        The same seed gives the same bytes at any `n_jobs`.
    n_jobs : int, default=-1
        Threads; -1 uses all cores.
    device : {"cpu", "cuda"}, default="cpu"
        "cuda" runs on an NVIDIA GPU; see docs/gpu.md.
    verbose : bool, default=False
        Show progress bars on standard error.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Copies of a row share one position.
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The symmetric fuzzy graph. A copy is linked to its first occurrence only.
    rad_orig_, rad_emb_ : arrays of shape (n_samples,)
        With `output_dens`, the log of each row's mean squared distance to its neighbours, in the
        data and on the map. `densmap` alone sets the first.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> UMAP().fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LayoutEmbedder._parameter_constraints,
        "n_neighbors": [Interval(Integral, 2, None, closed="left")],
        "min_dist": [_NOT_NEGATIVE],
        "spread": [Interval(Real, 0.01, 100, closed="both")],
        "n_epochs": [Interval(Integral, 0, None, closed="left"), None],
        "supervised": ["boolean", None],
        "target_metric": [StrOptions(set(TARGET_METRICS))],
        "target_weight": [_SHARE],
        "densmap": ["boolean"],
        "dens_lambda": [_NOT_NEGATIVE],
        "dens_frac": [_SHARE],
        "output_dens": ["boolean"],
        "precomputed_knn": [tuple, list, None],
        "local_connectivity": [_NOT_NEGATIVE],
        "set_op_mix_ratio": [_SHARE],
        "a": [_POSITIVE, None],
        "b": [Interval(Real, 0.1, 3, closed="both"), None],
        "learning_rate": [_POSITIVE],
        "repulsion_strength": [_NOT_NEGATIVE],
        "negative_sample_rate": [_NOT_NEGATIVE],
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
        supervised: bool | None = None,
        target_metric: str = "auto",
        target_weight: float = 0.5,
        densmap: bool = False,
        dens_lambda: float = 2.0,
        dens_frac: float = 0.3,
        output_dens: bool = False,
        precomputed_knn: tuple[Array, Array] | None = None,
        local_connectivity: float = 1.0,
        set_op_mix_ratio: float = 1.0,
        a: float | None = None,
        b: float | None = None,
        learning_rate: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: float = 5,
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
        self.supervised = supervised
        self.target_metric = target_metric
        self.target_weight = target_weight
        self.densmap = densmap
        self.dens_lambda = dens_lambda
        self.dens_frac = dens_frac
        self.output_dens = output_dens
        self.precomputed_knn = precomputed_knn
        self.local_connectivity = local_connectivity
        self.set_op_mix_ratio = set_op_mix_ratio
        self.a = a
        self.b = b
        self.learning_rate = learning_rate
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any = None, *, neighbors: Neighbors | None = None, **checks: Any
    ) -> Self:
        """Map the rows of `X` into `embedding_`. `y` counts only with `supervised=True`.

        `neighbors`, from `nearest_neighbors` on the same rows, takes the place of a new search.
        umap-learn's `ensure_all_finite` is accepted, and has no effect.
        """
        check_call_keywords(checks)
        if y is not None and self.supervised is None:
            notify(
                "y is unused. Give UMAP supervised=True to shape the map by it, or "
                "supervised=False to silence this warning."
            )
        return self._fit(X, neighbors=neighbors, y=y if self.supervised else None)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit, and return the map; with `output_dens`, the map, `rad_orig_` and `rad_emb_`."""
        embedding = super().fit_transform(X, y, **fit_params)
        return (embedding, self.rad_orig_, self.rad_emb_) if self.output_dens else embedding

    def transform(self, X: Any, **checks: Any) -> Array:
        """Place rows on the fitted map, without labels.

        A row's position does not depend on its batch, and a fitted row gets its fitted position.
        A Dask array or data frame gives a lazy one.
        """
        check_call_keywords(checks)
        return super().transform(X)

    def inverse_transform(self, X: Any) -> Array:
        """Rows typical of the spots `X` on the map: weighted means of the fitted rows around them.

        A fitted position gives its own row. Under "cosine", the rows have unit length.
        """
        check_is_fitted(self, "embedding_")
        if not is_invertible(self._measure):
            raise InputError(
                f"inverse_transform has no meaning under metric={self.metric!r}. It takes "
                "'euclidean', 'manhattan', 'chebyshev', 'minkowski' or 'cosine'."
            )
        spots, fitted = as_table(X), self.embedding_[self._distinct]
        if spots.shape[1] != fitted.shape[1]:
            raise InputError(
                f"X has {spots.shape[1]} columns, and the map has {fitted.shape[1]} axes. "
                "Give positions on the map."
            )
        with self._running():
            rows = rows_at(spots, fitted, self._familiar.finder, self._measure)
        return rows.astype(spots.dtype, copy=False)

    def neighbors_wanted(self, n_rows: int) -> int:
        return self.n_neighbors - 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.supervised)
        return tags

    def _validate_params(self) -> None:
        super()._validate_params()
        if (self.a is None) != (self.b is None):
            raise InputError("Give both a and b, or neither: min_dist and spread then set them.")
        if self.a is None and self.min_dist > self.spread:
            raise InputError(f"min_dist={self.min_dist} must not exceed spread={self.spread}.")

    def _fit(self, X: Any, **fit_params: Any) -> Self:
        for name in ("supervised", "precomputed_knn", "output_dens"):
            if is_dask(X) and getattr(self, name):
                raise InputError(
                    f"{name} needs the rows in memory. Fit on a sample, and transform the rest."
                )
        if self.supervised and fit_params.get("y") is None:
            raise InputError(
                "UMAP(supervised=True) requires y to be passed, but the target y is None. Call "
                "fit(X, y), or leave supervised out."
            )
        for stale in ("rad_orig_", "rad_emb_"):
            self.__dict__.pop(stale, None)
        return super()._fit(X, **fit_params)

    def _fit_like(self, reference: Embedder, X: Any, places: Array) -> Self:
        if self.supervised:
            raise InputError(
                "fit_like takes no labels. For a supervised map that starts from the old one, "
                "give init=reference.transform(X), and call fit(X, y)."
            )
        return super()._fit_like(reference, X, places)

    def _embed(
        self, X: Table, rng: np.random.Generator, neighbors: Neighbors | None = None, **own: Any
    ) -> Array:
        y = own.pop("y", None)
        targets = None if y is None else read_targets(y, X.shape[0], self.target_metric)
        return super()._embed(X, rng, neighbors, targets=targets, **own)

    def _distinct_rows(self, X: Table, neighbors: Neighbors | None) -> DistinctRows:
        if self.precomputed_knn is None:
            return super()._distinct_rows(X, neighbors)
        if neighbors is not None:
            raise InputError("Give either precomputed_knn or neighbors=, not both.")
        # These lists may come from any metric, so no search of ours could stand in for them.
        space, n_rows = self._space_for(X, None), X.shape[0]
        given = read_knn(self.precomputed_knn, n_rows, min(self.n_neighbors, n_rows) - 1)
        return DistinctRows(space, space.fit(X), Copies.none(n_rows), given)

    def _embed_distinct(
        self, X: Table, rows: DistinctRows, rng: np.random.Generator, *args: Any, **own: Any
    ) -> Array:
        embedding = super()._embed_distinct(X, rows, rng, *args, **own)
        if self.output_dens:
            k = min(self.n_neighbors, len(rows)) - 1
            self.rad_emb_ = log_radii_on_map(embedding, k)[rows.copies.kind]
        return embedding

    def _affinities(
        self, rows: DistinctRows, rng: np.random.Generator, targets: Labels | Targets | None = None
    ) -> Any:
        need = len(rows) * (_BYTES_PER_ROW + _BYTES_PER_NEIGHBOR * min(self.n_neighbors, len(rows)))
        require_memory(need, "UMAP", "Fit on a sample, and transform the rest.")
        neighbors = rows.neighbors_on_device(rows.at_most(self.n_neighbors - 1), rng)
        graph = fuzzy_affinities(neighbors, self.local_connectivity, self.set_op_mix_ratio)
        if targets is not None:
            graph = supervise(graph, targets.of_distinct(rows.copies), self.target_weight)
        if self.densmap or self.output_dens:
            self.rad_orig_ = log_radii(graph, neighbors)[rows.copies.kind]
        self.graph_ = over_all_rows(graph, rows.copies, link=1)
        return graph

    def _start_scale(self, graph: Any, start: Array, connected: bool) -> float:
        edge = 0.45 if is_thin(start) else 0.25
        roomy = edge / typical_edge(graph, start) if connected or self.init == "geodesic" else 0
        return self._scaled_curve()[0] * max(2.5, roomy)

    def _optimize(
        self, graph: Any, start: Array, rng: np.random.Generator, begun: float = 0
    ) -> Array:
        default_epochs = 500 if len(start) <= _MANY_ROWS else 300
        n_epochs = default_epochs if self.n_epochs is None else self.n_epochs
        unit, a, b = self._scaled_curve()
        self._a, self._b = a / unit ** (2 * b), b
        tuning: dict[str, Any] = {
            "heat": float(self.learning_rate),
            "push": float(self.repulsion_strength * self.negative_sample_rate / _USUAL_SAMPLES),
        }
        if self.densmap and self.dens_lambda:
            radii = self.rad_orig_[self._distinct]
            tuning["density"] = Density(radii, self.dens_lambda, self.dens_frac)
        forces = umap_forces(a, b)
        return unit * optimize_umap(graph, start / unit, forces, n_epochs, rng, begun, **tuning)

    def _resume(self, graph: Any, start: Array, rng: np.random.Generator) -> Array:
        return self._optimize(graph, _SHRUNK * start, rng, begun=_COOL)

    def _scaled_curve(self) -> tuple[float, float, float]:
        """The unit of length for which the schedule is tuned, and the a and b in that unit."""
        if self.a is None or self.b is None:
            return self.spread, *fit_umap_curve(self.min_dist / self.spread)
        return float((_USUAL_A / self.a) ** (0.5 / self.b)), _USUAL_A, float(self.b)

    def _curve(self) -> tuple[float, float]:
        return self._a, self._b
