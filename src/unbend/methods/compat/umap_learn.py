"""The keywords of umap-learn's `UMAP`, 0.5 and 0.6, that are not ours as they stand."""

import math
from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.core.types import Neighbors
from unbend.core.validation import plain
from unbend.methods.compat.translation import Lacking, Replaced, Rule, no_effect
from unbend.metrics.catalogue import ALIASES
from unbend.metrics.misreadings import notify_if_falling

_ROUNDING = 1e-4


def _synonyms(name: str, **ours: str) -> dict[str, Rule]:
    return {name: Replaced({word: {name: our_word} for word, our_word in ours.items()})}


def _lists_only(name: str, value: Any) -> dict[str, Any]:
    """The third part is the other library's search index, which no model file could hold."""
    if isinstance(value, tuple | list) and len(value) in (2, 3):
        if value[0] is None and value[1] is None:
            return {name: None}
        return {name: value if len(value) == 2 else tuple(value[:2])}
    return {name: value}


def _metric_arguments(name: str, value: Any) -> dict[str, Any]:
    """Ours go by SciPy's names."""
    if isinstance(value, dict):
        value = {{"sigma": "V", "vinv": "VI"}.get(key, key): one for key, one in value.items()}
    return {"metric_params": value}


def _no_arguments(name: str, value: Any) -> dict[str, Any]:
    lacking = Lacking((None,), "None of the values of target_metric takes arguments.")
    return lacking(name, value or None)


_INTERNALS = (
    *("angular_rp_forest", "force_approximation_algorithm", "low_memory"),
    *("nearest_neighbor_backend", "transform_queue_size", "transform_seed", "tqdm_kwds"),
    *("compatibility_layout", "optimizer", "exclude_graph_neighbors", "negative_selection_range"),
    "negative_sample_scale_adaptation_samples",
    *("coarse_layout_weights", "coarsen_on_layout_weights", "recursive_coarsening_ratio"),
    *("recursive_init_kwds", "init_rescale", "init_scale_factor"),
)
_OF_WHAT_IS_REFUSED = ("output_metric_kwds", "umato_n_hubs", "umato_global_epochs")

RULES: dict[str, Rule] = {
    "metric_kwds": _metric_arguments,
    **_synonyms("init", auto="geodesic", recursive="geodesic", tswspectral="spectral"),
    **_synonyms("target_metric", **ALIASES),
    "precomputed_knn": _lists_only,
    "unique": no_effect,  # duplicates are always set aside
    **dict.fromkeys(_INTERNALS + _OF_WHAT_IS_REFUSED, no_effect),
    "dens_var_shift": Lacking((0.1,), "It is always 0.1. Tune dens_lambda instead."),
    "disconnection_distance": Lacking(
        (None, math.inf), "Every row is linked to its neighbours. Drop the outliers first."
    ),
    "negative_sample_scale": Lacking((None,), "Give repulsion_strength instead."),
    "output_metric": Lacking(("euclidean", "l2"), "The map is always Euclidean."),
    "target_metric_kwds": _no_arguments,
    "target_n_neighbors": Lacking(
        (-1,), "Targets weigh the links between neighbours in X. Tune target_weight instead."
    ),
    "transform_mode": Lacking(("embedding",), "The fitted rows' graph is in graph_."),
    "umato": Lacking((False,), "For the arrangement of groups, raise n_neighbors or use MDS."),
}

CALL_KEYWORDS = ("ensure_all_finite", "force_all_finite")  # of `fit` and `transform`


def check_call_keywords(keywords: dict[str, Any]) -> None:
    """They have no effect: the metric decides whether NaN is a missing value or an error."""
    if unknown := [name for name in keywords if name not in CALL_KEYWORDS]:
        raise TypeError(f"UMAP got an unexpected keyword argument {unknown[0]!r}")


def read_knn(lists: Any, n_rows: int, k: int) -> Neighbors:
    """The `k` nearest other rows, from lists in which a row may be its own neighbour."""
    indices, distances = (
        (np.asarray(plain(part)) for part in lists) if len(lists) == 2 else (np.empty(0),) * 2
    )
    if indices.ndim != 2 or indices.shape != distances.shape or len(indices) != n_rows:
        raise InputError(
            f"precomputed_knn takes (indices, distances), two arrays with a row for each of the "
            f"{n_rows} rows of X; got shapes {[np.shape(part) for part in lists]}."
        )
    if {indices.dtype.kind, distances.dtype.kind} - set("iuf") or (
        np.abs(np.modf(indices)[0]) > 0
    ).any():
        raise InputError("precomputed_knn takes whole numbers, the indices, and then distances.")
    # Among duplicates a row need not come first in its list, and a failed search leaves -1.
    is_own = indices == np.arange(n_rows)[:, None]
    usable = ~is_own & (indices >= 0) & np.isfinite(distances)
    if (short := usable.sum(axis=1) < k).any():
        row = int(short.argmax())
        raise InputError(
            f"precomputed_knn lists {usable[row].sum()} other rows for row {row}, and "
            f"n_neighbors={k + 1} needs {k}. Lower n_neighbors, or search for more.",
            row=row,
        )
    if not (np.abs(distances[is_own]) < _ROUNDING).any():  # at 0 from itself, as no similarity is
        notify_if_falling(np.where(usable, distances, np.nan), "precomputed_knn")
    order = np.argsort(np.where(usable, distances, np.inf), axis=1, kind="stable")[:, :k]
    indices, distances = (np.take_along_axis(part, order, 1) for part in (indices, distances))
    if distances.min() < -_ROUNDING:  # a cosine distance may round to just below zero
        raise InputError("precomputed_knn holds negative distances. Are they similarities?")
    if indices.max() >= n_rows or not np.diff(np.sort(indices, axis=1)).all():
        raise InputError("precomputed_knn must list rows of X, and none twice for one row.")
    return Neighbors(indices.astype(np.int32), np.maximum(distances, 0.0))
