"""What surrounds every method: checks, threads and the device, and reading the user's input."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from unbend.core.devices import CPU, CUDA, is_gpu_input, to_host, using_device, view_on_gpu
from unbend.core.errors import InputError
from unbend.core.row_names import (
    Names,
    columns_in_order,
    in_row_order,
    names_of,
    pairs_in_row_order,
)
from unbend.core.running import make_rng, running
from unbend.core.types import DISTANCES_MARK, Array, Table
from unbend.core.validation import as_table, require_rows
from unbend.linalg.procrustes import Procrustes
from unbend.methods.catalogue import METHODS, Gpu, Method, method_of
from unbend.methods.settings import Settings
from unbend.metrics.base import Metric
from unbend.metrics.precomputed import Precomputed
from unbend.metrics.rows import Rows
from unbend.neighbors.search import require_gpu_metric


def fit_map(settings: Settings, X: Any, **given: Any) -> "FittedMap":
    """`given` are the further arguments of the method's own function."""
    settings.check()
    method, metric = method_of(settings), settings.make_metric()
    if DISTANCES_MARK in getattr(X, "attrs", ()) and not isinstance(metric, Precomputed):
        raise InputError(
            "prepare turned the input into distances, which take an estimator with "
            "metric='precomputed'. If they are features, give prepare kind='table'."
        )
    with running_with(settings):
        rows = Rows.read(_within_reach(X, settings), metric)
        require_rows(len(rows), 2, method.estimator)
        matched, given = _in_order_of(X, settings, given)
        model = method.fit(rows, matched, make_rng(settings.random_state), **given)
    model = replace(model, embedding=model.embedding.astype(rows.values.dtype, copy=False))
    return FittedMap(
        settings, metric, rows.n_features, rows.feature_names, model, row_names=names_of(X)
    )


def _in_order_of(X: Any, settings: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Whatever else has a row for each of `X`, matched to them by name."""
    if hasattr(settings, "init") and given.get("init") is None:
        settings = replace(settings, init=in_row_order(settings.init, X, "init", "X"))
    matchers = {"y": in_row_order, "init": in_row_order, "weights": pairs_in_row_order}
    return settings, given | {
        name: match(given[name], X, name, "X") for name, match in matchers.items() if name in given
    }


def fit_like(settings: Settings, reference: "FittedMap", X: Any, places: Any) -> "FittedMap":
    """A map that can be laid beside the reference.

    `places` are where the rows lie on the reference map, or NaN.
    """
    places = as_table(in_row_order(places, X, "places", "X"), missing=True)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if places.shape != (shape := (n_rows, reference.embedding_.shape[1])):
        raise InputError(f"places has shape {places.shape}, where {shape} is needed.")
    if (n_placed := np.isfinite(places).all(axis=1).sum()) < min(3, n_rows):
        raise InputError(
            f"Only {n_placed} of the rows lie on the reference map, and it takes 3 to match "
            "its orientation. Give a reference that shares more of them."
        )
    resumes = method_of(settings).resumes
    if resumes == "grid":  # which cannot be rotated
        return fit_map(settings, X, earlier=(reference.model, places))
    # A rotation cannot move groups past each other, so a layout also begins as the old map.
    is_alike = type(reference.settings) is type(settings)
    if resumes and is_alike and places.shape[1] == settings.as_dict()["n_components"]:
        fitted = fit_map(settings, X, earlier=places)
    else:
        fitted = fit_map(settings, X)
    if fitted.embedding_.shape != places.shape:
        raise InputError(
            f"The reference map has {places.shape[1]} axes, and this one has "
            f"{fitted.embedding_.shape[1]}. Ask for as many."
        )
    return replace(fitted, alignment=Procrustes.onto(places, fitted.embedding_))


@dataclass(frozen=True, eq=False)
class FittedMap:
    """A model, with all that it takes to read new input for it."""

    settings: Any  # `Settings`
    fitted_metric: Metric
    n_features_in_: int
    feature_names: Array | None
    model: Any  # a `Model`
    alignment: Procrustes | None = None  # onto the map that it was fitted like
    row_names: Names = None

    @property
    def method(self) -> Method:
        return method_of(self.settings)

    @cached_property
    def embedding_(self) -> Array:
        return self._aligned(self.model.embedding)

    @property
    def row_names_(self) -> Names:
        return self.row_names

    def __getattr__(self, name: str) -> Any:
        """The model's fields under an estimator's names, so that a figure can draw either."""
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self.model, name[:-1])
        raise AttributeError(name)

    def with_settings(self, **changes: Any) -> "FittedMap":
        return replace(self, settings=replace(self.settings, **changes))

    def in_column_order(self, X: Any) -> Any:
        """Distances to the fitted rows are matched to them by name."""
        if not self.fitted_metric.reads_distances:
            return X
        return columns_in_order(
            X, self.row_names if self.feature_names is None else self.feature_names
        )

    def read(self, X: Any) -> Table:
        """New rows, checked against the fitted ones. Call it while `running`."""
        X = self.in_column_order(X)
        X = self.fitted_metric.read(_within_reach(X, self.settings), reset=False)
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {self.method.estimator} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X

    def running(self) -> AbstractContextManager[None]:
        return running_with(self.settings)

    def transform(self, X: Any) -> Array:
        with self.running():
            X = self.read(X)
            return self._aligned(self.model.place(X).astype(X.dtype, copy=False))

    def novelty(self, X: Any) -> Array:
        with self.running():
            X, gpu = self.read(X), self.method.gpu
            with using_device("cpu" if gpu and gpu.compares_on_host else self.settings.device):
                return self.model.novelty(X)

    # Only a self-organizing map answers these two.

    def predict(self, X: Any) -> Array:
        with self.running():
            return self.model.predict(self.read(X))

    def cluster(self, n_clusters: int | str, n_seeds: int = 10) -> Any:
        with self.running():
            return self.model.cluster(n_clusters, self.settings.train, n_seeds)

    def _aligned(self, points: Array) -> Array:
        return self.alignment.apply(points) if self.alignment else points


def axis_names(n_axes: int) -> list[str]:
    return [f"axis_{i + 1}" for i in range(n_axes)]


def running_with(settings: Settings) -> AbstractContextManager[None]:
    if settings.device == "cuda":  # checked at each call, since a fitted model may change device
        require_gpu_support(settings)
    return running(settings.n_jobs, settings.device, bool(settings.verbose), takes_cuda=True)


def require_gpu_support(settings: Settings) -> Gpu:
    """What a method lacks on a GPU is refused by name, and never run on the CPU unasked."""
    method, values = method_of(settings), settings.as_dict()
    if (gpu := method.gpu) is None:
        able = dict.fromkeys(other.estimator for other in METHODS.values() if other.gpu)
        raise InputError(
            f"{method.estimator} does not run on ", CUDA, f"; {', '.join(able)} do. Set ", CPU, "."
        )
    for name, value in values.items():
        is_lacking = isinstance(value, str) and gpu.lacks.get(name) == value
        if is_lacking or (name in gpu.takes and value not in gpu.takes[name]):
            fault = f"{method.estimator} with {name}={value!r} does not run on "
            raise InputError(fault, CUDA, f". Change {name}, or set ", CPU, ".")
    if gpu.searches and "metric" in values:
        require_gpu_metric(values["metric"], values["metric_params"])
    return gpu


def _within_reach(X: Any, settings: Settings) -> Any:
    """An array on a GPU stays there, unless stages on the host read the rows."""
    if settings.device == "cuda" and is_gpu_input(X) and require_gpu_support(settings).rows_on_host:
        return to_host(view_on_gpu(X))
    return X
