"""Groups in the data itself. A map can invent gaps, so none is consulted."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import bdtr
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from unbend.core.errors import InputError
from unbend.core.progress import showing_nothing, steps
from unbend.core.running import Seed, make_rng, running
from unbend.core.tables import dense_rows, spread_sample
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Table
from unbend.methods.classical_mds import ClassicalMDS
from unbend.stages.classes import Classes, largest_first, stability_of
from unbend.stages.dissimilarities.base import Dissimilarity
from unbend.stages.dissimilarities.catalogue import Metric, make_dissimilarity, read_table

_MAX_AXES, _MAX_FITTED_ROWS, _MAX_PARTS, _REPEATS = 30, 6000, 16, 10
_WINDOW = 0.4  # of the way from one centre to the other
_VALLEY, _FALSE_ALARMS = 0.6, 0.05
_NEAR, _SPARSE = 5, 0.65

Rule = Callable[[Array], Array]  # from points to their classes


def find_groups(
    X: Any,
    n_clusters: int | str = "auto",
    *,
    metric: Metric = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
    verbose: bool = False,
) -> Classes:
    """Sort the rows into classes, by k-means on up to 30 axes of classical scaling.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
    n_clusters : int or "auto", default="auto"
        "auto" cuts half of the rows into up to 16 parts, and joins neighbouring parts again unless
        the other half is clearly thinner between them. One class means that there are no groups.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for the estimators.

    Returns
    -------
    Classes
        `.row_labels`, `.n_clusters`, `.sizes`, `.profiles`, and `.stability` and
        `.class_stability` over ten repeats on random halves.

    Examples
    --------
    >>> find_groups(np.random.default_rng(0).normal(size=(500, 3))).n_clusters
    1
    """
    is_auto = isinstance(n_clusters, str) and n_clusters == "auto"
    if not is_auto and not (isinstance(n_clusters, Integral) and n_clusters >= 1):
        raise InputError(f"n_clusters takes 'auto' or a number, 1 or more; got {n_clusters!r}.")
    measure, rng = make_dissimilarity(metric, metric_params), make_rng(random_state)
    with running(n_jobs, device, verbose):
        table = read_table(X, measure)
        scaling = ClassicalMDS(metric=metric, metric_params=metric_params, n_jobs=n_jobs)
        points = _as_points(X, table.shape, scaling)
        sample = points[spread_sample(len(points), _MAX_FITTED_ROWS)]
        if not is_auto and int(n_clusters) > (most := len(np.unique(sample, axis=0))):
            raise InputError(f"{n_clusters} classes are too many for {most:,} distinct rows.")

        with serial_blas, threadpool_limits(1, "openmp"):
            if is_auto:
                rules = [_parted_by_valleys(sample, rng) for _ in steps("Grouping", _REPEATS + 1)]
                rule = _most_typical(rules, sample)
            else:
                fit = partial(_k_means, n_clusters=int(n_clusters), rng=rng)
                halves = (rng.permutation(sample)[::2] for _ in steps("Grouping", _REPEATS))
                rule, rules = fit(sample), [*map(fit, halves)]
            labels = largest_first(np.unique(rule(points), return_inverse=True)[1])
            ours = labels[spread_sample(len(points), _MAX_FITTED_ROWS)]
            repeats = ((ours, other(sample)) for other in rules if other is not rule)
            stability = stability_of(repeats, labels.max() + 1)
    return Classes(labels, _profiles(table, measure, labels), *stability)


def _as_points(X: Any, shape: tuple[int, int], scaling: ClassicalMDS) -> Array:
    n_axes = min(_MAX_AXES, shape[0] - 1, shape[1] if scaling.metric == "euclidean" else _MAX_AXES)
    with warnings.catch_warnings(action="ignore"), showing_nothing():  # they speak of a map
        points = scaling.set_params(n_components=max(n_axes, 1)).fit(X).embedding_
    return points / np.abs(points).max().astype(np.float64)


def _centres(points: Array, count: int, n_starts: int, rng: np.random.Generator) -> Array:
    count = min(count, len(np.unique(points, axis=0)))
    model = KMeans(count, n_init=n_starts, random_state=rng.integers(2**31))
    return model.fit(points).cluster_centers_


def _k_means(points: Array, n_clusters: int, rng: np.random.Generator) -> Rule:
    return partial(pairwise_distances_argmin, Y=_centres(points, n_clusters, 10, rng))


def _parted_by_valleys(points: Array, rng: np.random.Generator) -> Rule:
    """The cut that leaves the most groups. Centres sit where their own rows happen to be dense,
    so only other rows can tell whether there is a valley between them."""
    shuffled = rng.permutation(points)
    fitted, held_out = shuffled[::2], shuffled[1::2]
    best_centres, best_groups = fitted[:1], np.zeros(1, int)
    radii = cdist(held_out, held_out)
    sparseness = np.partition(radii, min(_NEAR, len(radii) - 1))[:, min(_NEAR, len(radii) - 1)]
    for count in range(2, min(_MAX_PARTS, len(held_out) // 5) + 1):
        centres = _centres(fitted, count, 1, rng)
        groups = _joined_parts(centres, held_out, sparseness)
        if groups.max() >= max(1, best_groups.max()):  # more parts follow a gap more closely
            best_centres, best_groups = centres, groups
    return lambda points: best_groups[pairwise_distances_argmin(points, best_centres)]


def _joined_parts(centres: Array, points: Array, sparseness: Array) -> Array:
    """Each centre's group. Two are neighbours if no third lies between them (Gabriel's graph)."""
    squares, parts = cdist(centres, centres, "sqeuclidean"), cdist(points, centres).argmin(axis=1)
    joined = np.zeros(squares.shape, bool)
    for a, b in combinations(range(len(centres)), 2):
        if (squares[a] + squares[b] >= squares[a, b]).all():
            windows = _windows(points - centres[a], centres[b] - centres[a], np.isin(parts, [a, b]))
            level = _FALSE_ALARMS / (len(centres) - 1)
            joined[a, b] = not _is_valley(*(sparseness[rows] for rows in windows), level=level)
    return connected_components(joined, directed=False)[1]


def _windows(offsets: Array, axis: Array, is_member: Array) -> list[Array]:
    """The rows at the start of `axis`, at its middle and at its end."""
    along = offsets @ axis / (axis @ axis)
    if is_member.any():  # a third part may have taken some of the rows between the two
        across = (offsets**2).sum(axis=1) - along**2 * (axis @ axis)
        is_member = is_member | (across <= np.median(across[is_member]))
    return [is_member & (abs(along - place) <= _WINDOW / 2) for place in (0, 0.5, 1)]


def _is_valley(first: Array, middle: Array, last: Array, *, level: float) -> bool:
    """From each window's rows, as their distances to a near neighbour.

    Where a sheet bends, fewer rows lie midway too, but they are no farther from each other.
    """
    peak = min(len(first), len(last))
    if len(middle) > _VALLEY * peak or bdtr(len(middle), len(middle) + peak, 0.5) >= level:
        return False
    if len(middle) < max(2 * _NEAR, peak / 10):
        return True
    return bool(np.median(middle) > np.quantile(np.concatenate([first, last]), _SPARSE))


def _most_typical(rules: list[Rule], sample: Array) -> Rule:
    """The one that agrees best with the others, so that no lucky split decides."""
    labels = [rule(sample) for rule in rules]
    agreement = [
        stability_of(((ours, theirs) for theirs in labels), ours.max() + 1)[0] for ours in labels
    ]
    return rules[int(np.argmax(agreement))]


def _profiles(X: Table, measure: Dissimilarity | None, labels: Array) -> pd.DataFrame:
    classes = pd.RangeIndex(labels.max() + 1, name="class")
    if measure is None:
        return pd.DataFrame(index=classes)
    frame = pd.DataFrame(dense_rows(X, slice(None)), columns=measure.column_names)
    return (
        frame.drop(columns=frame.columns[measure.nominal_columns])
        .groupby(labels)
        .mean()
        .set_axis(classes)
    )
