"""The keywords of scikit-learn's estimators, past and present, that are not ours as they stand."""

from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.methods.compat.translation import (
    Joint,
    Lacking,
    Replaced,
    Rule,
    Rules,
    Settings,
    no_effect,
)


def _loss(name: str, is_metric: Any) -> dict[str, Any]:
    if not isinstance(is_metric, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {is_metric!r}.")
    return {"loss": "stress" if is_metric else "nonmetric"}


def _metric_or_loss(name: str, value: Any) -> dict[str, Any]:
    """Before scikit-learn 1.8, `metric` said whether MDS was metric."""
    return _loss(name, value) if isinstance(value, bool | np.bool_) else {name: value}


def _if_given(ours: str, placeholder: str) -> Rule:
    """While scikit-learn changes a keyword, its default is a placeholder that asks for nothing."""
    unless_placeholder = Replaced({placeholder: {}})
    return lambda name, value: unless_placeholder(ours, value)


def _minkowski_power(keywords: Settings, earlier: Settings) -> dict[str, Any]:
    """`p` counts only under "minkowski", which is scikit-learn's default as "euclidean" is ours."""
    settings = {"metric": "euclidean", "metric_params": None, **earlier, **keywords}
    is_default = "metric" not in keywords and settings["metric"] == "euclidean"
    if not (settings["metric"] == "minkowski" or (is_default and keywords["p"] != 2)):
        return {}
    # As in scikit-learn, a power in metric_params prevails.
    params = {"p": keywords["p"]} | (keywords.get("metric_params") or {})
    return {"metric": "minkowski", "metric_params": params}


_EIGENSOLVER = ["eigen_solver", "tol", "max_iter", "neighbors_algorithm"]

TSNE: Rules = {
    "n_iter": _if_given("max_iter", "deprecated"),  # openTSNE has it too
    "square_distances": Lacking((True,), "Distances are always squared. Leave it out."),
    **dict.fromkeys(["method", "angle", "n_iter_without_progress", "min_grad_norm"], no_effect),
}
MDS: Rules = {
    "metric_mds": _loss,
    "metric": _metric_or_loss,
    "dissimilarity": _if_given("metric", "deprecated"),
    "init": _if_given("init", "warn"),
    "n_init": _if_given("n_init", "warn"),
    "eps": no_effect,
}
ISOMAP: Rules = {
    "p": Joint(_minkowski_power),
    **dict.fromkeys([*_EIGENSOLVER, "path_method"], no_effect),
}
LLE: Rules = dict.fromkeys([*_EIGENSOLVER, "hessian_tol", "modified_tol"], no_effect)
PCA: Rules = dict.fromkeys(
    ["copy", "svd_solver", "tol", "iterated_power", "n_oversamples", "power_iteration_normalizer"],
    no_effect,
)
