"""Multidimensional scaling by minimising stress: metric, Sammon's, and non-metric (NMDS)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from unbend.core.constraints import Auto, Count
from unbend.core.errors import notify
from unbend.core.types import Array, Table
from unbend.core.validation import all_rows_equal, as_init, as_table, require_memory
from unbend.graph.geodesics import fill_unknown
from unbend.layout.lbfgs import Minimum
from unbend.linalg.classical_scaling import classical_scaling, unit_of
from unbend.linalg.principal_axes import rotate_to_principal_axes
from unbend.methods.compat import scikit_learn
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
    MetricStress,
    metric_stress_per_row,
    place_by_stress,
)
from unbend.methods.model import Model
from unbend.methods.settings import MetricSettings
from unbend.metrics.landmarks import Landmarks, keep_fitted_places
from unbend.metrics.rows import Rows
from unbend.neighbors.novelty import novelty_reference

_BYTES_PER_PAIR = {"stress": 24, "sstress": 24, "sammon": 36, "nonmetric": 64}


@dataclass(frozen=True)
class MdsSettings(MetricSettings):
    n_components: Count = 2
    _: KW_ONLY
    loss: Literal["stress", "sstress", "sammon", "nonmetric"] = "stress"
    n_init: Count | Auto = "auto"
    init: Literal["classical_mds", "random"] | Array = "classical_mds"
    max_iter: Count = 1000
    normalized_stress: bool | Auto = "auto"

    compat = scikit_learn.MDS


@dataclass(frozen=True, eq=False)
class MdsModel(Model):
    landmarks: Landmarks  # all the fitted rows
    unit: float
    points: Array  # the map, in that unit
    loss: str
    link: Array | None  # for NMDS, knots of the function from dissimilarities to disparities
    n_iter: int
    stress: float
    stress_per_row: Array
    normalized_stress: float

    def place(self, X: Table) -> Array:
        def place(distances: Array) -> Array:
            targets = distances / self.unit
            if self.link is not None:
                targets = np.interp(targets, *self.link)
            placed = place_by_stress(METRIC_LOSSES[self.loss], targets, self.points)
            return keep_fitted_places(placed, distances, self.points) * self.unit

        return self.landmarks.apply(place, self.landmarks.metric.prepare(X), self.points.shape[1])


def fit_mds(
    rows: Rows,
    settings: MdsSettings,
    rng: np.random.Generator,
    *,
    init: Any = None,
    weights: Any = None,
) -> MdsModel:
    init = settings.init if init is None else as_table(init)
    init = as_init(init, len(rows), settings.n_components)
    need = len(rows) ** 2 * (_BYTES_PER_PAIR[settings.loss] + 24 * (weights is not None))
    remedy = "Use ClassicalMDS, or fit a sample and transform the rest."
    require_memory(need, f"MDS of {len(rows):,} rows", remedy)

    distances = rows.matrix()
    unit = unit_of(distances)
    pairs = WeightedPairs.of(distances, unit, weights)
    duplicates, merged = pairs.merge_duplicates()
    if len(duplicates.distinct) == 1:
        raise all_rows_equal(len(rows))

    init = init if isinstance(init, str) else init[duplicates.distinct] / unit
    start = _initial_layout(init, merged, settings.n_components, rng)
    usual_starts = affordable_starts(len(start)) if isinstance(init, str) else 1
    n_starts = usual_starts if settings.n_init == "auto" else settings.n_init
    if settings.loss == "nonmetric":
        kruskal = KruskalStress(*merged)
        best = _keep_order(kruskal, merged, start, isinstance(init, str), n_starts, settings, rng)
        points = rotate_to_principal_axes(best.points[duplicates.inverse])
        stress, shares, link = (KruskalStress(*pairs) if duplicates.count else kruskal).summary(
            points
        )
        per_row, normalized = stress * shares, stress
    else:
        best = _fit_distances(merged, start, n_starts, settings, rng)
        points, link = rotate_to_principal_axes(best.points[duplicates.inverse]), None
        per_row, normalized = _metric_stress(pairs, points, unit, settings.loss)
        stress = float(per_row.sum())

    reported = _as_reported(stress, normalized, pairs, points, unit, settings)
    return MdsModel(
        *(points * unit, novelty_reference(rows), rows.landmarks(), unit, points),
        loss=settings.loss,
        link=link,
        n_iter=best.n_steps,
        stress=reported,
        stress_per_row=per_row * (reported / stress) if stress else per_row,
        normalized_stress=normalized,
    )


def _initial_layout(
    init: str | Array, pairs: WeightedPairs, n_axes: int, rng: np.random.Generator
) -> Array:
    complete = fill_unknown(pairs.targets)  # which also refuses groups with no link
    noise = rng.standard_normal((len(complete), n_axes))
    if not isinstance(init, str):
        start = init
    elif init == "random":
        start = noise / 4
    else:
        start = classical_scaling(complete, n_axes, tolerance=1e-3).coordinates
    return start + 1e-6 * noise  # points that coincide would feel no force to part


def _fit_distances(
    pairs: WeightedPairs,
    start: Array,
    n_starts: int,
    settings: MdsSettings,
    rng: np.random.Generator,
) -> Minimum:
    stress = MetricStress(METRIC_LOSSES[settings.loss], *pairs)
    return lowest_stress(stress, start, n_starts, settings.max_iter, rng)


def _keep_order(
    stress: KruskalStress,
    pairs: WeightedPairs,
    start: Array,
    is_rough: bool,
    n_starts: int,
    settings: MdsSettings,
    rng: np.random.Generator,
) -> Minimum:
    if is_rough:  # a metric map is near, and its steps cost a tenth as much
        start = _fit_distances(pairs, start, 1, settings, rng).points
    best = lowest_stress(stress, start, n_starts, settings.max_iter, rng)
    if has_collapsed(start, points := at_size_of(start, best.points)):
        notify(
            "The non-metric map shrank most rows to a few dots, as it does when an outlier or a "
            "group lies far from all the rest. The metric map was used instead. Drop the "
            "outliers, or map the groups apart."
        )
        points = start if is_rough else _fit_distances(pairs, start, 1, settings, rng).points
    return Minimum(points, best.loss, best.n_steps)


def _metric_stress(
    pairs: WeightedPairs, points: Array, unit: float, name: str
) -> tuple[Array, float]:
    """Each row's part of the stress, in the input's units; and the whole, free of units."""
    loss = METRIC_LOSSES[name]
    per_row, worst = metric_stress_per_row(loss, *pairs, points)
    share = float(per_row.sum() / worst)
    per_row = per_row * unit ** (2 * loss.power - loss.is_relative)
    return per_row, share if loss.is_relative else share**0.5


def _as_reported(
    stress: float,
    normalized: float,
    pairs: WeightedPairs,
    points: Array,
    unit: float,
    settings: MdsSettings,
) -> float:
    """On the scale that `normalized_stress` asks for."""
    if settings.normalized_stress == "auto":
        return stress
    if settings.normalized_stress and settings.loss == "stress":
        # Against targets of zero, the stress is the sum of the map's squared distances.
        zeros = 0 * pairs.targets
        sizes, _ = metric_stress_per_row(METRIC_LOSSES["stress"], zeros, pairs.weights, points)
        return float(stress / sizes.sum()) ** 0.5 / unit
    if settings.normalized_stress:
        return normalized
    if settings.loss == "nonmetric":
        return stress**2 * np.count_nonzero(np.triu(~np.isnan(pairs.targets), 1))
    return stress
