"""Isomap: classical scaling of geodesic distances (Tenenbaum, de Silva and Langford, 2000)."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from unbend.core.constraints import Auto, Count, Positive
from unbend.core.devices import to_host
from unbend.core.errors import InputError, notify
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Neighbors, Table
from unbend.core.validation import require_memory
from unbend.graph.choice_of_k import flattest_trial
from unbend.graph.components import bridge_components, split_components
from unbend.graph.geodesics import (
    SHORTEST_EDGE,
    all_paths,
    length_graph,
    paths_from,
    residual_variances,
    scale_geodesics,
    with_exact_outliers,
)
from unbend.layout.out_of_sample import keep_matches
from unbend.linalg.classical_scaling import Scaling, mention_lost_axes
from unbend.methods.compat import scikit_learn
from unbend.methods.landmark_choice import LandmarkCount, choose_landmarks
from unbend.methods.model import NeighborModel, merge_duplicates
from unbend.methods.settings import MetricSettings
from unbend.metrics.rows import Rows
from unbend.neighbors.distinct import DistinctRows, Search, over_all_rows

_MAX_EXACT_ROWS, _LANDMARKS = 3000, 128
_AXES_REPORTED = 10
_BYTES_PER_ROW = 400  # for the graph, and for those axes


@dataclass(frozen=True)
class IsomapSettings(MetricSettings):
    n_neighbors: Count | Auto | None = "auto"
    n_components: Count = 2
    _: KW_ONLY
    radius: Positive | None = None
    n_landmarks: LandmarkCount = "auto"

    compat = scikit_learn.ISOMAP

    def check(self) -> None:
        super().check()
        if self.radius is not None and self.n_neighbors not in ("auto", None):
            raise InputError("Give n_neighbors or radius, not both.")


@dataclass(frozen=True, eq=False)
class IsomapModel(NeighborModel):
    k: int  # the most links of a new row
    radius: float | None
    graph: Any
    paths: Array  # from each distinct row to the landmarks
    scaling: Scaling
    eigenvalues: Array
    residual_variance: Array

    @property
    def n_neighbors(self) -> int | None:
        return None if self.radius else self.k

    def place(self, X: Table) -> Array:
        found, among_all = self.nearest(X, max(self.k, 2))
        steps = found.distances.copy()
        steps[:, self.k :] = np.inf
        if self.radius is not None:  # a row with nothing in reach goes by its nearest
            steps[:, 1:][steps[:, 1:] > self.radius] = np.inf
        placed = np.empty((X.shape[0], self.embedding.shape[1]))

        def work(start: int, stop: int) -> None:
            paths = np.full((stop - start, self.paths.shape[1]), np.inf)
            for row, step in zip(found.indices[start:stop].T, steps[start:stop].T, strict=True):
                np.minimum(paths, self.paths[row] + step[:, None], out=paths)
            placed[start:stop] = self.scaling.place(paths)

        for_blocks(work, len(placed), 1 + 2**16 // self.paths.shape[1])
        # In older files, only the map says which axes are flat.
        placed[:, [not axis[0] and not axis.any() for axis in self.embedding.T]] = 0
        return keep_matches(placed, among_all, self.embedding)


def fit_isomap(
    rows: Rows,
    settings: IsomapSettings,
    rng: np.random.Generator,
    *,
    neighbors: Neighbors | None = None,
) -> IsomapModel:
    distinct, n_kept = merge_duplicates(rows, neighbors), settings.n_components
    landmarks = choose_landmarks(
        settings.n_landmarks, len(distinct), n_kept, _MAX_EXACT_ROWS, _LANDMARKS, rng
    )
    n_sources = len(distinct) if landmarks is None else len(landmarks)
    remedy = "Set n_landmarks to about a hundred, or fit on a sample and transform the rest."
    require_memory(len(distinct) * (4.2 * n_sources + _BYTES_PER_ROW), "Isomap", remedy)

    rows.mention_dominant_column(n_kept)
    found, spacing = _search(distinct, settings, rng)
    found = found.moved(to_host)
    if distinct.given is None:
        found = with_exact_outliers(found, distinct.between())
    graph = _connected(length_graph(found, settings.radius or np.inf), distinct)
    paths = all_paths(graph) if landmarks is None else paths_from(graph, landmarks)
    n_axes = max(n_kept, _AXES_REPORTED)
    scaling, coordinates = scale_geodesics(paths, landmarks, n_axes, n_axes - n_kept)
    mention_lost_axes(paths, coordinates[:, :n_kept])
    scaling = replace(scaling, vectors=scaling.vectors[:, :n_kept].copy())

    return IsomapModel(
        distinct.with_duplicates(coordinates[:, :n_kept]),
        spacing,
        distinct.numbers,
        k=found.indices.shape[1],
        radius=settings.radius,
        graph=over_all_rows(graph, distinct.duplicates, link=SHORTEST_EDGE),
        paths=paths,
        scaling=scaling,
        eigenvalues=scaling.values * scaling.unit**2 * len(distinct) / n_sources,
        residual_variance=residual_variances(paths, landmarks, coordinates),
    )


def _search(distinct: DistinctRows, settings: IsomapSettings, rng: np.random.Generator) -> Search:
    if settings.radius is not None:
        return distinct.within(settings.radius, rng)
    if isinstance(settings.n_neighbors, str | None):
        return distinct.search(flattest_trial(distinct, settings.n_components, rng).k, rng)
    return distinct.search(distinct.at_most(settings.n_neighbors), rng)


def _connected(graph: Any, distinct: DistinctRows) -> Any:
    components = split_components(graph)
    graph = bridge_components(graph, components, distinct.between())
    if len(components) > 1:
        notify(
            f"The neighbour graph has {len(components):,} connected components. They were "
            "bridged at their nearest rows, so distances between them are not along the data."
        )
    return graph
