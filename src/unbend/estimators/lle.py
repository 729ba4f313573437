"""Locally linear embedding and its variants."""

from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from unbend.core.errors import InputError, notify
from unbend.core.progress import steps, task
from unbend.core.running import Seed
from unbend.core.tables import dense_rows
from unbend.core.threads import for_blocks, serial_blas
from unbend.core.types import Array, Table
from unbend.core.validation import require_memory, require_rows
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.compat import scikit_learn
from unbend.estimators.compat.translation import also_takes
from unbend.estimators.neighbor_base import NeighborEmbedder
from unbend.graph.choice_of_k import share_explained
from unbend.graph.components import assemble, connected_components_of, find_components
from unbend.layout.out_of_sample import keep_matches
from unbend.methods.lle.alignment import (
    TANGENT_MODELS,
    alignment_matrix,
    has_strays,
    lowest_eigenvectors,
)
from unbend.methods.lle.local_models import MODELS, least_neighbors, rebuilding_weights
from unbend.neighbors.distinct import DistinctRows

_CANDIDATES = (6, 8, 10, 12, 16, 20, 25, 30)
_MAX_TRIAL_ROWS = 3000


@also_takes(scikit_learn.LLE)
class LocallyLinearEmbedding(NeighborEmbedder):
    """Unrolls a curved sheet by fitting its small, nearly flat patches together.

    It needs the rows' own coordinates, so it has no `metric`. It suits a thin, connected, densely
    sampled sheet, and keeps neither lengths nor proportions: each axis has unit norm.

    It also takes scikit-learn's keywords; see docs/switching.md.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        "auto" tries 6 to 30, and takes the map that agrees best with the flattest Isomap.
    n_components : int, default=2
    method : {"standard", "hessian", "modified", "ltsa"}, default="standard"
        The last three distort less, but bear less noise. "hessian" is by Donoho and Grimes
        (2003), and needs more than d (d + 3) / 2 neighbours for d axes. Where "hessian" or
        "ltsa" lets a few rows fly off the map, "standard" takes its place, with a notice.
    reg : float, default=0.001
        The ridge on a patch's weights, as a share of its spread.
    random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    n_neighbors_ : int
    reconstruction_error_ : float
        The sum of the eigenvalues that belong to the axes.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> roll, _ = make_swiss_roll(500, random_state=0)
    >>> LocallyLinearEmbedding(method="hessian").fit_transform(roll).shape
    (500, 2)
    """

    metric, metric_params = "euclidean", None
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborEmbedder._parameter_constraints,
        "n_neighbors": [StrOptions({"auto"}), POSITIVE_INTEGER],
        "method": [StrOptions(set(MODELS))],
        "reg": [Interval(Real, 0, None, closed="neither")],
    }
    _sample_size = 20_000

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        n_components: int = 2,
        *,
        method: str = "standard",
        reg: float = 1e-3,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.method = method
        self.reg = reg
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def neighbors_wanted(self, n_rows: int) -> int | None:
        if not isinstance(self.n_neighbors, str):
            return self.n_neighbors
        fits_candidates = least_neighbors(self.method, self.n_components) <= _CANDIDATES[-1]
        return _CANDIDATES[-1] if fits_candidates and n_rows <= _MAX_TRIAL_ROWS else None

    def _embed_distinct(self, X: Table, rows: DistinctRows, rng: np.random.Generator) -> Array:
        least = least_neighbors(self.method, self.n_components)
        purpose = f"method={self.method!r} with {self.n_components} axes"
        require_rows(len(rows), least + 1, purpose)
        if isinstance(self.n_neighbors, str):
            self.n_neighbors_ = self._choose_k(X, rows, least, rng)
        elif self.n_neighbors < least:
            raise InputError(
                f"{purpose} needs n_neighbors={least} or more; got {self.n_neighbors}."
            )
        else:
            self.n_neighbors_ = rows.at_most(self.n_neighbors)

        need = len(rows) * (40 * (self.n_neighbors_ + 1) ** 2 + 12 * X.shape[1] + 8000)
        require_memory(need, "LLE", "Fit on a sample, and transform the rest.")
        self._points = dense_rows(X, rows.duplicates.distinct)
        indices = rows.neighbors(self.n_neighbors_, rng).indices
        with task("Fitting patches together"):
            embedding, error = self._align(self.method, self._points, indices, find_components, rng)
            if self.method in TANGENT_MODELS and has_strays(embedding):
                notify(
                    f"Under method={self.method!r} a few rows flew far off the map, as they do "
                    "where the data is no thin sheet. The standard method was used instead."
                )
                embedding, error = self._align(
                    "standard", self._points, indices, connected_components_of, rng
                )
        self.reconstruction_error_ = error
        return embedding

    def _align(
        self,
        model: str,
        points: Array,
        indices: Array,
        pieces_of: Callable[[Any], list[Array]],
        rng: np.random.Generator,
    ) -> tuple[Array, float]:
        """Each piece of the graph gets a map of its own; together they would shrink to points."""
        matrix = alignment_matrix(points, indices, model, self.n_components, self.reg)
        components = pieces_of(matrix)
        if len(components) == 1:
            return lowest_eigenvectors(matrix, self.n_components)
        solved = [
            lowest_eigenvectors(matrix[rows][:, rows], self.n_components) for rows in components
        ]
        layouts = [layout * len(layout) ** 0.5 for layout, _ in solved]
        with serial_blas:
            embedding = assemble(layouts, components, points, rng)
        embedding -= embedding.mean(axis=0)
        embedding /= np.sqrt((embedding**2).sum(axis=0).max())
        return embedding, sum(error for _, error in solved)

    def _choose_k(self, X: Table, rows: DistinctRows, least: int, rng: np.random.Generator) -> int:
        trial = self._flattest_trial(X, rows.sample(_MAX_TRIAL_ROWS), rng)
        indices, points = trial.neighbors.indices, dense_rows(X, trial.rows.duplicates.distinct)
        candidates = sorted({min(k, indices.shape[1]) for k in _CANDIDATES})
        candidates = [k for k in candidates if k >= least]
        if not candidates:
            return min(len(rows) - 1, 3 * least // 2)
        shares = []
        for step in steps("Choosing n_neighbors", len(candidates)):
            nearest = indices[:, : candidates[step]]
            embedding, _ = self._align(self.method, points, nearest, connected_components_of, rng)
            shares.append(share_explained(trial.coordinates, embedding))
        return candidates[int(np.argmax(shares))]

    def _place(self, X: Table) -> Array:
        found = self._nearest_fitted(X, max(self.n_neighbors_, 2))
        among_all, placed = self._among_all(found), np.empty((X.shape[0], self.n_components))

        def work(start: int, stop: int) -> None:
            rows = dense_rows(X, slice(start, stop))
            offsets = self._points[found.indices[start:stop]] - rows[:, None]
            weights = rebuilding_weights(offsets, self.reg)[:, None]
            placed[start:stop] = (weights @ self._unturned[among_all.indices[start:stop]])[:, 0]

        with serial_blas:
            patch_size = found.indices.shape[1] * max(X.shape[1], 16)
            for_blocks(work, len(placed), 1 + 2**18 // patch_size)
        return keep_matches(placed, among_all, self._unturned)
