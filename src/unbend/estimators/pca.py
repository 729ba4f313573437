"""Principal component analysis."""

from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from unbend.core.errors import InputError
from unbend.core.running import Seed
from unbend.core.threads import serial_blas
from unbend.core.types import Array, Table
from unbend.core.validation import as_table, require_rows
from unbend.estimators.base import POSITIVE_INTEGER, Embedder, all_rows_equal
from unbend.estimators.compat import scikit_learn
from unbend.estimators.compat.translation import also_takes
from unbend.estimators.in_blocks import exact_over
from unbend.linalg.principal_axes import Axes, Moments, principal_axes
from unbend.linalg.probabilistic_pca import ROUNDING, Gaussian, likeliest_dimension

if TYPE_CHECKING:
    from unbend.distributed.blocks import Blocks

_KEPT_ROWS = 5000  # of a table in blocks, for `novelty`


@also_takes(scikit_learn.PCA)
class PCA(Embedder):
    """The flat view of a table that keeps the most variance.

    Exact, and computed in float64 whatever the input. Sparse input stays sparse.

    It also takes scikit-learn's keywords; see docs/switching.md.

    Parameters
    ----------
    n_components : int, float, "mle" or None, default=2
        A number of axes; a share of the variance to keep, between 0 and 1; "mle" for as many as
        stand out from equal noise in all columns (Minka, 2000); or None for all.
    whiten : bool, default=False
        Scale each axis to unit variance.
    random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    components_ : array of shape (n_components, n_features)
        Orthonormal directions. Each one's largest loading is positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : arrays of n_components
    mean_ : array of n_features
    noise_variance_ : float
        The mean variance along the axes that were left out.
    n_components_, n_samples_ : int

    Examples
    --------
    >>> PCA(1).fit([[0, 0], [1, 1], [2, 2]]).explained_variance_ratio_.round(6)
    array([1.])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Embedder._parameter_constraints,
        "n_components": [
            POSITIVE_INTEGER,
            Interval(Real, 0, 1, closed="neither"),
            StrOptions({"mle"}),
            None,
        ],
        "whiten": ["boolean"],
    }

    def __init__(
        self,
        n_components: float | str | None = 2,
        *,
        whiten: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def inverse_transform(self, X: Any) -> Array:
        """The rows, in the original columns, that lie at the given points of the map."""
        check_is_fitted(self, "embedding_")
        X = as_table(X)
        if X.shape[1] != self.n_components_:
            raise InputError(
                f"The map has {self.n_components_} axes, but X has {X.shape[1]} columns."
            )
        X = self._turn.undo(X) if self._turn else X
        with serial_blas:
            return (X @ (self.components_ * self._scales[:, None]) + self.mean_).astype(X.dtype)

    def score_samples(self, X: Any) -> Array:
        """Each row's log-likelihood under probabilistic PCA (Tipping and Bishop, 1999)."""
        gaussian = self._gaussian()
        with self._running():
            return gaussian.log_densities(self._read(X, reset=False))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`, by which cross-validation can choose `n_components`."""
        return float(self.score_samples(X).mean())

    def get_covariance(self) -> Array:
        """That of the columns, under the model of `score_samples`."""
        return self._gaussian().covariance()

    def get_precision(self) -> Array:
        """The inverse of `get_covariance`."""
        return self._gaussian().precision()

    @property
    def n_samples_(self) -> int:
        """Of a table in blocks, `embedding_` holds only a sample."""
        return 1 + round(self.singular_values_[0] ** 2 / self.explained_variance_[0])

    @property
    def noise_variance_(self) -> float:
        n_left = min(self.n_samples_, len(self.mean_)) - self.n_components_
        total = self.explained_variance_[0] / self.explained_variance_ratio_[0]
        return float(max(total - self.explained_variance_.sum(), 0) / n_left) if n_left else 0.0

    def _gaussian(self) -> Gaussian:
        check_is_fitted(self, "embedding_")
        axes = Axes(self.mean_, self.components_)
        return Gaussian(axes, self.explained_variance_, self.noise_variance_)

    def _fit_blocks(self, blocks: "Blocks") -> str:
        moments = blocks.total("Summing", _moments_of)
        self._fit(blocks.spread(_KEPT_ROWS), moments=moments)
        return exact_over(blocks, "PCA")

    def _embed(self, X: Table, rng: np.random.Generator, moments: Moments | None = None) -> Array:
        n_rows = moments.n_rows if moments else X.shape[0]
        n_axes = self._axes_to_find(n_rows, X.shape[1])
        axes, squares, total = (
            moments.principal_axes(n_axes) if moments else principal_axes(X, n_axes, rng)
        )
        if total == 0:
            raise all_rows_equal(n_rows)
        if isinstance(self.n_components, str):
            squares = squares[: likeliest_dimension(squares, n_rows)]
        elif self.n_components is not None and self.n_components < 1:
            squares = squares[
                : 1 + np.searchsorted(squares.cumsum(), self.n_components * total, "right")
            ]

        self.n_components_ = len(squares)
        self.mean_, self.components_ = axes.mean, axes.directions[: len(squares)].copy()
        self.singular_values_ = np.sqrt(squares)
        self.explained_variance_ = squares / (n_rows - 1)
        self.explained_variance_ratio_ = squares / total
        # An axis with no variance holds only rounding errors, which are not to be blown up.
        whitened = self.whiten & (self.explained_variance_ratio_ > ROUNDING)
        self._scales = np.where(whitened, np.sqrt(self.explained_variance_), 1)
        return self._place(X)

    def _place(self, X: Table) -> Array:
        return Axes(self.mean_, self.components_ / self._scales[:, None]).project_table(X)

    def _axes_to_find(self, n_rows: int, n_features: int) -> int:
        if isinstance(self.n_components, str):
            require_rows(n_rows, n_features, f"n_components='mle' on {n_features} columns")
            return n_features
        if self.n_components is None or self.n_components < 1:
            return min(n_rows, n_features)
        require_rows(n_rows, int(self.n_components), f"n_components={self.n_components}")
        if self.n_components > n_features:
            raise InputError(
                f"n_components={self.n_components} needs as many columns; got "
                f"n_features={n_features}. Ask for fewer axes."
            )
        return int(self.n_components)


def _moments_of(rows: Any) -> Moments:
    return Moments.of(as_table(rows))
