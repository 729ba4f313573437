"""What a script for openTSNE expects of `TSNE`."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from unbend.core.types import Array
from unbend.estimators.compat.translation import (
    Joint,
    Lacking,
    Renamed,
    Replaced,
    Rules,
    Settings,
    no_effect,
)

_LATER_STEPS = 500  # openTSNE's default n_iter
_INTERNALS = [
    *("negative_gradient_method", "theta"),
    *("n_interpolation_points", "min_num_intervals", "ints_in_interval"),
    *("initial_momentum", "final_momentum", "max_grad_norm", "max_step_norm"),
    *("neighbors", "knn_kwargs", "callbacks_every_iters"),
]


def _both_phases(keywords: Settings, earlier: Settings) -> dict[str, Any]:
    """openTSNE counts the exaggerated steps apart from `n_iter`; `max_iter` counts them all."""
    n_early = keywords["early_exaggeration_iter"]
    n_steps = keywords.get("max_iter", n_early + keywords.get("n_iter", _LATER_STEPS))
    return {"max_iter": n_steps} | ({} if n_early else {"early_exaggeration": 1.0})


TSNE: Rules = {
    "initialization": Renamed("init"),
    "early_exaggeration_iter": Joint(_both_phases),
    "early_exaggeration": Replaced({"auto": {"early_exaggeration": 12.0}}),
    "exaggeration": Lacking((None, 1), "For tighter groups with wider gaps, use UMAP."),
    "dof": Lacking((1,), "For finer groups, lower the perplexity."),
    "callbacks": Lacking((None,), "verbose=True shows the progress."),
    **dict.fromkeys(_INTERNALS, no_effect),
}


def _is_fitted(model: Any) -> bool:
    return hasattr(model, "embedding_")


class ReadsAsItsMap:
    """openTSNE's `fit` returns the coordinates, with a `transform`; ours returns the estimator."""

    embedding_: Array
    kl_divergence_: float

    # Hidden until the fit, so that NumPy can hold unfitted estimators, as a grid search asks it to.
    @available_if(_is_fitted)
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.embedding_, dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        check_is_fitted(self, "embedding_")
        return self.embedding_[key]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.embedding_.shape

    @property
    def T(self) -> Array:
        return self.embedding_.T

    @property
    def kl_divergence(self) -> float:
        return self.kl_divergence_
