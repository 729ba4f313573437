"""Multidimensional scaling by minimising stress."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions

from unbend.core.errors import notify
from unbend.core.running import Seed
from unbend.core.types import Array, Table
from unbend.core.validation import as_init, require_memory
from unbend.estimators.base import POSITIVE_INTEGER, all_rows_equal
from unbend.estimators.compat import scikit_learn
from unbend.estimators.compat.translation import also_takes
from unbend.estimators.metric_base import MetricEmbedder
from unbend.estimators.on_demand import OnDemand, costly
from unbend.graph.geodesics import fill_unknown
from unbend.linalg.classical_scaling import classical_scaling, unit_of
from unbend.linalg.principal_axes import turn_to_principal_axes
from unbend.methods.mds.multistart import (
    affordable_starts,
    at_size_of,
    has_collapsed,
    lowest_stress,
)
from unbend.methods.mds.pair_weights import WeightedPairs
from unbend.methods.mds.stress import (
    METRIC_LOSSES,
    KruskalStress,
    MetricLoss,
    MetricStress,
    metric_stress_per_row,
    place_by_stress,
)
from unbend.metrics.catalogue import MetricChoice
from unbend.metrics.landmarks import Landmarks, keep_fitted_places

_BYTES_PER_PAIR = {"stress": 24, "sstress": 24, "sammon": 36, "nonmetric": 64}


@also_takes(scikit_learn.MDS)
class MDS(OnDemand, MetricEmbedder):
    """The map whose distances are closest to the given ones.

    With D the given distances and e those on the map, it minimises, over pairs:

    - "stress": the sum of (D - e)^2;
    - "sstress": the sum of (D^2 - e^2)^2, which favours large distances;
    - "sammon": the sum of (D - e)^2 / D, which favours small ones (Sammon, 1969);
    - "nonmetric": the sum of (f(D) - e)^2 over that of e^2, for the best increasing f, so that
      only the order of the distances counts (Kruskal, 1964). Where that shrinks most rows to a few
      dots, as one far outlier makes it do, "stress" takes its place, with a notice.

    Time and memory grow with the square of the rows; what cannot fit is refused at once.

    It also takes scikit-learn's keywords; see docs/switching.md.

    Parameters
    ----------
    n_components : int, default=2
    loss : {"stress", "sstress", "sammon", "nonmetric"}, default="stress"
    n_init : int or "auto", default="auto"
        The number of starts. "auto" makes 40 up to 110 rows, and fewer down to 1 from 500 rows,
        or 1 from a given `init`.
    init : "classical_mds", "random" or array, default="classical_mds"
    max_iter : int, default=1000
        The most L-BFGS steps from each start.
    normalized_stress : bool or "auto", default="auto"
        How `stress_` is reported, as in scikit-learn; the map is the same. True gives stress-1
        under "stress", and otherwise `normalized_stress_`. False gives the sum under "nonmetric"
        too, for values of f(D) whose mean square is 1.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for `UMAP`. A precomputed distance that is NaN is unknown, and left out.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Centred, and turned to its principal axes.
    stress_ : float
        The sum above; for "nonmetric", its square root, which is Kruskal's stress-1.
    normalized_stress_ : float
        Free of units, and 0 for a perfect map: the square root of `stress_` over the sum of D^2
        ("stress") or D^4 ("sstress"); `stress_` over the sum of D ("sammon"); or stress-1.
    stress_per_row_ : array of n_samples
        Each row's part of `stress_`. The largest are the rows that the map fits worst.
    dissimilarity_matrix_ : array of shape (n_samples, n_samples)
        Computed at each reading. A precomputed matrix is not kept.
    n_iter_ : int

    Examples
    --------
    >>> triangle = [[0, 3, 4], [3, 0, 5], [4, 5, 0]]
    >>> MDS(metric="precomputed").fit(triangle).normalized_stress_ < 1e-5
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **MetricEmbedder._parameter_constraints,
        "loss": [StrOptions(set(_BYTES_PER_PAIR))],
        "n_init": [StrOptions({"auto"}), POSITIVE_INTEGER],
        "init": [StrOptions({"classical_mds", "random"}), "array-like"],
        "max_iter": [POSITIVE_INTEGER],
        "normalized_stress": ["boolean", StrOptions({"auto"})],
    }
    _sample_size = 3000

    def __init__(
        self,
        n_components: int = 2,
        *,
        loss: str = "stress",
        n_init: int | str = "auto",
        init: str | Array = "classical_mds",
        max_iter: int = 1000,
        normalized_stress: bool | str = "auto",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.loss = loss
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.normalized_stress = normalized_stress
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, init: Any = None, *, weights: Any = None) -> Self:
        """Map the rows of `X` into `embedding_`. `y` is ignored.

        `init`, an array, takes the place of the constructor's for this fit.
        `weights`, a square matrix, says how much each pair counts; 0 leaves a pair out.
        """
        return self._fit(X, init=init, weights=weights)

    @costly
    def dissimilarity_matrix_(self) -> Array:
        if self._ruler.measure is None:
            raise AttributeError(
                "dissimilarity_matrix_ is the matrix that fit got; it is not kept."
            )
        with self._running():
            return self._ruler.matrix(self._ruler.marks)

    def _embed(
        self, X: Table, rng: np.random.Generator, init: Any = None, weights: Any = None
    ) -> Array:
        init = self.init if init is None else as_init(init, X, self.n_components)
        n_rows = X.shape[0]
        need = n_rows**2 * (_BYTES_PER_PAIR[self.loss] + 24 * (weights is not None))
        require_memory(
            need,
            f"MDS of {n_rows:,} rows",
            "Use ClassicalMDS, or fit a sample and transform the rest.",
        )
        self._ruler, rows = Landmarks.fit(X, self._measure)
        distances = self._ruler.matrix(rows)
        self._unit = unit_of(distances)
        pairs = WeightedPairs.of(distances, self._unit, weights)
        duplicates, merged = pairs.merge_duplicates()
        if len(duplicates.distinct) == 1:
            raise all_rows_equal(n_rows)

        start = self._start(init, X, merged, duplicates.distinct, rng)
        stress = self._stress(merged)
        self._points = turn_to_principal_axes(
            self._minimize(stress, merged, start, not isinstance(init, str), rng)[duplicates.kind]
        )
        if isinstance(stress, KruskalStress):
            self._measure_order(KruskalStress(*pairs) if duplicates.count else stress)
        else:
            self._measure_fit(pairs)
        if not isinstance(self.normalized_stress, str):
            self._restate_stress(pairs)
        return self._points * self._unit

    def _start(
        self, init: Any, X: Table, pairs: WeightedPairs, rows: Array, rng: np.random.Generator
    ) -> Array:
        complete = fill_unknown(pairs.targets)  # which also refuses groups with no link
        noise = rng.standard_normal((len(rows), self.n_components))
        if not isinstance(init, str):
            start = as_init(init, X, self.n_components)[rows] / self._unit
        elif init == "random":
            start = noise / 4
        else:
            start = classical_scaling(complete, self.n_components, tolerance=1e-3).coordinates
        return start + 1e-6 * noise  # points that coincide would feel no force to part

    @property
    def _metric_loss(self) -> MetricLoss:
        """A non-metric map is started, and takes new rows, by plain stress."""
        return METRIC_LOSSES.get(self.loss, METRIC_LOSSES["stress"])

    def _stress(self, pairs: WeightedPairs) -> MetricStress | KruskalStress:
        if self.loss == "nonmetric":
            return KruskalStress(*pairs)
        return MetricStress(self._metric_loss, *pairs)

    def _minimize(
        self,
        stress: MetricStress | KruskalStress,
        pairs: WeightedPairs,
        start: Array,
        is_given: bool,
        rng: np.random.Generator,
    ) -> Array:
        is_metric = isinstance(stress, MetricStress)
        if not (is_metric or is_given):  # a metric map is near, and its steps cost a tenth as much
            start = self._metric_map(pairs, start, rng)
        usual = 1 if is_given else affordable_starts(len(start))
        n_starts = usual if isinstance(self.n_init, str) else self.n_init
        best = lowest_stress(stress, start, n_starts, self.max_iter, rng)
        self.n_iter_ = best.n_steps
        if is_metric:
            return best.points
        if not has_collapsed(start, points := at_size_of(start, best.points)):
            return points
        notify(
            "The non-metric map shrank most rows to a few dots, as it does when an outlier or a "
            "group lies far from all the rest. The metric map was used instead. Drop the "
            "outliers, or map the groups apart."
        )
        return self._metric_map(pairs, start, rng) if is_given else start

    def _metric_map(self, pairs: WeightedPairs, start: Array, rng: np.random.Generator) -> Array:
        stress = MetricStress(self._metric_loss, *pairs)
        return lowest_stress(stress, start, 1, self.max_iter, rng).points

    def _measure_order(self, stress: KruskalStress) -> None:
        self.stress_, shares, self._link = stress.summary(self._points)
        self.normalized_stress_, self.stress_per_row_ = self.stress_, self.stress_ * shares

    def _measure_fit(self, pairs: WeightedPairs) -> None:
        loss = self._metric_loss
        per_row, worst = metric_stress_per_row(loss, *pairs, self._points)
        share = float(per_row.sum() / worst)
        self.normalized_stress_ = share if loss.is_relative else share**0.5
        self.stress_per_row_ = per_row * self._unit ** (2 * loss.power - loss.is_relative)
        self.stress_ = float(self.stress_per_row_.sum())

    def _restate_stress(self, pairs: WeightedPairs) -> None:
        """On the scale that `normalized_stress` asks for."""
        stress = self.stress_
        if self.normalized_stress and self.loss == "stress":
            # Against targets of zero, the stress is the sum of the map's squared distances.
            zeros = 0 * pairs.targets
            sizes, _ = metric_stress_per_row(self._metric_loss, zeros, pairs.weights, self._points)
            stress = float(stress / sizes.sum()) ** 0.5 / self._unit
        elif self.normalized_stress:
            stress = self.normalized_stress_
        elif self.loss == "nonmetric":
            stress = stress**2 * np.count_nonzero(np.triu(~np.isnan(pairs.targets), 1))
        self.stress_per_row_ *= stress / (self.stress_ or 1)
        self.stress_ = stress

    def _place(self, X: Table) -> Array:
        return self._ruler.apply(self._place_block, self._ruler.prepare(X), self.n_components)

    def _place_block(self, distances: Array) -> Array:
        targets = distances / self._unit
        if self.loss == "nonmetric":
            targets = np.interp(targets, *self._link)
        placed = place_by_stress(self._metric_loss, targets, self._points)
        return keep_fitted_places(placed, distances, self._points) * self._unit
