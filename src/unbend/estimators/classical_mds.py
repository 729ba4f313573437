"""Classical multidimensional scaling, or principal coordinates analysis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from unbend.core.errors import notify
from unbend.core.running import Seed
from unbend.core.types import Array, Table
from unbend.estimators.base import all_rows_equal
from unbend.estimators.metric_base import MetricEmbedder
from unbend.graph.geodesics import fill_unknown
from unbend.linalg.classical_scaling import (
    MAX_FULL_SPECTRUM,
    classical_scaling,
    least_correction,
    sampled_spectrum,
)
from unbend.linalg.principal_axes import Axes, principal_axes, widen
from unbend.methods.landmark_choice import LANDMARK_SETTINGS, choose_landmarks
from unbend.metrics.catalogue import MetricChoice
from unbend.metrics.landmarks import Landmarks, keep_fitted_places
from unbend.neighbors.duplicates import rows_at_zero_distance

if TYPE_CHECKING:
    from unbend.distributed.blocks import Blocks

_MAX_EXACT_ROWS, _LANDMARKS = 10_000, 1000
_WORTH_A_NOTICE = 1e-4  # of the largest eigenvalue; rounded distances stay below it


class ClassicalMDS(MetricEmbedder):
    """The flat map whose dot products best match those that the distances imply.

    Takes the top eigenvectors of the doubly centred squared distances (Torgerson, 1952; Gower,
    1966). On Euclidean distances it is PCA. A negative eigenvalue means that no flat space has
    these distances, and is reported.

    Parameters
    ----------
    n_components : int, default=2
    correction : {"cailliez", "lingoes"}, optional
        Add the least constant that makes the distances Euclidean: to them, or to their squares.
    n_landmarks : int, "auto" or None, default="auto"
        Scale this many random rows, and place the rest from their distances to those. "auto" does
        so, with a notice, where more than 10,000 rows need their distances computed. None is exact.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for `UMAP`. An unknown distance (NaN) is replaced by a shortest path, with a notice.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    eigenvalues_ : array of n_components
    spectrum_ : array
        All eigenvalues, descending. Beyond 1,500 rows, only the largest and the most negative.
        With landmarks, theirs, scaled up to all the rows.
    goodness_of_fit_ : tuple of two floats
        The kept eigenvalues' share of all absolute values, and of the positive ones, as in R's
        `cmdscale`. Beyond 1,500 rows, the negative share is estimated from a sample.
    constant_ : float
        That of the correction, or 0.

    Examples
    --------
    >>> ClassicalMDS(1, metric="precomputed").fit([[0, 4], [4, 0]]).eigenvalues_.round(6)
    array([8.])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **MetricEmbedder._parameter_constraints,
        "correction": [StrOptions({"cailliez", "lingoes"}), None],
        "n_landmarks": LANDMARK_SETTINGS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        correction: str | None = None,
        n_landmarks: int | str | None = "auto",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.correction = correction
        self.n_landmarks = n_landmarks
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def _fit_blocks(self, blocks: "Blocks") -> str:
        """At random: landmarks that favoured rare rows would turn the axes toward them."""
        from unbend.distributed.sampling import sample_size

        usual = sample_size(_MAX_EXACT_ROWS if self.metric == "euclidean" else _LANDMARKS)
        self._fit(blocks.spread(self.n_landmarks if isinstance(self.n_landmarks, int) else usual))
        for name in ("spectrum_", "eigenvalues_"):
            setattr(self, name, getattr(self, name) * len(blocks) / len(self.embedding_))
        return (
            f"The {len(blocks):,} rows are placed from {len(self.embedding_):,} random landmarks."
        )

    def _embed(self, X: Table, rng: np.random.Generator) -> Array:
        self._axes: Axes | None = None
        self.constant_ = 0.0
        if self.metric == "euclidean" and self.n_landmarks in ("auto", None):
            return self._embed_by_pca(X, rng)

        landmarks, rows = Landmarks.fit(X, self._measure)
        is_at_hand = landmarks.measure is None and isinstance(rows, np.ndarray)
        most_exact = len(landmarks.marks) if is_at_hand else _MAX_EXACT_ROWS
        landmarks = choose_landmarks(
            self.n_landmarks, X.shape[0], self.n_components, most_exact, _LANDMARKS, rng
        )
        self._ruler = landmarks if landmarks is None else landmarks.at(landmarks)
        self._scale(self._ruler.matrix(rows if landmarks is None else rows[landmarks]), X.shape[0])
        if landmarks is None:
            return self._marks.copy()
        return self._ruler.apply(self._place_block, rows, self.n_components)

    def _embed_by_pca(self, X: Table, rng: np.random.Generator) -> Array:
        """The same map, exact at any size, without a single distance."""
        rank = min(X.shape)
        n_axes = rank if rank <= MAX_FULL_SPECTRUM else min(rank, self.n_components)
        axes, squares, total = principal_axes(X, n_axes, rng)
        if total == 0:
            raise all_rows_equal(X.shape[0])
        self._axes = Axes(axes.mean, axes.directions[: self.n_components].copy())
        n_zeros = X.shape[0] - n_axes if X.shape[0] <= MAX_FULL_SPECTRUM else 0
        self._describe(np.pad(squares, (0, n_zeros)), total, negative=0)
        return self._place(X)

    def _scale(self, distances: Array, n_rows: int) -> None:
        known, distances = distances, fill_unknown(distances)
        if known is not distances:
            notify(
                "Unknown distances were replaced by shortest paths. MDS can leave them out instead."
            )
        if not distances[0].any() and not distances.any():
            raise all_rows_equal(n_rows)
        squaring: Any = np.square
        if self.correction:
            squaring = least_correction(distances, on_squares=self.correction == "lingoes")
        scaling = classical_scaling(distances, self.n_components, squaring, full_spectrum=True)
        duplicates = rows_at_zero_distance(distances)
        self._scaling, self._marks = scaling, duplicates.drop(scaling.coordinates)[duplicates.kind]
        if self.correction:
            self.constant_ = squaring.constant * scaling.unit ** (1 + squaring.on_squares)

        factor = scaling.unit**2 * n_rows / len(distances)
        trace, spectrum = factor * scaling.mean_squares.sum() / 2, factor * scaling.spectrum
        whole = spectrum
        if len(spectrum) < len(distances):  # only its ends are known
            spectrum = np.append(spectrum[: self.n_components], spectrum[-1])
            whole = sampled_spectrum(distances, scaling)
        self._describe(spectrum, trace, negative=-trace * whole[whole < 0].sum() / whole.sum())

    def _describe(self, spectrum: Array, trace: float, negative: float) -> None:
        self.spectrum_ = spectrum
        self.eigenvalues_ = np.pad(spectrum, (0, self.n_components))[: self.n_components]
        kept = float(np.maximum(self.eigenvalues_, 0).sum())
        self.goodness_of_fit_ = (kept / (trace + 2 * negative), kept / (trace + negative))
        if (ratio := -spectrum[-1] / spectrum[0]) > _WORTH_A_NOTICE:
            notify(
                "The distances are not Euclidean: no flat space, of any number of axes, has them "
                f"all. That shows as negative eigenvalues, the worst {ratio:.2%} of the size of "
                "the largest. The smaller that is, the less the map distorts; MDS or correction= "
                "can make up for it."
            )

    def _place(self, X: Table) -> Array:
        if self._axes is not None:
            return widen(self._axes.project_table(X), self.n_components)
        return self._ruler.apply(self._place_block, self._ruler.prepare(X), self.n_components)

    def _place_block(self, distances: Array) -> Array:
        return keep_fitted_places(self._scaling.place(distances), distances, self._marks)
