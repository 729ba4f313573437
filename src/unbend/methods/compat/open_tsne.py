"""The keywords of openTSNE that are not ours as they stand."""

from typing import Any

from unbend.methods.compat.translation import (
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
