"""Isometric feature mapping."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from unbend.core.errors import InputError, notify
from unbend.core.running import Seed
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Table
from unbend.core.validation import require_memory
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.compat import scikit_learn
from unbend.estimators.compat.translation import also_takes
from unbend.estimators.neighbor_base import NeighborEmbedder
from unbend.estimators.on_demand import OnDemand, costly
from unbend.graph.bridges import bridge_components
from unbend.graph.choice_of_k import CANDIDATES, MAX_TRIAL_ROWS
from unbend.graph.components import connected_components_of
from unbend.graph.geodesics import (
    SHORTEST_EDGE,
    all_paths,
    length_graph,
    paths_from,
    residual_variances,
    scale_geodesics,
)
from unbend.layout.out_of_sample import keep_matches
from unbend.linalg.strain import strain
from unbend.methods.landmark_choice import LANDMARK_SETTINGS, choose_landmarks
from unbend.metrics.catalogue import MetricChoice
from unbend.neighbors.distinct import DistinctRows, over_all_rows

_MAX_EXACT_ROWS, _LANDMARKS = 3000, 128
_AXES_REPORTED = 10
_BYTES_PER_ROW = 400  # for the graph, and for those axes


@also_takes(scikit_learn.ISOMAP)
class Isomap(OnDemand, NeighborEmbedder):
    """Unrolls a curved sheet, keeping the distances along it.

    Classical scaling of shortest paths through the neighbour graph (Tenenbaum, de Silva and
    Langford, 2000). It suits one connected sheet, not separate groups: a graph in pieces is
    bridged by its shortest gaps, with a notice.

    It also takes scikit-learn's keywords; see docs/switching.md.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        "auto" tries 4 to 30, and of those that leave the fewest pieces takes the flattest.
    radius : float, optional
        Link all rows within this distance instead. Leave `n_neighbors` at "auto" or None.
    n_components : int, default=2
    n_landmarks : int, "auto" or None, default="auto"
        Follow paths from this many random rows only. "auto" takes 128, with a notice, beyond
        3,000 rows. None is exact, and needs 4 n^2 bytes.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    n_neighbors_ : int, or None with a radius
    residual_variance_ : array
        1 - r^2 between path lengths and distances on a map of 1, 2, ... axes, up to 10 or
        `n_components`. It stops falling at the dimension of the sheet.
    eigenvalues_ : array of n_components
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The lengths of the edges, bridges included. A copy is linked to its first occurrence only.
    dist_matrix_ : float32 array of shape (n_samples, n_samples)
        The lengths of all paths. With landmarks or copies, each reading computes them anew.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> model = Isomap().fit(make_swiss_roll(1000, random_state=0)[0])
    >>> bool(model.residual_variance_[1] < 0.01)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborEmbedder._parameter_constraints,
        "n_neighbors": [StrOptions({"auto"}), POSITIVE_INTEGER, None],
        "radius": [Interval(Real, 0, None, closed="neither"), None],
        "n_landmarks": LANDMARK_SETTINGS,
    }
    _placed_how = "by their paths through it to its landmarks"

    def __init__(
        self,
        n_neighbors: int | str | None = "auto",
        n_components: int = 2,
        *,
        radius: float | None = None,
        n_landmarks: int | str | None = "auto",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.radius = radius
        self.n_landmarks = n_landmarks
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    @costly
    def dist_matrix_(self) -> Array:
        n_rows = len(self.embedding_)
        if self._paths.shape == (n_rows, n_rows):
            lengths = self._paths.view()
            lengths.flags.writeable = False  # `transform` reads them too
            return lengths
        require_memory(4.2 * n_rows**2, "dist_matrix_", "Follow the paths you need in graph_.")
        with self._running():
            return all_paths(self.graph_)

    def reconstruction_error(self) -> float:
        """The root mean square gap between the dot products on the map and those the paths imply.

        It is scikit-learn's, over the distinct rows; with landmarks, an estimate from their paths.
        """
        check_is_fitted(self, "embedding_")
        with self._running():
            return strain(self._paths, self.embedding_[self._distinct])

    def neighbors_wanted(self, n_rows: int) -> int | None:
        if not isinstance(self.n_neighbors, str | None):
            return self.n_neighbors
        return CANDIDATES[-1] if self.radius is None and n_rows <= MAX_TRIAL_ROWS else None

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.radius is not None and self.n_neighbors not in ("auto", None):
            raise InputError("Give n_neighbors or radius, not both.")

    def _embed_distinct(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Array:
        landmarks = choose_landmarks(
            self.n_landmarks, len(rows), self.n_components, _MAX_EXACT_ROWS, _LANDMARKS, rng
        )
        n_paths = len(rows) * (len(rows) if landmarks is None else len(landmarks))
        remedy = "Set n_landmarks to about a hundred, or fit on a sample and transform the rest."
        require_memory(4.2 * n_paths + _BYTES_PER_ROW * len(rows), "Isomap", remedy)

        graph = self._connected_graph(X, rows, rng)
        self.graph_ = over_all_rows(graph, rows.duplicates, link=SHORTEST_EDGE)
        self._paths = all_paths(graph) if landmarks is None else paths_from(graph, landmarks)
        n_kept, n_axes = self.n_components, max(self.n_components, _AXES_REPORTED)
        scaling, coordinates = scale_geodesics(self._paths, landmarks, n_axes, n_axes - n_kept)

        self.residual_variance_ = residual_variances(self._paths, landmarks, coordinates)
        self._scaling = replace(scaling, vectors=scaling.vectors[:, :n_kept].copy())
        self.eigenvalues_ = (
            self._scaling.values * scaling.unit**2 * len(rows) / self._paths.shape[1]
        )
        return coordinates[:, :n_kept]

    def _connected_graph(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Any:
        if self.radius is None:
            found = rows.neighbors(self._choose_k(X, rows, rng), rng)
        else:
            found = rows.within(self.radius, rng)
        self._k = found.indices.shape[1]
        self.n_neighbors_ = None if self.radius else self._k
        graph = length_graph(found, self.radius or np.inf)

        components = connected_components_of(graph)
        graph = bridge_components(graph, components, self._between(X, rows))
        if len(components) > 1:
            notify(
                f"The neighbour graph falls into {len(components):,} separate pieces. They were "
                "bridged at their nearest rows, so distances between them are not along the data."
            )
        return graph

    def _choose_k(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> int:
        if isinstance(self.n_neighbors, str | None):
            return self._flattest_trial(X, rows, rng).k
        return rows.at_most(self.n_neighbors)

    def _place(self, X: Table) -> Array:
        found = self._nearest_fitted(X, max(self._k, 2))
        steps = found.distances.copy()
        steps[:, self._k :] = np.inf
        if self.radius is not None:  # a row with nothing in reach goes by its nearest
            steps[:, 1:][steps[:, 1:] > self.radius] = np.inf
        placed = np.empty((X.shape[0], self.n_components))

        def work(start: int, stop: int) -> None:
            paths = np.full((stop - start, self._paths.shape[1]), np.inf)
            for row, step in zip(found.indices[start:stop].T, steps[start:stop].T, strict=True):
                np.minimum(paths, self._paths[row] + step[:, None], out=paths)
            placed[start:stop] = self._scaling.place(paths)

        for_blocks(work, len(placed), 1 + 2**16 // self._paths.shape[1])
        return keep_matches(placed, self._among_all(found), self._unturned)
