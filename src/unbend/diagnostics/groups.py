"""Groups in the data itself. A map can invent gaps, so none is consulted."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from unbend.backends.cpu.distance_rows import double_rows
from unbend.backends.cpu.k_means import KMeans
from unbend.core.errors import InputError, holding_notices
from unbend.core.progress import showing_nothing, task
from unbend.core.running import Seed, make_rng, running
from unbend.core.tables import dense_rows, map_rows, spread_sample
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.core.validation import require_rows
from unbend.diagnostics.valleys import Valleys
from unbend.formulas.metrics import squared
from unbend.graph.partitions import Classes, agreement, largest_first, stability_of
from unbend.methods.classical_mds import ClassicalMdsSettings, fit_classical_mds
from unbend.metrics.catalogue import MetricChoice, make_metric
from unbend.metrics.rows import Rows

_MAX_AXES, _MAX_FITTED_ROWS, _MAX_PARTS, _REPEATS = 30, 6000, 16, 10
_N_INIT = 10  # initialisations of k-means

Rule = Callable[[Array], Array]  # from points to their classes


def find_groups(
    X: Any,
    n_clusters: int | str = "auto",
    *,
    metric: MetricChoice = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
    verbose: bool = False,
) -> Classes:
    """Sort the rows into classes, by k-means on up to 30 axes of PCoA (classical MDS).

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
    comparing, rng = make_metric(metric, metric_params), make_rng(random_state)
    with running(n_jobs, device, verbose):
        rows = Rows.read(X, comparing)
        points = _as_points(rows, metric)
        sample = points[spread_sample(len(points), _MAX_FITTED_ROWS)]
        if not is_auto and int(n_clusters) > (most := len(np.unique(sample, axis=0))):
            raise InputError(f"{n_clusters} classes are too many for {most:,} distinct rows.")

        if is_auto:
            rules = _repeated(_parted_by_valleys, [sample] * (_REPEATS + 1), rng)
        else:
            halves = [rng.permutation(sample)[::2] for _ in range(_REPEATS)]
            rules = _repeated(partial(_k_means, count=int(n_clusters)), [sample, *halves], rng)
        repeats = [rule(sample) for rule in rules]
        chosen = _most_typical(repeats) if is_auto else 0
        labels = largest_first(np.unique(rules[chosen](points), return_inverse=True)[1])
        ours = labels[spread_sample(len(points), _MAX_FITTED_ROWS)]
        del repeats[chosen]
        stability = stability_of(((ours, theirs) for theirs in repeats), labels.max() + 1)
    return Classes(labels, _profiles(rows, labels), *stability)


def _as_points(rows: Rows, metric: MetricChoice) -> Array:
    require_rows(len(rows), 2, "find_groups")
    most = rows.n_features if metric == "euclidean" else _MAX_AXES
    settings = ClassicalMdsSettings(min(_MAX_AXES, len(rows) - 1, most), metric=metric)
    with holding_notices(), showing_nothing():  # they speak of a map
        points = fit_classical_mds(rows, settings, make_rng(0)).embedding.astype(rows.values.dtype)
    return points / np.abs(points).max().astype(np.float64)


def _repeated(
    fit: Callable[[Array, np.random.Generator], Rule],
    samples: list[Array],
    rng: np.random.Generator,
) -> list[Rule]:
    """Each fit has a generator of its own, so the order of the threads changes nothing."""
    seeds, rules = rng.integers(2**63, size=len(samples)), {}
    with task("Grouping", len(samples)) as advance:

        def work(repeat: int, _: int) -> None:
            rules[repeat] = fit(samples[repeat], make_rng(seeds[repeat]))
            advance(1)

        for_blocks(work, len(samples), 1)
    return [rules[repeat] for repeat in range(len(samples))]


def _k_means(points: Array, rng: np.random.Generator, count: int) -> Rule:
    k_means = KMeans(points)
    centres, _ = min((k_means.run(count, rng) for _ in range(_N_INIT)), key=lambda run: run[1])
    return partial(_nearest, centres=centres)


def _parted_by_valleys(points: Array, rng: np.random.Generator) -> Rule:
    """The cut that leaves the most groups. Centres sit where their own rows happen to be dense,
    so only other rows can tell whether there is a valley between them."""
    shuffled = rng.permutation(points)
    fitted, held_out = shuffled[::2], shuffled[1::2]
    k_means, valleys = KMeans(fitted), Valleys(held_out)
    best_centres, best_groups = fitted[:1], np.zeros(1, int)
    for count in range(2, min(_MAX_PARTS, len(held_out) // 5) + 1):
        centres, _ = k_means.run(count, rng)
        groups = valleys.groups_of(centres)
        if groups.max() >= max(1, best_groups.max()):  # more parts follow a gap more closely
            best_centres, best_groups = centres, groups
    return lambda points: best_groups[_nearest(points, best_centres)]


def _nearest(points: Array, centres: Array) -> Array:
    return map_rows(lambda rows: double_rows(squared, rows.T, centres).argmin(axis=0), points, int)


def _most_typical(repeats: list[Array]) -> int:
    """The one that agrees best with the others, so that no lucky split decides."""
    totals = [sum(agreement(ours, theirs) for theirs in repeats) for ours in repeats]
    return int(np.argmax(totals))


def _profiles(rows: Rows, labels: Array) -> pd.DataFrame:
    classes = pd.RangeIndex(labels.max() + 1, name="class")
    if rows.are_distances:
        return pd.DataFrame(index=classes)
    frame = pd.DataFrame(dense_rows(rows.values, slice(None)), columns=rows.metric.column_names)
    return (
        frame.drop(columns=frame.columns[rows.metric.nominal_columns])
        .groupby(labels)
        .mean()
        .set_axis(classes)
    )
