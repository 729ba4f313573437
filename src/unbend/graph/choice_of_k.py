"""How many neighbours: enough to connect the graph, and too few to short-circuit it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from unbend.core.progress import showing_nothing
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Neighbors
from unbend.graph.components import MAX_COMPONENTS, bridge_components, split_components
from unbend.graph.geodesics import length_graph, paths_from, residual_variances, scale_geodesics
from unbend.neighbors.distinct import DistinctRows

CANDIDATES = (4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 25, 30)
MAX_TRIAL_ROWS = 10_000
_LANDMARKS = 50
_AS_GOOD = 2e-4  # in residual variance; among such equals, fewer neighbours are safer and cheaper


@dataclass(frozen=True, eq=False)
class Trial:
    """A quick Isomap with `k` neighbours."""

    k: int
    n_connected: int
    residual_variance: float
    paths: Array  # geodesic distances from each row to the landmarks
    coordinates: Array
    rows: DistinctRows  # those that it was tried on
    neighbors: Neighbors  # theirs, up to the largest k


def trials_of(rows: DistinctRows, n_axes: int, rng: np.random.Generator) -> Iterator[Trial]:
    """From the largest k down, until there are too many connected components to bridge."""
    neighbors = rows.neighbors(min(len(rows) - 1, CANDIDATES[-1]), rng, least=CANDIDATES[0])
    (n_rows, most), between = neighbors.indices.shape, rows.between()
    landmarks = rng.choice(n_rows, min(n_rows, max(_LANDMARKS, 3 * n_axes)), replace=False)
    for k in sorted({min(k, most) for k in CANDIDATES}, reverse=True):
        graph = length_graph(neighbors.first(k))
        components = split_components(graph)
        if len(components) > MAX_COMPONENTS and k < most:
            return
        with showing_nothing():
            paths = paths_from(bridge_components(graph, components, between), landmarks)
        coordinates = scale_geodesics(paths, landmarks, n_axes)[1]
        residual = residual_variances(paths, landmarks, coordinates, 2**17)[-1]
        yield Trial(k, len(components), residual, paths, coordinates, rows, neighbors)


def flattest_trial(rows: DistinctRows, n_axes: int, rng: np.random.Generator) -> Trial:
    """On a sample: its neighbours reach farther, so a k that is safe there is safe for all."""
    return flattest(trials_of(rows.sample(MAX_TRIAL_ROWS), n_axes, rng))


def flattest(trials: Iterable[Trial]) -> Trial:
    """Of the trials with the fewest components, the one whose geodesics best fit flat axes.

    A short circuit across a fold bends the graph, and so shows as residual variance.
    """
    whole = list(next(groupby(trials, lambda trial: trial.n_connected))[1])
    least = min(trial.residual_variance for trial in whole)
    return [trial for trial in whole if trial.residual_variance <= least + _AS_GOOD][-1]


def share_explained(target: Array, embedding: Array) -> float:
    """The mean R^2 of the axes of `target`, in an affine regression on `embedding`."""
    target, embedding = target - target.mean(axis=0), embedding - embedding.mean(axis=0)
    target = target[:, target.any(axis=0)]
    with serial_blas:
        errors = target - embedding @ np.linalg.lstsq(embedding, target)[0]
    return float(1 - ((errors**2).sum(axis=0) / (target**2).sum(axis=0)).mean())
