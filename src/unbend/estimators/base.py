"""What every estimator shares: scikit-learn's contract, and the common parameters."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from unbend.core.devices import is_card_input, to_host, using_device, view_on_card
from unbend.core.errors import InputError
from unbend.core.running import check_resources, make_rng, running
from unbend.core.types import DISTANCES_MARK, Array, Table
from unbend.core.validation import as_table, require_rows
from unbend.distributed import is_dask
from unbend.estimators.in_blocks import BlockFitting
from unbend.estimators.on_card import offer_for
from unbend.linalg.procrustes import Procrustes
from unbend.metrics.norms import Euclidean
from unbend.neighbors.novelty import RowSample, Spacing, some_rows

POSITIVE_INTEGER = Interval(Integral, 1, None, closed="left")


class Embedder(TransformerMixin, BlockFitting, ABC):
    """A subclass supplies `_embed` and `_place`, which get checked float tables."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [POSITIVE_INTEGER],
        "random_state": ["random_state", np.random.Generator],
        "n_jobs": [Integral, None],
        "device": [str],
        "verbose": ["verbose"],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of `X` into `embedding_`. `y` is ignored."""
        return self._fit(X)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        """Fit, and return the map: an array of shape (n_samples, n_components)."""
        self.fit(X, y, **fit_params)
        return self.transform(X) if is_dask(X) else self.embedding_.copy()

    def fit_like(self, reference: "Embedder", X: Any, *, places: Any = None) -> Self:
        """Map the rows of `X` so that the picture can be laid beside that of `reference`.

        The map is turned, mirrored and shifted onto the old one, never stretched. UMAP, t-SNE and
        SNE also start from the old one, and a Kohonen map keeps its grid.

        Parameters
        ----------
        reference : fitted estimator
        X : array, data frame or sparse matrix
        places : array of shape (n_samples, n_components), optional
            Where the rows lie on the old map, or NaN. By default `reference.transform(X)`.
        """
        if not isinstance(reference, Embedder):
            raise InputError(
                "reference takes an estimator. For a pipeline, give its last step, with "
                "places=pipeline.transform(rows)."
            )
        places = as_table(reference.transform(X) if places is None else places, missing=True)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if places.shape != (shape := (n_rows, reference.embedding_.shape[1])):
            raise InputError(f"places has shape {places.shape}, where {shape} is needed.")
        if (n_placed := np.isfinite(places).all(axis=1).sum()) < min(3, n_rows):
            raise InputError(
                f"Only {n_placed} of the rows lie on the reference map, and it takes 3 to match "
                "its orientation. Give a reference that shares more of them."
            )
        return self._fit_like(reference, X, places)

    def transform(self, X: Any) -> Array:
        """Place rows on the fitted map.

        A row's position does not depend on its batch, and a fitted row gets its fitted position.
        A Dask array or data frame gives a lazy one.
        """
        check_is_fitted(self, "embedding_")
        if is_dask(X):
            return self._lazily("transform", X)
        with self._running():
            X = self._read(self._within_reach(X), reset=False)
            placed = self._place(X).astype(X.dtype, copy=False)
        return self._turn.apply(placed) if self._turn else placed

    def novelty(self, X: Any) -> Array:
        """How unlike the fitted rows each row is, as a percentile from 0 to 100.

        It is the share of fitted rows that lie nearer to another than this row does to any, in the
        data and not on the map. Of new rows from the same source, about one in a hundred passes
        99. Methods with no neighbour search compare with at most 5,000 of their fitted rows.
        """
        check_is_fitted(self, "embedding_")
        if is_dask(X):
            return self._lazily("novelty", X)
        with self._running():
            X = self._read(self._within_reach(X), reset=False)
            on_card = self.device == "cuda" and not offer_for(self).measures_on_host
            with using_device("cuda" if on_card else "cpu"):
                return self._novelty(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """`axis_1`, `axis_2`, and so on."""
        check_is_fitted(self, "embedding_")
        _check_feature_names_in(self, input_features)
        return np.array([f"axis_{i + 1}" for i in range(self.embedding_.shape[1])], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._takes_missing()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fit(self, X: Any, **fit_params: Any) -> Self:
        if is_dask(X):
            return self._fit_dask(X, fit_params)
        self._validate_params()
        self.__dict__.pop("embedding_", None)  # a failed fit must not leave half of an older one
        self._turn: Procrustes | None = None
        if (
            DISTANCES_MARK in getattr(X, "attrs", ())
            and getattr(self, "metric", "") != "precomputed"
        ):
            raise InputError(
                "prepare turned the input into distances, which take an estimator with "
                "metric='precomputed'. If they are features, give prepare kind='table'."
            )
        with self._running():
            X = self._read(self._within_reach(X), reset=True)
            require_rows(X.shape[0], 2, type(self).__name__)
            embedding = self._embed(X, make_rng(self.random_state), **fit_params)
            self._familiar = self._remember(X)
        self.embedding_ = embedding.astype(X.dtype, copy=False)
        return self

    def _fit_like(self, reference: "Embedder", X: Any, places: Array) -> Self:
        return self.fit(X)._turn_onto(places)

    def _turn_onto(self, places: Array) -> Self:
        unturned = self.embedding_
        if unturned.shape != places.shape:
            raise InputError(
                f"The reference map has {places.shape[1]} axes, and this one has "
                f"{unturned.shape[1]}. Ask for as many."
            )
        self._turn = Procrustes.onto(places, unturned)
        self.embedding_ = self._turn.apply(unturned)
        return self

    @property
    def _unturned(self) -> Array:
        """The map on which `_place` works."""
        return self._turn.unturned if self._turn else self.embedding_

    def _remember(self, X: Table) -> RowSample | Spacing:
        """What `novelty` compares new rows with."""
        return RowSample(some_rows(X), Euclidean())

    def _novelty(self, X: Table) -> Array:
        return self._familiar.percentiles(X)

    def _validate_params(self) -> None:
        super()._validate_params()
        check_resources(self.n_jobs, self.device, takes_cuda=True)

    def _running(self) -> AbstractContextManager[None]:
        if self.device == "cuda":  # checked at each call, since a fitted model may change device
            offer_for(self)
        return running(self.n_jobs, self.device, self.verbose, takes_cuda=True)

    def _within_reach(self, X: Any) -> Any:
        """An array on a card stays there, unless stages on the host read the rows."""
        if self.device == "cuda" and is_card_input(X) and offer_for(self).rows_on_host:
            return to_host(view_on_card(X))
        return X

    def _read(self, X: Any, reset: bool) -> Table:
        """`reset` is True for the rows to fit, and False for new ones."""
        return as_table(X, self, reset=reset, missing=self._takes_missing())

    def _takes_missing(self) -> bool:
        return False

    @abstractmethod
    def _embed(self, X: Table, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def _place(self, X: Table) -> Array: ...


def all_rows_equal(n_rows: int) -> InputError:
    return InputError(
        f"All {n_rows:,} rows are identical, so there is nothing to map. Check that the "
        "right columns were given."
    )
